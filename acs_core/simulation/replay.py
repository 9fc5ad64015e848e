"""One method's collection on one repeat, round by round, through the step that plans use."""

from collections.abc import Iterator

import attrs
import numpy as np

from acs_core.arrays import Floats, Ints, read_only
from acs_core.constraints import Constraints
from acs_core.evaluation.objective import confusion_of
from acs_core.evaluation.splitter import numbered
from acs_core.extension.specs import SamplerSpec
from acs_core.forecasting.forecast import assess
from acs_core.history import Collection
from acs_core.options import Options
from acs_core.planning.allocation import allocate
from acs_core.planning.step import decide
from acs_core.problem import Problem
from acs_core.simulation.repeats import Repeat
from acs_core.simulation.schedule import Schedule


@attrs.frozen(eq=False, kw_only=True)
class MethodRun:
    """One repeat of one method. Each array has a row a round, the start first.

    Attributes:
        accuracy: On the test set: balanced, or at the priors.
        requested: The rows of each class that the method wanted.
        delivered: The rows of each class that the pools gave.
        fallbacks: The rounds in which the method fell back on another.
        verdicts: What the stopping rule said, if one was asked. The replay goes on regardless.
    """

    accuracy: Floats = attrs.field(converter=read_only)
    requested: Ints = attrs.field(converter=read_only)
    delivered: Ints = attrs.field(converter=read_only)
    fallbacks: int
    verdicts: tuple[str, ...]

    def _until(self, rounds: int) -> "MethodRun":
        """Only the first rounds."""
        return attrs.evolve(
            self,
            accuracy=self.accuracy[:rounds],
            requested=self.requested[:rounds],
            delivered=self.delivered[:rounds],
            verdicts=self.verdicts[:rounds],
        )


class Replay:
    """The rows taken from a repeat's pools so far.

    ``supply`` is the most rows that may be held: what the smallest of the repeats' pools can give.
    All stop there, to stay comparable.
    """

    def __init__(self, repeat: Repeat, options: Options, schedule: Schedule, supply: int) -> None:
        self._repeat, self._schedule, self._supply = repeat, schedule, supply
        self._problem = Problem.of(repeat.data, attrs.evolve(options, seed=repeat.seed))
        self._dealer = self._problem.splitter.dealer(len(repeat.data))
        self._rows = self._rounds = np.zeros(0, np.intp)
        self._history = Collection(self._problem, repeat.data.take(self._rows), self._rows)

    def run(self, sampler: SamplerSpec) -> MethodRun:
        """Collect, and score the model on the test set after every round."""
        model, test = self._problem.model, self._repeat.data.take(self._repeat.test)
        requested, delivered, accuracy, verdicts, fallbacks = [], [], [], [], 0
        for wanted, got, fell_back in self._batches(sampler):
            if got.any():
                self._take(got)
                fitted = model.fit(self._history.data)
                matrix = confusion_of(test, model.predict(fitted, model.inputs(test)))
            accuracy.append(self._problem.objective.score(matrix))
            requested.append(wanted)
            delivered.append(got)
            fallbacks += fell_back
            if self._problem.options.rule is not None:
                verdicts.append(assess(self._history).verdict)
        return MethodRun(
            accuracy=np.array(accuracy),
            requested=np.array(requested),
            delivered=np.array(delivered),
            fallbacks=fallbacks,
            verdicts=tuple(verdicts),
        )

    def _batches(self, sampler: SamplerSpec) -> Iterator[tuple[Ints, Ints, bool]]:
        """Each round's rows as wanted and as the pools allow, and whether the method fell back."""
        schedule, limits, costs = self._schedule, self._problem.constraints, self._schedule.costs
        start, ones = schedule.start, np.ones(len(costs))
        most = self._repeat.supply * ones
        got = allocate(start * ones, 0 * start, start.sum(), costs=ones, least=0 * ones, most=most)
        yield start, got, False
        for total in schedule.sizes[1:]:
            held = self._history.counts()
            amount = total - held @ costs  # money that bought no whole row is kept
            room = amount if schedule.by_money else min(amount, self._supply - held.sum())
            open_ = _within_pools(limits, self._repeat.supply - held, room, costs)
            if room + 1e-9 < limits.multiple * costs.min(initial=np.inf, where=open_.most > 0):
                yield 0 * held, 0 * held, False
                continue
            problem = attrs.evolve(self._problem, constraints=open_)
            decision = decide(attrs.evolve(self._history, problem=problem), room, sampler)
            wanted = decision.counts
            if room < amount or ((wanted == open_.most) & (wanted < limits.most)).any():
                bounds = {"least": open_.least, "most": limits.most}
                wanted = allocate(
                    decision.shares, held, amount, costs=costs, multiple=limits.multiple, **bounds
                )
            yield wanted, decision.counts, bool(decision.fallbacks)

    def _take(self, counts: Ints) -> None:
        """The next rows of each pool, as one round."""
        source, history = self._repeat.data, self._history
        spans = zip(self._repeat.pools, history.counts(), counts, strict=True)
        new = np.concatenate([pool[held : held + count] for pool, held, count in spans])
        self._rounds = np.append(self._rounds, np.full(len(new), history.rounds))
        self._rows = np.append(self._rows, new)
        data = attrs.evolve(source.take(self._rows), rounds=self._rounds)
        groups = None if source.groups is None else source.groups[new]
        dealt = np.append(history.folds, self._dealer.deal(source._codes[new], groups))
        folds = dealt if data.folds is None else numbered(source.folds, len(source))[self._rows]
        self._history = history.extended(data, folds)


def _within_pools(limits: Constraints, left: Ints, room: float, costs: Floats) -> Constraints:
    """The lab's limits, cut to what the pools hold. A short last round has no minimums."""
    most = np.minimum(limits.most, left // limits.multiple * limits.multiple)
    least = np.minimum(limits.least, most)
    return attrs.evolve(limits, most=most, least=least * (least @ costs <= room + 1e-9))
