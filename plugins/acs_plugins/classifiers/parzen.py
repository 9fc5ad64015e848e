"""Parzen windows: the class with the larger sum of Gaussian kernels."""

from collections.abc import Sequence

import attrs
import numpy as np

import acs_core as acs
from acs_plugins.classifiers._gauss import largest_sum, largest_sums
from acs_plugins.classifiers._line import Floats, Ints, radius, running

SMOOTHING = acs.Parameter("Smoothing", high=1e300, cost=lambda rows, _: 5e-7 * rows)
_NEIGHBOUR = 20


@attrs.define(slots=False, eq=False, repr=False, kw_only=True)
class Parzen(acs.ColumnEstimator):
    """``parameter`` is the smoothing: the kernels' standard deviation, in the column's units."""

    def learn(self, tally: acs.Tally) -> None:
        self.tally_, self.smoothing_ = tally, SMOOTHING.checked(self.parameter_)

    def decide(self, values: Floats) -> Ints:
        return largest_sum(self.tally_, self.smoothing_, values)

    def rule_of_thumb(self, tally: acs.Tally) -> float:
        """The mean distance from a point to its 20th nearest other point.

        With 20 rows or fewer, it is the distance that takes in half of the others. Where that
        distance is always 0, it is a quarter of the median gap between values.
        """
        values, rows = tally.values, tally.weights.sum(axis=0, keepdims=True)
        if len(values) == 1:
            return 1.0
        enough = round(tally.rows, 7) >= _NEIGHBOUR + 1
        size = _NEIGHBOUR + 1 if enough else min(tally.rows // 2 + 1, tally.rows)
        mean = np.average(radius(values, running(rows), values, max(size, 1e-6)), weights=rows[0])
        return float(mean if 0 < mean < np.inf else np.median(np.diff(values)) / 4)

    def candidates(self, tally: acs.Tally) -> Sequence[float]:
        """Steps of √2, from a 32nd of the rule of thumb to the width of the data."""
        usual = self.rule_of_thumb(tally)
        widest = np.clip(2 * np.log2(max(np.ptp(tally.values), usual) / usual), 4, 28)
        return [usual * 2 ** (step / 2) for step in range(-10, int(widest + 1e-6) + 1)]

    def sweep_stack(self, stack: acs.TallyStack, queries: Floats, parameters: Floats) -> Ints:
        return np.stack([largest_sums(stack, each, queries) for each in parameters.T], axis=1)

    def landmarks(self) -> Floats:
        marks = np.unique(np.rint(self.tally_.values / self.smoothing_))[:, None]
        places: Floats = (marks + np.arange(-2, 2, 1 / 8)) * self.smoothing_
        return places.ravel()


@acs.hookimpl
def acs_classifiers() -> list[acs.ClassifierSpec]:
    summary = "The class with the larger sum of Gaussian kernels"
    return [acs.ClassifierSpec("parzen", summary, Parzen, parameter=SMOOTHING, takes="number")]
