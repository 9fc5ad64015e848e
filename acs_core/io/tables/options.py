"""The options that override what is understood of a file."""

import os
import re
from collections.abc import Iterable
from typing import Any

import attrs

from acs_core.errors import AcsError, TableError, unknown, whole

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}
DECIMAL_MARKS = {"point": ".", "comma": ","}
_CHOICES = {
    "file_format": ("delimited", "arff", "svmlight"),
    "decimal": tuple(DECIMAL_MARKS.values()),
    "ragged": ("refuse", "pad", "skip"),
    "dates": ("day-first", "month-first"),
}
_LIMITS = {
    "max_bytes": "bytes",
    "max_cells": "cells",
    "max_columns": "columns",
    "max_cell_length": "characters",
    "max_classes": "classes",
}


def flag(option: str) -> str:
    """An option as the command line spells it."""
    return "--" + option.replace("_", "-")


def _texts(given: str | float | Iterable[str | float]) -> tuple[str, ...]:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(map(str, given)) if several else (str(given),)  # type: ignore[arg-type]


def _separator(given: str | None) -> str | None:
    return given and (SEPARATORS | {"\\t": "\t"}).get(given, given)


def _decimal(given: str | None) -> str | None:
    return given and DECIMAL_MARKS.get(given, given)


def _path(given: str | os.PathLike[str] | None) -> str | None:
    return None if given is None else os.fspath(given)


def _header(given: Any) -> int | None:
    if given is None:
        return None
    spelt = 0 if given == "none" else int(given) if str(given).isdecimal() else given
    return int(spelt) if isinstance(spelt, bool) else whole("The header's line", spelt, 0)


@attrs.frozen(kw_only=True)
class ReadOptions:
    """Each is a keyword of ``Data.load`` and a flag of every command that reads a table.

    None leaves the decision to the reader. ``attrs.asdict`` gives JSON that restores them.
    """

    labels: str | None = attrs.field(default=None, converter=_path)
    sheet: str | int | None = None
    file_format: str | None = None
    encoding: str | None = None
    separator: str | None = attrs.field(default=None, converter=_separator)
    quote: str | None = None
    decimal: str | None = attrs.field(default=None, converter=_decimal)
    header: int | None = attrs.field(default=None, converter=_header)
    lines: str | None = None
    ragged: str = "refuse"
    missing: tuple[str, ...] = attrs.field(default=(), converter=_texts)
    text: tuple[str, ...] = attrs.field(default=(), converter=_texts)
    numeric: tuple[str, ...] = attrs.field(default=(), converter=_texts)
    dates: str | None = None
    drop_unlabelled: bool = False
    max_bytes: int = 1_000_000_000
    max_cells: int = 100_000_000
    max_columns: int = 100_000
    max_cell_length: int = 32_767  # what a spreadsheet's cell holds
    max_classes: int = 1_000

    def __attrs_post_init__(self) -> None:
        for option, choices in _CHOICES.items():
            if getattr(self, option) not in (None, *choices):
                shown = DECIMAL_MARKS if option == "decimal" else choices
                raise unknown(f"{flag(option)} choice", getattr(self, option), shown)
        for option in _LIMITS:
            whole(flag(option), getattr(self, option), 1)
        if self.separator is not None and not _is_mark(self.separator):
            raise AcsError(f"--separator takes one character or one of {', '.join(SEPARATORS)}.")
        if self.quote not in (None, "none", '"', "'", "`"):
            raise AcsError("--quote takes a quotation mark, or none.")
        if self.separator == (self.quote or '"'):
            raise AcsError("--separator and --quote must differ.")
        first, last = self.span
        if first is not None and not (self.header or 0) < first <= (last or first):
            raise AcsError(f"--lines {self.lines} must run forwards and start below the header.")

    @property
    def span(self) -> tuple[int | None, int | None]:
        """The first and last line that hold rows, where the user gave them."""
        found = re.fullmatch(r"(\d{1,18})?-(\d{1,18})?", str(self.lines or "-"))
        if not found:
            raise AcsError(f"--lines takes FIRST-LAST, such as 5-120 or 5-, not {self.lines!r}.")
        first, last = (None if end is None else int(end) for end in found.groups())
        return first, last

    def check(self, limit: str, amount: int, what: str) -> None:
        """Refuse an amount that is past one of the ``max_`` options."""
        if amount > getattr(self, limit):
            raise self.past(limit, what)

    def past(self, limit: str, what: str) -> TableError:
        """The refusal for passing a limit."""
        return TableError(
            f"{what} has more than {getattr(self, limit):,} {_LIMITS[limit]}. "
            f"If that is intended, raise the limit with {flag(limit)}."
        )


def _is_mark(given: str) -> bool:
    return len(given) == 1 and given not in "\r\n\0"
