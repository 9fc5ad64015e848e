"""Discrete AdaBoost (Freund and Schapire 1999) over ``linear``.

Each round takes the cut with the least weighted error e, gives it a say of log((1 − e) / e), and
shifts weight to the rows that it got wrong. With C classes the say gains log(C − 1).
"""

from collections.abc import Iterator, Sequence

import attrs
import numpy as np

import acs_core as acs
from acs_plugins.classifiers._boosting import Rounds, boost, stacked
from acs_plugins.classifiers._cuts import sides, stacked_places
from acs_plugins.classifiers._line import Floats, Ints, first_best, outwards

ROUNDS = acs.Parameter("Rounds", int, 1, 1_000_000, cost=lambda rows, n: n * (2e-5 + 1e-8 * rows))
_TIED = 1e-5  # the vote on a value that classes share equally only tends to a tie
_LARGE = 10_000  # values × classes


@attrs.define(slots=False, eq=False, repr=False, kw_only=True)
class AdaBoost(acs.ColumnEstimator):
    """``parameter`` is the number of rounds. After fitting, ``rounds_`` says how many were run."""

    def learn(self, tally: acs.Tally) -> None:
        wanted = int(ROUNDS.checked(self.parameter_))
        rounds = boost(stacked([tally]), wanted, self.track)
        self.values_, self.rounds_ = tally.values, int(rounds.counts[0])
        self.cuts_, [self.sides_] = _votes(tally, rounds, 0, [wanted])
        if self.rounds_ < wanted:
            why = "a cut made no error" if rounds.perfect[0] else "no cut was better than guessing"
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
        rounds = boost(stacked(tallies), int(ROUNDS.checked(candidates[-1])), self.track)
        for place, (tally, values) in enumerate(zip(tallies, queries, strict=True)):
            cuts, stages = _votes(tally, rounds, place, candidates)
            yield sides(tally.values, cuts, stages, values)

    def sweep_stack(self, stack: acs.TallyStack, queries: Floats, parameters: Floats) -> Ints:
        rounds = boost(stack, int(parameters.max()), lambda steps, _: steps)
        stages = np.minimum(parameters, rounds.cuts.shape[1]).astype(np.intp) - 1
        one, other = stacked_places(stack, queries)
        classes = _staged_votes(rounds, one, stages, stack.weights.shape[1])
        if (one != other).any():
            again = _staged_votes(rounds, other, stages, stack.weights.shape[1])
            classes = np.minimum(classes, again)
        return classes

    def fit(
        self, X: object, y: object, sample_weight: object = None, folds: object = None
    ) -> "AdaBoost":
        self.rounds_ = 0
        super().fit(X, y, sample_weight, folds)
        if not self.training_set_.learnable:
            self.notes_.append("Boosting stopped after 0 rounds: there is no cut to try.")
        return self


def _votes(
    tally: acs.Tally, rounds: Rounds, which: int, stages: Sequence[float]
) -> tuple[Ints, Ints]:
    """The cuts in use, and each stretch's class after each stage: shape (stages, cuts + 1)."""
    own = which, slice(rounds.counts[which])
    below, above, says = rounds.below[own], rounds.above[own], rounds.says[own]
    cuts = np.unique(np.append(rounds.cuts[own], [0, len(tally.values)]))
    stage = np.searchsorted(stages, np.arange(len(says)) + 1)
    place = cuts.searchsorted(rounds.cuts[own])
    steps = np.zeros((len(tally.weights), len(stages), len(cuts)))
    np.add.at(steps, (below, stage, np.zeros_like(place)), says)
    np.add.at(steps, (below, stage, place), -says)
    np.add.at(steps, (above, stage, place), says)
    return cuts[1:-1], first_best(steps.cumsum(axis=1).cumsum(axis=2)[..., :-1], _TIED)


def _staged_votes(rounds: Rounds, places: Ints, stages: Ints, classes: int) -> Ints:
    """Each query's class after each of its tally's ``stages``, counted from 0.

    ``places`` are as ``stacked_places`` gives them. Only the leads over class 0 are summed.
    """
    numbers, says = np.arange(1, classes)[:, None, None], rounds.says.T
    low, raised = (
        (numbers == c.T) * says - (c.T == 0) * says for c in (rounds.below, rounds.above)
    )
    raised -= low
    high = rounds.cuts.T[:, None] <= places.T.copy()  # (rounds, queries, tallies)
    if stages.shape[1] == 1:
        used = np.arange(len(high))[:, None] <= stages.T
        leads = ((raised * used).transpose(2, 0, 1) @ high.transpose(2, 0, 1)).swapaxes(0, 1)
        return _leader(leads + (low * used).sum(axis=1)[..., None])[:, None]
    leads = high * raised[:, :, None]
    leads += low[:, :, None]
    said = _leader(outwards(leads)).transpose(2, 0, 1)
    return said[np.arange(len(said))[:, None], stages]


def _leader(leads: Floats) -> Ints:
    """From each later class's lead over class 0."""
    if len(leads) == 1:
        return np.asarray(leads[0] > _TIED, np.intp)
    return np.where(leads.max(axis=0) > _TIED, first_best(leads, _TIED) + 1, 0)


@acs.hookimpl
def acs_classifiers() -> list[acs.ClassifierSpec]:
    summary = "A weighted vote of many cuts"
    return [acs.ClassifierSpec("adaboost", summary, AdaBoost, parameter=ROUNDS, takes="number")]
