"""The column of a log that says when or where each step is, and so is no channel."""

import re
from collections.abc import Sequence
from datetime import datetime

import numpy as np

from acs_core.arrays import Floats
from acs_core.errors import TableError
from acs_core.io.tables.rounds import date_of

_UNIT = r"(?:[ _/.-]*[(\[]?(?P<unit>[a-zµμ]+\^?-?1?|1/cm)[)\]]?)?"
_TIME = re.compile(
    r"(?:(?:elapsed|relative|rel|run|log|unix|epoch|system|local|utc|retention)[ _]?)?"
    r"(?:time[ _]?(?:stamp)?|date[ _]?time|date|elapsed|zeit|temps|tiempo|epoch|uptime)"
    r"(?:(?=[ _/.(\[-])" + _UNIT + r"|(?P<joined>ms|us|ns|s|sec))?",
    re.IGNORECASE,
)
_SCALE = re.compile(
    r"(wave[ _]?(?:length|number)|lambda|raman[ _]?shift|frequency|m/z|nm|cm\^?-1)s?" + _UNIT,
    re.IGNORECASE,
)
# These may also name a sensor, so the values have to rise evenly as well.
_MAYBE = re.compile(
    r"(?:t|ts|x|n|i|no\.?|#|step|index|idx|sample|frame|scan|tick|count(?:er)?|row|point|days?"
    r"|unnamed: 0|(?P<alone>ms|millis|milliseconds|micros|s|secs?|seconds|min|minutes|hours))"
    r"(?:(?=[ _/.(\[-])" + _UNIT + ")?",
    re.IGNORECASE,
)
_SECONDS = {
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "µs", "μs", "micros"), 1e-6),
    **dict.fromkeys(("min", "mins", "minutes"), 60.0),
    **dict.fromkeys(("h", "hr", "hours"), 3600.0),
    "ns": 1e-9,
}
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?) ?([ap]m)?", re.IGNORECASE)
_FRACTION = re.compile(r":\d\d:\d\d[.,](\d+)")
_DAY = 86_400


def axis_of(name: str, values: Floats, may_be_unnamed: bool) -> str | None:
    """The axis that a column of numbers stands for, or None if it is a channel."""
    if _TIME.fullmatch(name):
        return "time"
    steps = np.diff(values)
    if scale := _SCALE.fullmatch(name):
        return scale[1].casefold() if (steps > 0).all() or (steps < 0).all() else None
    if not len(steps) or not (may_be_unnamed or _MAYBE.fullmatch(name)):
        return None
    usual = np.median(steps)
    if _MAYBE.fullmatch(name):
        is_even = usual > 0 and (steps > 0).all() and np.median(np.abs(steps - usual)) <= usual / 10
        is_unit = bool(_unit(name)) and (steps >= 0).all() and steps.any()
        return "time" if is_even or is_unit else None
    if usual and len(steps) > 2 and (steps * usual > 0).all():
        is_even = np.median(np.abs(steps - usual)) <= abs(usual) / 10
        return ("time" if usual > 0 else "position") if is_even else None
    return None


def orders(name: str, values: Floats) -> bool:
    """Whether a column gives the steps of rows that are in any order."""
    ordered = np.sort(values)
    is_even = len(values) > 2 and np.ptp(np.diff(ordered)) <= np.ptp(values) * 1e-6
    is_sure = bool(_TIME.fullmatch(name) or _SCALE.fullmatch(name))
    return (is_sure or bool(is_even)) and axis_of(name, ordered, False) is not None


def _unit(name: str) -> float | None:
    found = _TIME.fullmatch(name) or _MAYBE.fullmatch(name)
    words = filter(None, found.groupdict().values() if found else ())
    return next((_SECONDS[w.casefold()] for w in words if w.casefold() in _SECONDS), None)


def in_seconds(name: str, values: Floats) -> Floats:
    """Times in seconds, where the column's name gives another unit."""
    return (values - float(np.fmin.reduce(values))) * (_unit(name) or 1.0)


def clock_seconds(cells: Sequence[str]) -> Floats | None:
    """Times of day or dates as seconds from the first, or None if the cells are other text."""
    if _CLOCK.fullmatch(cells[0]):
        clocks = [_CLOCK.fullmatch(cell) for cell in cells]
        seconds: Floats = np.array([_of_day(each) if each else np.nan for each in clocks])
        known = ~np.isnan(seconds)
        seconds[known] = np.unwrap(seconds[known], period=_DAY)  # a run may pass midnight
        return seconds - float(seconds[0])
    readings = []
    for day_first in (True, False):
        if start := date_of(cells[0], day_first):
            readings.append(np.array([_since(start, cell, day_first) for cell in cells]))
            if cells[0][:4].isdecimal():  # the year is first, so there is one reading
                break
    return min(readings, key=lambda r: (np.isnan(r).sum(), np.nanmax(np.abs(r))), default=None)


def _of_day(clock: re.Match[str]) -> float:
    hours, minutes, seconds = (
        float((part or "0").replace(",", ".")) for part in clock.groups()[:3]
    )
    if clock[4]:
        hours = hours % 12 + 12 * (clock[4].lower() == "pm")
    return hours * 3600 + minutes * 60 + seconds


def _since(start: datetime, cell: str, day_first: bool) -> float:
    moment, fraction = date_of(cell, day_first), _FRACTION.search(cell)
    if moment is None:
        return np.nan
    whole = (moment.replace(microsecond=0) - start.replace(microsecond=0)).total_seconds()
    return whole + (float(f"0.{fraction[1]}") if fraction else 0)


def rising(times: Floats, name: str, lines: Sequence[int]) -> Floats | None:
    """Times that rise at every step, or None if the clock never moves.

    A clock that is coarser than the steps repeats itself, and one may skip a reading. Those steps
    are spread evenly between the ticks.
    """
    known = np.flatnonzero(~np.isnan(times))
    steps = np.diff(times[known])
    for back in np.flatnonzero(steps < 0)[:1]:
        raise TableError(
            f"line {lines[known[back + 1]]}: column {name!r} runs backwards. Keep one run in a "
            "file, in order, or leave that column out with --ignore."
        )
    ticks = known[np.append(True, steps > 0)] if len(known) else known
    if len(ticks) == len(times):
        return times
    if len(ticks) < 2:
        return None
    if len(ticks) > 3:  # the first tick may have begun before the run did
        ticks = ticks[1:]
    each = np.arange(len(times))
    pace = (times[ticks[-1]] - times[ticks[0]]) / (ticks[-1] - ticks[0])
    spread: Floats = np.interp(each, ticks, times[ticks])
    spread += pace * (each - each.clip(ticks[0], ticks[-1]))
    return spread - float(spread[0])
