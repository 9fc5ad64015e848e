"""Paired comparisons of learning curves. A curve array has a row a repeat and a column a size."""

import attrs
import numpy as np
from scipy.special import stdtrit

from acs_core.arrays import Floats

_RESAMPLES = 1000


@attrs.frozen
class Statistic:
    """A figure with its 90% interval. What cannot be given is None."""

    value: float | None
    low: float | None
    high: float | None


def mean_of(values: Floats, comparisons: int = 1) -> Statistic:
    """The mean over repeats, with Student's interval, widened to hold for several comparisons."""
    mean = float(values.mean())
    if len(values) < 2:
        return Statistic(mean, None, None)
    quantile = stdtrit(len(values) - 1, 1 - 0.05 / comparisons)
    margin = float(quantile * values.std(ddof=1) / np.sqrt(len(values)))
    return Statistic(mean, mean - margin, mean + margin)


def needed(sizes: Floats, curves: Floats, reference: Floats) -> Statistic:
    """The size at which the mean curve first reaches the reference's final mean accuracy.

    The interval is from resampling the repeats, in pairs. None means never, within the budget.
    """
    repeats = len(curves)
    value = _crossings(sizes, curves.mean(axis=0)[None], reference.mean(axis=0)[-1:])[0]
    low = high = np.inf
    if repeats > 1:
        drawn = np.random.default_rng(0).multinomial(repeats, [1 / repeats] * repeats, _RESAMPLES)
        crossings = _crossings(sizes, drawn @ curves / repeats, drawn @ reference[:, -1] / repeats)
        low, high = np.quantile(crossings, [0.05, 0.95], method="nearest")
    return Statistic(*(float(each) if np.isfinite(each) else None for each in (value, low, high)))


def _crossings(sizes: Floats, curves: Floats, goals: Floats) -> Floats:
    reached = curves >= goals[:, None] - 1e-12
    rows, after = np.arange(len(curves)), reached.argmax(axis=1)
    before = np.maximum(after - 1, 0)
    rise = curves[rows, after] - curves[rows, before]
    part = np.divide(goals - curves[rows, before], rise, out=np.zeros(len(rise)), where=rise > 0)
    found = sizes[before] + part.clip(0, 1) * (sizes[after] - sizes[before])
    return np.where(reached.any(axis=1), found, np.inf)
