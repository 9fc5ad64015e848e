"""One method's collection on one trial, round by round, through the step that plans use."""

from collections.abc import Iterator

import attrs
import numpy as np

from acs_core.arrays import Floats, Ints, read_only
from acs_core.constraints import Constraints
from acs_core.data import Data
from acs_core.evaluation import objective as scores
from acs_core.evaluation.splitter import Dealer
from acs_core.extension.specs import SamplerSpec, StoppingRuleSpec
from acs_core.forecasting.forecast import assess
from acs_core.models.model import Model
from acs_core.planning.allocation import allocate
from acs_core.planning.history import History
from acs_core.planning.step import decide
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


@attrs.frozen(eq=False, kw_only=True)
class Replay:
    """What every run of a simulation shares.

    Attributes:
        supply: The rows in the smallest of the repeats' pools. All stop there, to stay comparable.
    """

    lab: Constraints
    schedule: Schedule
    folds: int
    supply: int
    rule: StoppingRuleSpec | None
    target: float | None

    def run(self, trial: Repeat, sampler: SamplerSpec, model: Model) -> MethodRun:
        """Collect, and score the model on the test set after every round."""
        test = trial.data.take(trial.test)
        requested, delivered, fallbacks = [], [], 0
        accuracy: list[float] = []
        verdicts: list[str] = []
        for history, wanted, got, fell_back in self._rounds(trial, sampler, model):
            accuracy.append(self._accuracy(history, test) if got.any() else accuracy[-1])
            requested.append(wanted)
            delivered.append(got)
            fallbacks += fell_back
            if self.rule is not None:
                outlook = assess(
                    history,
                    target=self.target,
                    rule=self.rule,
                    priors=self.lab.priors,
                    seed=trial.seed,
                )
                verdicts.append(outlook.verdict)
        return MethodRun(
            accuracy=np.array(accuracy),
            requested=np.array(requested),
            delivered=np.array(delivered),
            fallbacks=fallbacks,
            verdicts=tuple(verdicts),
        )

    def _rounds(
        self, trial: Repeat, sampler: SamplerSpec, model: Model
    ) -> Iterator[tuple[History, Ints, Ints, bool]]:
        schedule, collection = self.schedule, _Collection(trial, model, self.folds)
        start = self._rounded(schedule.start, collection.held, schedule.start.sum(), trial.supply)
        yield collection.add(start), schedule.start, start, False
        for total in schedule.sizes[1:]:
            held = collection.held
            amount = total - held @ schedule.costs  # money that bought no whole row is kept
            room = amount if schedule.by_money else min(amount, self.supply - held.sum())
            lab = attrs.evolve(self.lab, most=(trial.supply - held).astype(np.float64))
            if room + 1e-9 < schedule.costs.min(initial=np.inf, where=lab.most > 0):
                yield collection.history, 0 * held, 0 * held, False
                continue
            decision = decide(collection.history, sampler, lab, room, schedule.by_money, trial.seed)
            wanted = decision.counts
            if room < amount or (wanted == lab.most).any():
                wanted = self._rounded(decision.shares, held, amount, np.inf, schedule.costs)
            yield collection.add(decision.counts), wanted, decision.counts, bool(decision.fallbacks)

    def _rounded(
        self,
        shares: Floats | Ints,
        held: Ints,
        amount: float,
        most: Ints | float,
        costs: Floats | float = 1.0,
    ) -> Ints:
        ones = np.ones(len(held))
        return allocate(
            shares * ones, held, amount, costs=costs * ones, least=0 * ones, most=most * ones
        )

    def _accuracy(self, history: History, test: Data) -> float:
        model = history.model
        predicted = model.predict(model.fit(history.data), test.features)
        matrix = scores.confusion(test._codes, predicted, len(test.classes), test.weights)
        return float(np.average(scores.recalls(matrix), weights=self.lab.priors))


class _Collection:
    """The rows taken from a trial's pools so far, as a history."""

    def __init__(self, trial: Repeat, model: Model, folds: int) -> None:
        self._trial = trial
        self._dealer = Dealer(min(folds, len(trial.data)), trial.seed)
        self._rows = self._rounds = np.zeros(0, np.intp)
        self.held = np.zeros(len(trial.pools), np.intp)
        self.history = History(trial.data.take(self._rows), model, self._rows)

    def add(self, counts: Ints) -> History:
        """Take the next rows of each pool, as one round."""
        source, ends = self._trial.data, self.held + counts
        spans = zip(self._trial.pools, self.held, ends, strict=True)
        new = np.concatenate([pool[begin:end] for pool, begin, end in spans])
        groups = None if source.groups is None else source.groups[new]
        folds = np.append(self.history.folds, self._dealer.deal(source._codes[new], groups))
        self._rounds = np.append(self._rounds, np.full(len(new), self.history.rounds))
        self._rows, self.held = np.append(self._rows, new), ends
        data = attrs.evolve(source.take(self._rows), rounds=self._rounds)
        self.history = self.history.extended(data, folds)
        return self.history
