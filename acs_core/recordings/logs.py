"""A table with a row for each step, as a recording."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from acs_core.arrays import Floats
from acs_core.data.recording import Recording
from acs_core.errors import TableError
from acs_core.io.tables.columns import typed
from acs_core.io.tables.spelling import LABEL_NAME
from acs_core.io.tables.table import Table, matches
from acs_core.recordings import steps


def is_named(name: str, keys: Iterable[str]) -> bool:
    """Whether one of the user's keys, which may hold * and ?, means that channel."""
    return any(matches(key, name) for key in keys)


def from_table(table: Table, ignore: Sequence[str], note: Callable[[str], None]) -> Recording:
    """Each column of numbers is a channel, but for the time. ``note`` hears what was left out."""
    if not len(table):
        raise TableError(f"{table.name} has names but no readings.")
    numbers, clocks = {}, {}
    for column, name in enumerate(table.columns):
        if is_named(name, ignore):  # never read, so that a column of faults can be left out
            numbers[name] = np.full(len(table), np.nan)
        elif LABEL_NAME.fullmatch(name):
            note(f"Column {name!r} is a label, and so is no channel.")
        elif table.converted([column]) is None and (clock := _clock(table, column)) is not None:
            clocks[name] = clock
        elif (read := typed(table, column)).levels is not None:
            note(f"Column {name!r} is text, and so is no channel.")
        elif name != str(column) or not np.isnan(read.values).all():
            numbers[name] = read.values
    try:
        return from_columns(numbers, clocks, table.lines.tolist(), ignore, note, table.has_header)
    except TableError as error:
        raise TableError(f"{table.name}, {error}") from None


def _clock(table: Table, column: int) -> Floats | None:
    cells = table.cells(column)
    is_like = ":" in cells[0] or sum(map(cells[0].count, "-/.")) > 1 + ("e" in cells[0].lower())
    is_number = cells[0].startswith("-")
    return steps.clock_seconds(cells) if is_like and not is_number else None


def from_columns(
    numbers: Mapping[str, Floats],
    clocks: Mapping[str, Floats],
    lines: Sequence[int],
    ignore: Sequence[str],
    note: Callable[[str], None],
    has_names: bool = True,
) -> Recording:
    """From named columns of numbers, and those of clock times in seconds."""
    axes = {name: ("time", times) for name, times in clocks.items()}
    for place, (name, values) in enumerate(numbers.items()):
        may_be = not place and len(numbers) > 1 and name == "0" and not clocks
        if not is_named(name, ignore) and (axis := steps.axis_of(name, values, may_be)):
            axes[name] = axis, steps.in_seconds(name, values) if axis == "time" else values
            if may_be and not has_names:
                note("Column 0 moves in even steps, so it was taken as the time, not as a channel.")
    channels = [name for name in numbers if name not in axes]
    if not channels:
        raise TableError("no column of numbers could be a channel. See --separator and --header.")
    values = np.array([numbers[name] for name in channels])
    names = channels if has_names or len(channels) > 1 else []
    if not axes:
        return Recording(values, names)
    name = max(axes, key=lambda each: _worth(*axes[each]))
    axis, at = axes[name]
    if at[0] > at[-1] and (np.diff(at) < 0).all():  # newest first, or falling wavenumbers
        at, values, lines = at[::-1], values[:, ::-1], lines[::-1]
    return Recording(values, names, positions=steps.rising(at, name, lines), axis=axis)


def _worth(axis: str, at: Floats) -> tuple[bool, bool, bool, int]:
    """Of several such columns, a scale says most, then a time that moves, and a counter least."""
    distinct = len(np.unique(at))
    return axis != "time", distinct > 2, not (np.diff(at) == 1).all(), distinct
