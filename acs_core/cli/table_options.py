"""The options of every command that reads a table."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, Literal

import attrs
from cyclopts import Group, Parameter

from acs_core.io.tables.options import ReadOptions

if TYPE_CHECKING:
    from acs_core.data import Data
    from acs_core.io.tables.records import Roles

_COLUMNS = Group.create_ordered("Columns, by name or 0-based position")
_READING = Group.create_ordered("Reading the file (`acs data` shows what was understood)")
_USUAL = ReadOptions()


def _role(text: str) -> Parameter:
    return Parameter(help=text, group=_COLUMNS, show_default=False)


def _reading(text: str, *, hyphen: bool = False) -> Parameter:
    return Parameter(help=text, group=_READING, show_default=False, allow_leading_hyphen=hyphen)


def _limit(text: str) -> Parameter:
    return Parameter(help=text, group=_READING)


@Parameter(name="*")
@attrs.frozen(kw_only=True)
class TableOptions:
    """How to read the table. Each is the keyword of ``Data.load`` that has its name."""

    label: Annotated[
        str | None, _role("The classes. Otherwise a column called class or label, or the last.")
    ] = None
    ignore: Annotated[tuple[str, ...], _role("A column to leave out. May be repeated.")] = ()
    round: Annotated[str | None, _role("When each row was collected: numbers or dates.")] = None
    group: Annotated[str | None, _role("The specimen, whose readings stay in one fold.")] = None
    fold: Annotated[str | None, _role("Each row's fold, to use your own.")] = None
    id: Annotated[str | None, _role("Each row's ID, which is not a feature.")] = None
    text: Annotated[tuple[str, ...], _role("Read as categories. May be repeated.")] = ()
    numeric: Annotated[
        tuple[str, ...], _role("Read as numbers, with any word as missing. May be repeated.")
    ] = ()

    labels: Annotated[str | None, _reading("A separate file that holds the labels.")] = None
    sheet: Annotated[str | None, _reading("A workbook's sheet: a name or a position.")] = None
    missing: Annotated[
        tuple[str, ...], _reading("A value that means missing. May be repeated.", hyphen=True)
    ] = ()
    drop_unlabelled: Annotated[bool, _reading("Leave out rows that have no label.")] = False
    header: Annotated[str | None, _reading("The line of the columns' names, or none.")] = None
    lines: Annotated[
        str | None, _reading("The lines that hold rows: 5-120, 5- or -120.", hyphen=True)
    ] = None
    separator: Annotated[
        str | None, _reading("comma, semicolon, tab, bar, space, or any one character.")
    ] = None
    decimal: Annotated[str | None, _reading("The decimal mark: point or comma.")] = None
    quote: Annotated[str | None, _reading("The mark round a quoted cell, or none.")] = None
    dates: Annotated[
        Literal["day-first", "month-first"] | None, _reading("How to read 01/02/2024.")
    ] = None
    ragged: Annotated[
        Literal["refuse", "pad", "skip"], _reading("What to do with a row of another length.")
    ] = "refuse"
    encoding: Annotated[str | None, _reading("Such as utf-8, cp1250 or shift-jis.")] = None
    file_format: Annotated[
        Literal["delimited", "arff", "svmlight"] | None, _reading("The format of a text file.")
    ] = None
    max_bytes: Annotated[int, _limit("The file's size, unpacked.")] = _USUAL.max_bytes
    max_cells: Annotated[int, _limit("Rows times columns.")] = _USUAL.max_cells
    max_columns: Annotated[int, _limit("The most columns.")] = _USUAL.max_columns
    max_cell_length: Annotated[int, _limit("The longest cell.")] = _USUAL.max_cell_length
    max_classes: Annotated[int, _limit("The most classes.")] = _USUAL.max_classes

    def keywords(self) -> dict[str, Any]:
        """The options that were given, as keywords of ``Data.load``."""
        given = attrs.asdict(self, recurse=False)
        return {name: value for name, value in given.items() if value != getattr(NO_OPTIONS, name)}

    def roles(self) -> Roles:
        """The columns that are not features."""
        from acs_core.io.tables.records import Roles

        return Roles(**{name: getattr(self, name) for name in attrs.fields_dict(Roles)})

    def read_options(self) -> ReadOptions:
        """What overrides the reader's decisions."""
        return ReadOptions(**{name: getattr(self, name) for name in attrs.fields_dict(ReadOptions)})

    def load(self, table: str) -> Data:
        """Read the table as these options say."""
        from acs_core.data import Data

        return Data.load(table, **self.keywords())


NO_OPTIONS = TableOptions()
