"""Arrays, lists and data frames from a script, in the form that a file is read to."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from datetime import UTC, date, datetime
from typing import Any, TypeAlias

import numpy as np

from acs_core.arrays import Array, Floats
from acs_core.cells import is_absent, is_missing, is_number
from acs_core.diagnostics import Diagnostic
from acs_core.errors import AcsError
from acs_core.io.tables.records import LabelledTable
from acs_core.io.tables.rounds import date_of, numbered_names

Levels: TypeAlias = tuple[tuple[str, ...] | None, ...]


def as_table(
    X: Any, y: Any, rounds: Any, groups: Any, folds: Any, classes: tuple[Any, ...]
) -> LabelledTable:
    """Check and copy what ``Data.from_arrays`` was given."""
    cells = as_cells(X)
    names = tuple(map(str, getattr(X, "columns", range(cells.shape[1]))))
    values, levels = _typed(cells, names, _categorical(X))
    rows = len(values)
    labels = _per_row("label", y, rows)
    return LabelledTable(
        name="the arrays",
        values=values,
        columns=names,
        positions=tuple(range(len(names))),
        levels=levels,
        label=str(getattr(y, "name", None) or "label"),
        labels=labels,
        declared=tuple(map(_plain, classes)),
        rounds=None if rounds is None else _ordered(rounds, rows),
        groups=None if groups is None else _sortable(_per_row("group", groups, rows)),
        folds=None if folds is None else _sortable(_per_row("fold", folds, rows)),
        warnings=tuple(_suspicions(cells, names, labels, getattr(y, "name", None))),
    )


def as_cells(X: Any) -> Array:
    """Rows of features as a 2-D array. A flat sequence is one column."""
    given = X.toarray() if hasattr(X, "toarray") else X
    if isinstance(given, np.ma.MaskedArray):
        given = np.where(np.ma.getmaskarray(given), np.array(None), given.data)
    try:
        cells = np.asarray(given)
    except ValueError:
        raise AcsError("The rows of features differ in length.") from None
    if cells.ndim not in (1, 2) or cells.dtype.kind not in "biufOUS":
        raise AcsError(
            "Features must be a table of numbers or text with a row for each label, "
            f"not {cells.dtype} of shape {cells.shape}."
        )
    return cells[:, None] if cells.ndim == 1 else cells


def with_text(values: Floats, levels: Levels) -> Array:
    """The inverse of holding text as positions in ``levels``."""
    if all(each is None for each in levels):
        return values
    cells = values.astype(object)
    for column, texts in enumerate(levels):
        if texts is not None:
            known = ~np.isnan(values[:, column])
            cells[known, column] = np.array(texts, object)[values[known, column].astype(np.intp)]
    return cells


def label_array(labels: Sequence[Hashable]) -> Array:
    """A typed array where all labels are of one plain type, so that none is converted."""
    types = {type(label) for label in labels}
    if len(types) == 1 and types <= {str, int, float, bool}:
        return np.array(labels)
    return np.fromiter(labels, object, len(labels))


def _categorical(X: Any) -> set[int]:
    """The columns that a data frame declares to be categories."""
    types = getattr(X, "dtypes", ())
    types = types if isinstance(types, Iterable) else [types]  # a single column has a single one
    return {column for column, kind in enumerate(types) if str(kind) == "category"}


def _typed(cells: Array, names: tuple[str, ...], categorical: set[int]) -> tuple[Floats, Levels]:
    levels: list[tuple[str, ...] | None] = [None] * len(names)
    if cells.dtype.kind in "biuf":
        values = cells.astype(np.float64, order="C")
    else:
        values = np.full(cells.shape, np.nan)
        for column, given in enumerate(cells.T):
            if any(isinstance(cell, dict | list | set | np.ndarray) for cell in given):
                raise AcsError(
                    f"A cell of column {names[column]!r} holds several values. Give rows of "
                    "numbers or text, with one column for each value, or a data frame."
                )
            known = np.array([not is_missing(cell) for cell in given], bool)
            try:
                values[known, column] = given[known].astype(np.float64)
            except (TypeError, ValueError):
                if column not in categorical:
                    _refuse_mixed(given[known], np.flatnonzero(known), names[column])
                texts, values[known, column] = np.unique(given[known].astype(str), False, True)
                levels[column] = tuple(texts.tolist())
    for row, column in np.argwhere(np.isinf(values))[:1]:
        raise AcsError(
            f"Row {row} of column {names[column]!r} is infinite. Give a number, or NaN for missing."
        )
    return values, tuple(levels)


def _refuse_mixed(cells: Array, rows: Array, name: str) -> None:
    """A stray word must not turn a column of numbers into text."""
    words = np.array([not is_number(cell) for cell in cells])
    if words.mean() < 0.5:
        first = words.argmax()
        raise AcsError(
            f"Column {name!r} holds numbers, but row {rows[first]} is {str(cells[first])!r}. "
            "Give a number, or None for missing."
        )


def _suspicions(
    cells: Array, names: tuple[str, ...], labels: Array, label: Hashable
) -> Iterator[Diagnostic]:
    """What a data frame often brings along by mistake."""
    for name, column in zip(names, cells.T, strict=True):
        if label is not None and name == str(label) and column.tolist() == labels.tolist():
            note = f"Column {name!r} is the label itself, so scores are too high. Drop it from X."
            yield Diagnostic("leak", note, [name])
        elif column.dtype == object and any(isinstance(cell, date) for cell in column):
            yield Diagnostic(
                "round-column",
                f"Column {name!r} holds dates, and each is taken as a category. If they say when "
                "the rows were collected, drop them from X and give them as rounds.",
                [name],
            )


def _plain(value: Any) -> Any:
    is_scalar = isinstance(value, np.generic) and not isinstance(value, np.datetime64)
    return value.item() if is_scalar else value


def _per_row(what: str, given: Any, rows: int) -> Array:
    if hasattr(given, "shape"):
        given = np.asarray(given)
        if given.ndim != 1 and given.shape[1:] != (1,):
            raise AcsError(f"Give one {what} a row, not an array of shape {given.shape}.")
        given = given.ravel()
    try:
        items = np.fromiter(map(_plain, given), object)
        distinct = set(items)
    except TypeError:
        raise AcsError(f"Give one {what} a row, each a number or a name.") from None
    if len(items) != rows:
        raise AcsError(f"There are {rows} rows of features but {len(items)} {what}s.")
    if any(map(_is_blank, distinct)):
        row = next(row for row, item in enumerate(items) if _is_blank(item))
        raise AcsError(f"Row {row} has no {what}. Give it one, or leave the row out.")
    return items


def _is_blank(item: object) -> bool:
    return item.strip() in ("", "?") if isinstance(item, str) else is_absent(item)


def _sortable(items: Array) -> Array:
    typed = label_array(items.tolist())
    return np.array([str(item) for item in items]) if typed.dtype == object else typed


def _ordered(given: Any, rows: int) -> Array:
    rounds = _per_row("round", given, rows)
    if all(map(is_number, rounds)):
        return rounds.astype(np.float64)
    if getattr(categories := getattr(given, "cat", given), "ordered", False):
        return np.array(categories.codes, np.float64)
    if (numbered := numbered_names(list(map(str, rounds)))) is not None:
        return numbered
    try:
        moments = {each: _moment(each) for each in set(rounds)}
        return np.array([moments[each] for each in rounds], object).astype("datetime64[us]")
    except (TypeError, ValueError):
        raise AcsError(
            "Rounds must have an order: give numbers, names such as 'week 2', or dates such as "
            "2024-03-31."
        ) from None


def _moment(round: object) -> object:
    """A date as numpy takes it: with no time zone, and not as text unless that is ambiguous."""
    if isinstance(round, str):
        readings = {date_of(round, day_first) for day_first in (True, False)} - {None}
        return readings.pop() if len(readings) == 1 else round
    if isinstance(round, datetime) and round.tzinfo:
        return round.astimezone(UTC).replace(tzinfo=None)
    return round
