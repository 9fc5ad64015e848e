"""A run number, a clock or a numbered ID among the features.

Readings scatter at random: some coincide, and the gaps between them vary widely. A counter's values
keep apart at even steps, never repeat where readings would, or rise from each row to the next.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import bdtrc

import acs_core as acs
from acs_plugins.audits import _shared as shared
from acs_plugins.audits._shared import Floats

_NAMES = (
    "id|[ofu]id|objectid|index|idx|no|nr|row|run|order|counter|seq|sequence|serial|injection"
    "|elapsed|timestamp|clock|unnamed 0"
)
_CHANCE = 1e-4  # that any column of readings passes for a counter
_EVEN_BY_CHANCE = 0.45  # the most that random gaps are near their median; whole numbers reach it
_UNIX_TIME = (9e8, 2.2e9)  # seconds: the years 1998 to 2039


def check(request: acs.AuditRequest) -> Iterator[acs.Finding]:
    columns = shared.numeric(request)
    values = request.values[:, columns]
    if len(values) < shared.FEWEST_ROWS or not len(columns) or len(request.measured) < 2:
        return  # a table's only feature is meant as a measurement
    gaps, steps = np.diff(np.sort(values / 4, axis=0), axis=0), np.diff(values / 4, axis=0) * 4
    known, level = (~np.isnan(gaps)).sum(axis=0), _CHANCE / len(columns)
    usual = np.sort(gaps, axis=0)[known // 2, np.arange(len(columns))]
    near = ((gaps > 0.6 * usual) & (gaps < 1.6 * usual)).sum(axis=0)
    is_even = (near == len(gaps)) | (bdtrc(near - 1, known, _EVEN_BY_CHANCE) < level)
    is_whole = shared.are_whole(values) & ((gaps > 0).sum(axis=0) > 4)
    is_unique = ((gaps > 0).sum(axis=0) >= 0.95 * known) & (known >= 0.8 * len(gaps))
    rises = np.maximum((steps > 0).mean(axis=0), (steps < 0).mean(axis=0)) >= 0.95
    restarts = is_whole & ((steps == 1).mean(axis=0) >= 0.75)
    # Where many columns rise together, they are readings that drift or were sorted.
    rises &= (rises.sum() <= max(2, len(columns) / 4)) & (len(values) >= 12)
    is_large = np.fmin.reduce(values) > _UNIX_TIME[0]
    for j in np.flatnonzero(restarts | (is_unique & (is_even | is_whole | rises | is_large))):
        name, cells = request.data.columns[columns[j]], values[:, j]
        if is_even[j] or restarts[j]:
            sign = "its values go up in even steps"
        elif _is_unix_time(cells):
            sign = "its values are times in seconds since 1970"
        elif is_whole[j] and _never_repeats(cells, level, alone=is_whole.sum() <= 2 < len(columns)):
            sign = "its values are whole numbers that do not repeat"
        elif rises[j] and _is_clock(cells):
            sign = "it follows the order of the rows"
        elif (is_whole[j] or rises[j]) and shared.is_named(name, _NAMES + "|time" * int(rises[j])):
            sign = "its name says so, and its values do not repeat"
        else:
            continue
        leaks = shared.follows_class(cells, request.truth)
        yield acs.Finding(
            f"{name!r} is a counter or a time, not a measurement: {sign}."
            + " The classes follow it, so it gives them away." * leaks,
            columns=[name],
            remedy=acs.Remedy(flags=["--ignore", name], ignore=[name]),
            may_inflate=leaks,
            sets_aside=True,
        )


def _is_unix_time(values: Floats) -> bool:
    low, high = np.nanmin(values), np.nanmax(values)
    fits = any(_UNIX_TIME[0] * unit < low and high < _UNIX_TIME[1] * unit for unit in (1, 1e3, 1e9))
    return fits and bool(high < 1.1 * low)


def _never_repeats(values: Floats, level: float, alone: bool) -> bool:
    """Whether whole numbers this close together would have coincided, were they readings.

    Far less is asked of a column that is evenly spread and ``alone`` among columns of fractions.
    """
    gaps = np.diff(np.sort(values[~np.isnan(values)]))
    ties = int((gaps == 0).sum())
    if gaps.max() > 2**53:
        return False
    gaps = gaps / np.gcd.reduce(gaps.astype(np.int64))
    # Among readings, a gap of 0 is half as common as each of the next few.
    for widest in (1, 3):
        close = int((gaps <= widest).sum())
        if shared.tail(close - ties, close, 1 - 1 / (2 * widest + 1)) < level:
            return True
    is_dense, first = np.median(gaps) <= len(gaps) / 2, np.nanmin(values)
    is_flat = _is_flat(values, 2.8 if first <= 4 * gaps.mean() else 1.9)  # counters start near 1
    return bool(alone and not ties and is_dense and first >= 0 and is_flat)


def _is_clock(values: Floats) -> bool:
    """Whether rising values are a time, rather than a reading that the table was sorted by."""
    first, span = np.nanmin(values), np.nanmax(values) - np.nanmin(values)
    if 0 <= first < 0.15 * span or first > 100 * span:  # since the start, or by the calendar
        return _is_flat(values, 2.2)
    return bool(first > 0) and len(values) >= 30 and _is_flat(values, 1.3)


def _is_flat(values: Floats, thinner: float) -> bool:
    """Whether values are as dense near their ends as in the middle. Readings thin out."""
    gaps = np.diff(np.sort(values[~np.isnan(values)]))
    gaps, ends = np.minimum(gaps, 8 * np.median(gaps)), max(2, len(gaps) // 8)  # a night's pause
    return bool(np.r_[gaps[:ends], gaps[-ends:]].mean() < thinner * gaps[ends:-ends].mean())


@acs.hookimpl
def acs_audits() -> list[acs.AuditSpec]:
    summary = "A run number, a clock or a numbered ID among the features"
    return [acs.AuditSpec("counter", summary, check, cheap=True, order=30)]
