"""Discrete AdaBoost (Freund and Schapire 1999) over ``linear``.

Each round takes the cut with the least weighted error e, gives it a say of log((1 − e) / e), and
shifts weight to the rows that it got wrong. With C classes the say gains log(C − 1).
"""

from collections.abc import Iterator, Sequence

import attrs
import numpy as np

import acs_core as acs
from acs_plugins.classifiers._boosting import Rounds, boost
from acs_plugins.classifiers._cuts import sides
from acs_plugins.classifiers._line import Floats, Ints, first_best

ROUNDS = acs.Parameter("Rounds", int, 1, 1_000_000, cost=lambda rows, n: n * (2e-5 + 1e-8 * rows))
_TIED = 1e-5  # the vote on a value that classes share equally only tends to a tie
_LARGE = 10_000  # values × classes


@attrs.define(slots=False, eq=False, repr=False, kw_only=True)
class AdaBoost(acs.ColumnEstimator):
    """``parameter`` is the number of rounds. After fitting, ``rounds_`` says how many were run."""

    def learn(self, tally: acs.Tally) -> None:
        wanted = int(ROUNDS.checked(self.parameter_))
        [rounds] = boost([tally], wanted, self.track)
        self.values_, self.rounds_ = tally.values, len(rounds.says)
        self.cuts_, [self.sides_] = _votes(tally, rounds, [wanted])
        if self.rounds_ < wanted:
            why = "a cut made no error" if rounds.perfect else "no cut was better than guessing"
            count = f"{self.rounds_:,} round{'s' * (self.rounds_ != 1)}"
            self.notes_.append(f"Boosting stopped after {count} of {wanted:,}: {why}.")

    def decide(self, values: Floats) -> Ints:
        return sides(self.values_, self.cuts_, self.sides_, values)

    def candidates(self, tally: acs.Tally) -> Sequence[float]:
        cheap = len(tally.weights) == 2 and tally.weights.size <= _LARGE
        return range(1, 301 if cheap else 101)

    def sweep(
        self, tallies: Sequence[acs.Tally], queries: Sequence[Floats], candidates: Sequence[float]
    ) -> Iterator[Ints]:
        boosted = boost(tallies, int(ROUNDS.checked(candidates[-1])), self.track)
        for tally, rounds, values in zip(tallies, boosted, queries, strict=True):
            cuts, stages = _votes(tally, rounds, candidates)
            yield sides(tally.values, cuts, stages, values)

    def fit(
        self, X: object, y: object, sample_weight: object = None, folds: object = None
    ) -> "AdaBoost":
        self.rounds_ = 0
        super().fit(X, y, sample_weight, folds)
        if not self.training_set_.learnable:
            self.notes_.append("Boosting stopped after 0 rounds: there is no cut to try.")
        return self


def _votes(tally: acs.Tally, rounds: Rounds, stages: Sequence[float]) -> tuple[Ints, Ints]:
    """The cuts in use, and each stretch's class after each stage: shape (stages, cuts + 1)."""
    cuts = np.unique(np.append(rounds.cuts, [0, len(tally.values)]))
    stage = np.searchsorted(stages, np.arange(len(rounds.says)) + 1)
    place = cuts.searchsorted(rounds.cuts)
    steps = np.zeros((len(tally.weights), len(stages), len(cuts)))
    np.add.at(steps, (rounds.below, stage, np.zeros_like(place)), rounds.says)
    np.add.at(steps, (rounds.below, stage, place), -rounds.says)
    np.add.at(steps, (rounds.above, stage, place), rounds.says)
    return cuts[1:-1], first_best(steps.cumsum(axis=1).cumsum(axis=2)[..., :-1], _TIED)


@acs.hookimpl
def acs_classifiers() -> list[acs.ClassifierSpec]:
    summary = "A weighted vote of many cuts"
    return [acs.ClassifierSpec("adaboost", summary, AdaBoost, parameter=ROUNDS, takes="number")]
