"""A run number, a clock or a numbered ID among the features.

Readings scatter at random: some coincide, and the gaps between them vary widely. A counter's values
keep apart at even steps, never repeat where readings would, or rise from each row to the next.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import bdtrc

import acs_core as acs
from acs_plugins.audits import _cuts
from acs_plugins.audits import _shared as shared
from acs_plugins.audits._names import COUNTER, MAYBE_COUNTER, is_named
from acs_plugins.audits._shared import Floats, Ints

_CHANCE = 1e-4  # that any column of readings passes for a counter
_EVEN_BY_CHANCE = 0.45  # the most that random gaps are near their median; whole numbers reach it
# What calendars count, from 1998 to 2039, each with the most that a study is taken to span.
_CALENDARS = (
    *((9e8 * unit, 2.2e9 * unit, 1.5e8 * unit) for unit in (1, 1e3, 1e6, 1e9)),  # Unix
    *((1998 * unit, 2040 * unit, 5 * unit) for unit in (1e8, 1e10)),  # 202403011530
    (35_796, 51_136, 400),  # days in a spreadsheet
    (2_450_814, 2_466_155, 1500),  # Julian days
)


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
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    is_dated = np.any([(a < low) & (high < b) & (high < low + c) for a, b, c in _CALENDARS], axis=0)
    is_dated &= is_dated.sum() <= 2
    is_alone = is_whole.sum() <= 2 < len(columns)
    for j in np.flatnonzero(restarts | is_unique):
        name, cells = request.data.columns[columns[j]], values[:, j]
        if is_even[j] or restarts[j]:
            sign = "its values go up in even steps"
        elif is_dated[j] and (low[j] > 1e8 or shared.is_flat(cells, 2.2)):
            sign = "its values are dates written as numbers"
        elif is_whole[j] and _never_repeats(cells, request.truth, level, is_alone):
            sign = "its values are whole numbers that do not repeat"
        elif rises[j] and _is_clock(cells, request.truth):
            sign = "it follows the order of the rows"
        elif _is_named(name, cells, is_whole[j], rises[j]):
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


def _is_named(name: str, values: Floats, is_whole: bool, rises: bool) -> bool:
    """Whether the name says so. A name that a reading may have too needs values that agree."""
    if is_named(name, COUNTER):
        return is_whole or rises or shared.is_flat(values, 2.8)
    if name == "NO" or not is_named(name, MAYBE_COUNTER):
        return False
    is_from_the_start = bool(0 <= np.nanmin(values) < 0.1 * np.nanmax(values))
    return rises or (is_from_the_start and shared.is_flat(values, 2.2))


def _never_repeats(values: Floats, truth: Ints, level: float, is_alone: bool) -> bool:
    """Whether whole numbers this close together would have coincided, were they readings.

    Far less is asked of a column that is evenly spread, if it alone is whole, or if it starts
    near 1 and each class has a stretch of it.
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
    first = np.nanmin(values)
    if ties or first < 0 or np.median(gaps) > len(gaps) / 2:
        return False
    if first > 4 * gaps.mean():
        return is_alone and shared.is_flat(values, 1.9)
    return shared.is_flat(values, 2.8) and (is_alone or _has_stretches(values, truth))


def _has_stretches(values: Floats, truth: Ints) -> bool:
    return _cuts.is_enough(truth, 1) and not _cuts.extra_changes(values[:, None], truth)[0]


def _is_clock(values: Floats, truth: Ints) -> bool:
    """Whether rising values are a time, rather than a reading that the table was sorted by.

    Along a reading, classes that follow it blend into each other. In time they take turns.
    """
    first, span = np.nanmin(values), np.nanmax(values) - np.nanmin(values)
    stay = np.diff(truth) == 0
    is_alone = ~np.r_[False, stay] & ~np.r_[stay, False]
    if is_alone.sum() > 1 + len(truth) / 50 and shared.follows_class(values, truth):
        return False
    if 0 <= first < 0.15 * span or first > 100 * span:  # since the start, or by the calendar
        return shared.is_flat(values, 2.8)
    is_strict = not (np.diff(values / 2) < 0).any()
    return bool(first > 0 and is_strict) and len(values) >= 30 and shared.is_flat(values, 1.3)


@acs.hookimpl
def acs_audits() -> list[acs.AuditSpec]:
    summary = "A run number, a clock or a numbered ID among the features"
    return [acs.AuditSpec("counter", summary, check, cheap=True, order=30)]
