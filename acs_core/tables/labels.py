"""Which column holds the classes, and which rows have one."""

import shlex
from collections.abc import Collection

import attrs
import numpy as np

from acs_core.errors import TableError, listed
from acs_core.tables.foot import without_foot
from acs_core.tables.grid import Decision
from acs_core.tables.options import ReadOptions
from acs_core.tables.reading import read_table
from acs_core.tables.rounds import date_of
from acs_core.tables.spelling import (
    ID_NAME,
    LABEL_LIKE,
    LABEL_NAME,
    SPREADSHEET_ERROR,
    any_number,
    is_word,
)
from acs_core.tables.table import Table, line_list, quoted

_ABSENT = frozenset({"", "?"})


class NoLabelError(TableError):
    """The column that would be the label does not hold classes."""


@attrs.frozen(eq=False)
class Labels:
    """The rows that have a label, and those labels. ``column`` is None if they came separately."""

    table: Table
    name: str
    column: int | None
    cells: list[str]


def find_labels(table: Table, key: str | int | None, taken: Collection[int]) -> Labels:
    """The labels of a table whose ``taken`` columns have other roles."""
    apart = table.options.labels is not None
    if not apart:
        column, why = _choose(table, key, taken)
        table = holder = without_foot(table, column)
    else:
        holder, column = _from_file(table, key)
        why = f"from {holder.name}"
    name, cells = holder.columns[column], holder.cells(column)
    distinct = set(cells)
    if column not in holder.as_text:
        is_guess = why == "the last column"
        if doubt := _doubt(name, cells, distinct, is_guess):
            raise NoLabelError(
                f"{holder.name}: column {name!r} ({why}) {doubt}, so it cannot be the label. "
                f"{_suggestion(holder, {column, *taken})} If its values are the classes, "
                f"add --text {shlex.quote(name)}."
            )
    table.options.check("max_classes", len(distinct - _ABSENT), f"{holder.name}, column {name!r},")
    table = table.noting(Decision("label", f"{name} ({why})", "--label"))
    if absent := {
        cell for cell in distinct if cell in _ABSENT or SPREADSHEET_ERROR.fullmatch(cell)
    }:
        known = np.array([cell not in absent for cell in cells])
        if not table.options.drop_unlabelled:
            raise _unlabelled(holder, column, cells, np.flatnonzero(~known).tolist())
        lines = line_list(table.lines[~known].tolist())
        table = table.take(known).noting(Decision("unlabelled", lines, "--drop-unlabelled"))
        cells = [cell for cell in cells if cell not in absent]
    return Labels(table, name, None if apart else column, cells)


def _choose(table: Table, key: str | int | None, taken: Collection[int]) -> tuple[int, str]:
    if key is not None:
        return table.find(key), "as asked"
    if table.declared.label is not None and table.declared.label not in taken:
        return table.declared.label, "as the file declares"
    free = [j for j in range(len(table.columns)) if j not in taken]
    named = [j for j in free if LABEL_NAME.fullmatch(table.columns[j])]
    twins = [j for j in free if LABEL_NAME.fullmatch(table.columns[j].removesuffix(".1"))]
    if len(twins) > 1:
        names = listed(repr(table.columns[j]) for j in twins)
        raise NoLabelError(f"{table.name}: the label may be any of {names}. Choose with --label.")
    if named:
        return named[0], "by its name"
    if not free:
        raise NoLabelError(f"{table.name}: no column is left for the label. Name it with --label.")
    in_use = (j for j in reversed(free) if table.converted([j]) is not None or any(table.cells(j)))
    return next(in_use, free[-1]), "the last column"


def _doubt(name: str, cells: list[str], distinct: set[str], is_guess: bool) -> str | None:
    """Why a column does not look like classes. One that was named gets more benefit of doubt."""
    rows, kinds = len(cells), len(distinct - _ABSENT)
    if rows and (not kinds or (is_guess and cells.count("") > rows / 2)):
        return "is mostly empty" if kinds else "is empty"
    sample = sorted(distinct - _ABSENT)[:200] if kinds < 5000 else cells[:200]
    values = [any_number(cell) for cell in sample]
    is_numeric = values.count(None) <= len(values) / 10
    spread = f"has {kinds:,} different values in {rows:,} rows"
    if is_numeric and any(value % 1 for value in values if value):
        if (kinds > 10 or kinds > max(2, rows / 2)) if is_guess else kinds > max(20, rows / 2):
            return f"{spread} and looks like a measurement"
    elif is_guess and is_numeric and (kinds > 50 or kinds > max(7, rows / 2)):
        return f"{spread} and looks like a measurement or an ID"
    elif kinds > (max(7, 0.8 * rows) if is_guess else max(100, 0.9 * rows)):
        return f"{spread} and looks like an ID"
    if is_guess and ID_NAME.fullmatch(name) and kinds > max(1, rows / 2):
        return f"{spread} and looks like an ID"
    if is_guess and sample and all(date_of(cell) or date_of(cell, False) for cell in sample):
        return "holds dates"
    return None


def _suggestion(table: Table, excluded: Collection[int]) -> str:
    """The columns that are most like classes: few values that repeat, words before numbers."""
    width = len(table.columns)
    rows = [table.row(i) for i in range(0, len(table), 1 + len(table) // 300)]
    likely = []
    for j in (j for j in range(width) if j not in excluded and min(j, width - j) < 100):
        values = {row[j] for row in rows} - _ABSENT
        is_whole = not any((any_number(value) or 0) % 1 for value in values)
        if is_whole and 1 < len(values) <= max(2, min(50, len(rows) / 2)):
            is_named = bool(LABEL_LIKE.fullmatch(table.columns[j]))
            likely.append((not is_named, not any(map(is_word, values)), min(j, width - 1 - j), j))
    if not likely:
        return "No other column looks like classes: name one with --label, or a file with --labels."
    flags = (f"--label {shlex.quote(table.columns[j])}" for *_, j in sorted(likely)[:3])
    return f"Try {' or '.join(flags)}."


def _unlabelled(table: Table, column: int, cells: list[str], rows: list[int]) -> TableError:
    cell = cells[rows[0]]
    others = f" So it is on {line_list(table.lines[rows[1:]].tolist())}." if rows[1:] else ""
    return TableError(
        f"{table.where(rows[0], column)}: the label is {quoted(cell) if cell else 'empty'}."
        f"{others} Fill it in, or leave out rows that have none with --drop-unlabelled."
    )


def _from_file(table: Table, key: str | int | None) -> tuple[Table, int]:
    """The file of labels with its rows in the table's order, and the label's column in it."""
    given = table.options
    limits = {k: v for k, v in attrs.asdict(given).items() if k.startswith("max_")}

    def read(header: int | None) -> Table:
        # Spaces separate nothing here: a line may be "white spirit".
        return read_table(str(given.labels), ReadOptions(header=header, **limits), ",;\t|")

    other = read(None)
    if len(other.columns) == 1 and not LABEL_LIKE.fullmatch(other.columns[0]):
        # One column does not show whether it has a header, but its length does.
        other = read(0)
        other = read(int(other.lines[0])) if len(other) == len(table) + 1 else other
    shared = [name for name in other.columns if name in table.columns]
    keys = [name for name in shared if table.has_header and other.has_header and name != key]
    for name in keys if len(other.columns) > 1 else ():
        ids, wanted = other.cells(other.find(name)), table.cells(table.find(name))
        rows = {cell: row for row, cell in enumerate(ids)}
        if len(rows) == len(ids):
            for row in (row for row, cell in enumerate(wanted) if cell not in rows):
                raise TableError(
                    f"{table.where(row, table.find(name))}: {quoted(wanted[row])} is not in "
                    f"{other.name}. Add it there, with ? if it has no label."
                )
            column = _choose(other, key, [other.find(name)])[0]
            return other.take([rows[cell] for cell in wanted]), column
    if len(other) != len(table):
        raise TableError(
            f"{other.name} has {len(other):,} labels, but {table.name} has {len(table):,} rows. "
            "Give one label a row, or give both files an ID column of the same name."
        )
    return other, _choose(other, key, ())[0]
