"""One data set made ready to replay: its repeats, its schedule and the methods to compare."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import Self

import attrs
import numpy as np

from acs_core.constraints import Constraints
from acs_core.data import Data
from acs_core.defaults import STOPPING_RULE
from acs_core.errors import AcsError, whole
from acs_core.extension.registry import registry
from acs_core.extension.specs import SamplerSpec
from acs_core.options import Options
from acs_core.problem import Problem, rows_for
from acs_core.simulation.records import MethodCurve, Simulation
from acs_core.simulation.repeats import Repeat, RowMaker, generate, split
from acs_core.simulation.replay import MethodRun, Replay
from acs_core.simulation.schedule import Schedule
from acs_core.simulation.stops import stops

MOST_REPEATS = 10_000


@attrs.frozen
class Design:
    """The arguments of ``simulate`` that a plan does not have."""

    protocol: str
    start: int | None
    start_mix: str
    batch: int | Sequence[int] | None
    repeats: int = attrs.field(
        converter=lambda given: whole("The number of repeats", given, 1, MOST_REPEATS)
    )


@attrs.frozen(eq=False)
class Arm:
    """A sampler with the classifier that it collects for."""

    sampler: SamplerSpec
    classifier: object
    parameter: float | None


def arms_of(names: Iterable[str], options: Options) -> dict[str, Arm]:
    """From names such as "boundary", or "boundary/lda" for one with a classifier of its own."""
    arms = {}
    for name in map(str, names):
        method, _, own = name.partition("/")
        classifier = (own, None) if own else (options.classifier, options.parameter)
        arms[name] = Arm(registry().samplers.get(method), *classifier)
    return arms


@attrs.frozen(eq=False, kw_only=True)
class Experiment:
    """What every run on one data set shares. ``problems`` has each arm's, for the first repeat."""

    arms: Mapping[str, Arm]
    problems: Mapping[str, Problem]
    repeats: Sequence[Repeat]
    schedule: Schedule
    supply: int
    protocol: str
    label: str | None

    @classmethod
    def of(
        cls,
        source: Data | RowMaker,
        classes: tuple[Hashable, ...],
        design: Design,
        options: Options,
        arms: Mapping[str, Arm],
    ) -> Self:
        """Check all that can be checked before the long work."""
        rows = attrs.evolve(rows_for(_rows(source, classes), options), rounds=None, ids=None)
        limits = Constraints.of(rows.classes, options)
        schedule = Schedule.of(
            limits,
            np.array([max(count, 1) for count in rows.counts.values()], np.float64),
            start=design.start,
            start_mix=design.start_mix,
            batch=design.batch,
            spend=options.spend,
        )
        numbers, is_table = range(design.repeats), isinstance(source, Data)
        if isinstance(source, Data):
            repeats = [split(rows, design.protocol, options.seed, each) for each in numbers]
        else:
            most = np.ceil(schedule.sizes[-1] / schedule.costs).astype(np.intp)
            repeats = [generate(source, rows.classes, most, options.seed, n) for n in numbers]
        supply = min(schedule.most_held(each.supply, limits) for each in repeats)
        if supply <= schedule.start.sum():
            raise AcsError(
                f"Once the test set is taken, {supply} rows are left, and the start alone takes "
                f"{schedule.start.sum()}. Give a smaller --start."
            )
        if rule := options.rule or (options.target and STOPPING_RULE):
            registry().stopping_rules.get(rule)
        spend = schedule.batches[0] if schedule.by_money else None
        shared = attrs.evolve(options, rule=rule or None, spend=spend, budget=None, jobs=1)
        own = {
            name: attrs.evolve(shared, classifier=arm.classifier, parameter=arm.parameter)
            for name, arm in arms.items()
        }
        return cls(
            arms=arms,
            problems={name: Problem.of(repeats[0].data, each) for name, each in own.items()},
            repeats=repeats,
            schedule=schedule,
            supply=supply,
            protocol=design.protocol if is_table else "generator",
            label=rows.label if is_table else None,
        )

    def task(self, repeat: int, arm: str) -> Callable[[], MethodRun]:
        """One method's collection on one repeat, ready to send to a worker."""
        options = self.problems[arm].options
        replay = Replay(self.repeats[repeat], options, self.schedule, self.supply)
        return partial(replay.run, self.arms[arm].sampler)

    def compared(self, runs: Mapping[str, Sequence[MethodRun]]) -> Simulation:
        """Against the first method, without the rounds in which nothing was left to collect."""
        schedule, baseline = self.schedule, next(iter(runs))
        delivered = np.sum([run.delivered for each in runs.values() for run in each], axis=(0, 2))
        rounds = np.flatnonzero(delivered)[-1] + 1
        sizes = schedule.sizes[:rounds]
        if not schedule.by_money:
            sizes = np.minimum(sizes, self.supply)
        ran_out = schedule.sizes[-1] - sizes[-1] >= schedule.costs.min()
        kept = {name: [run._until(rounds) for run in each] for name, each in runs.items()}
        problem, others = self.problems[baseline], max(1, len(kept) - 1)
        options = problem.options
        return Simulation(
            sizes=tuple(round(size, 9) if size % 1 else int(size) for size in sizes.tolist()),
            methods={
                name: attrs.evolve(
                    MethodCurve._of(
                        self.problems[name].model.name, own, kept[baseline], sizes, others
                    ),
                    stops=stops(own, sizes, options.target),
                )
                for name, own in kept.items()
            },
            baseline=baseline,
            classes=problem.constraints.classes,
            protocol=self.protocol,
            label=self.label,
            unit="money" if schedule.by_money else "rows",
            measure="balanced accuracy" if options.priors is None else "accuracy at the priors",
            ended="the pools ran out" if ran_out else "the budget was spent",
            rule=options.rule,
            target=options.target,
        )


def _rows(source: Data | RowMaker, classes: tuple[Hashable, ...]) -> Data:
    """The rows to replay; for a generator, just its classes."""
    if isinstance(source, Data) and not classes:
        return source
    if callable(source) and classes:
        return Data.from_arrays(np.zeros((0, 1)), [], classes=classes)
    raise AcsError(
        "Give simulate an acs.Data, from acs.Data.load(path) or acs.Data.from_arrays(X, y), "
        "or a function (label, count, rng) with classes=[...]."
    )
