"""The cut between distinct values, in either direction or none, with the least weighted error."""

import attrs
import numpy as np

import acs_core as acs
from acs_plugins.classifiers._cuts import best_cuts, reluctance, reluctances, sides, stacked_sides
from acs_plugins.classifiers._line import Floats, Ints


@attrs.define(slots=False, eq=False, repr=False, kw_only=True)
class Linear(acs.ColumnEstimator):
    """One cut gives two sides, so of many classes it predicts at most two."""

    def learn(self, tally: acs.Tally) -> None:
        worth = reluctance(*tally.weights.shape)
        worth *= -tally.rows
        worth += tally.weights
        [cut], [below], [above] = best_cuts(worth[None])
        if cut in (0, len(tally.values)):
            cut, below, above = (1, below, below) if cut else (1, above, above)
        self.around_ = tally.values[cut - 1 : cut + 1].copy()
        self.sides_ = np.array([below, above])

    def decide(self, values: Floats) -> Ints:
        return sides(self.around_, np.array([1]), self.sides_, values)

    def sweep_stack(self, stack: acs.TallyStack, queries: Floats, parameters: Floats) -> Ints:
        worth = reluctances(stack)
        worth *= -stack.weights.sum(axis=(1, 2), keepdims=True)
        worth += stack.weights
        cuts, below, above = best_cuts(worth)
        one, other = (
            np.where(high, above[:, None], below[:, None])
            for high in stacked_sides(stack, cuts, queries)
        )
        return np.minimum(one, other)[:, None]


@acs.hookimpl
def acs_classifiers() -> list[acs.ClassifierSpec]:
    return [acs.ClassifierSpec("linear", "One cut, with the least error", Linear, takes="number")]
