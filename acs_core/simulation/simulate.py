"""``simulate``: which method would have collected best."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import attrs
import numpy as np

from acs_core.constraints import Constraints, PerClass
from acs_core.data import Data
from acs_core.defaults import BASELINE, CLASSIFIER, METHOD, REPEATS, STOPPING_RULE
from acs_core.errors import AcsError, whole
from acs_core.extension.registry import registry
from acs_core.extension.specs import SamplerSpec
from acs_core.forecasting.forecast import checked_target
from acs_core.models.model import Model
from acs_core.planning.history import check_classes
from acs_core.progress import track
from acs_core.simulation.records import MethodCurve, Simulation
from acs_core.simulation.repeats import Repeat, RowMaker, generate, split
from acs_core.simulation.replay import MethodRun, Replay
from acs_core.simulation.schedule import Schedule
from acs_core.simulation.stops import stops
from acs_core.simulation.workers import in_order


def simulate(
    data: Data | RowMaker,
    methods: Iterable[str] | str = METHOD,
    *,
    classifier: Any = CLASSIFIER,
    parameter: float | None = None,
    baseline: str = BASELINE,
    protocol: str = "suite",
    start: int | None = None,
    start_mix: str = "uniform",
    batch: int | Sequence[int] | None = None,
    spend: float | None = None,
    budget: float | None = None,
    repeats: int = REPEATS,
    cost: PerClass | None = None,
    priors: Mapping[Any, float] | None = None,
    classes: Iterable[Hashable] = (),
    stop: str | None = None,
    target: float | None = None,
    folds: int = 10,
    seed: int = 0,
    jobs: int = 1,
    cluster: str | None = None,
) -> Simulation:
    """Replay a collection with each method, in paired repeats, and compare them.

    Args:
        data: A finished data set, or a function (label, count, rng) that returns new rows.
        methods: Samplers' names. "boundary/lda" gives one a classifier of its own.
        classifier: For the other methods: a plugin's name, or any scikit-learn classifier.
        parameter: That plugin's main setting.
        baseline: The method that the others are compared with. It is always run.
        protocol: "suite" tests on a third of each class, at most 150 rows of it. "paper" tests on
            each fold of a 5-fold cross-validation in turn, with its classes cut to one size.
        start: The rows to start with; by default 5 a class.
        start_mix: "uniform", or "proportional" to the classes' sizes in the data set.
        batch: The rows a round, or a list with each round's; by default 5 a class.
        spend: The money a round, in place of ``batch``.
        budget: The total to stop at, start included; by default after seven batches.
        repeats: How often to replay it, each time with another test set and order of rows.
        cost: The price of a row, by class. Unless ``batch`` is given, sizes are then money.
        priors: The class shares in deployment, for the samplers, the models and the scores.
        classes: The labels to ask a generator for.
        stop: A stopping rule to ask after every round; with ``target``, the default one.
        target: The accuracy that the stopping rule aims for.
        folds: The folds that a sampler's held-out predictions come from.
        seed: The same seed gives the same result, whatever ``jobs`` and ``cluster`` are.
        jobs: Processes; -1 for all cores.
        cluster: The address of a Dask scheduler to run on.
    """
    whole("The number of repeats", repeats, 1)
    whole("The number of folds", folds, 2)
    whole("The seed", seed, 0)
    target = checked_target(target)
    stop = STOPPING_RULE if stop is None and target is not None else stop
    rule = None if stop is None else registry().stopping_rules.get(stop)
    rows = _rows(data, tuple(classes))
    lab = Constraints.of(rows.classes, cost=cost, priors=priors)
    sizes = np.array([max(count, 1) for count in rows.counts.values()], np.float64)
    schedule = Schedule.of(
        lab, sizes, start=start, start_mix=start_mix, batch=batch, spend=spend, budget=budget
    )
    names = dict.fromkeys([baseline, *([methods] if isinstance(methods, str) else methods)])
    arms = [_Arm.named(name, classifier, parameter) for name in names]
    if isinstance(data, Data):
        trials = [split(rows, protocol, seed, repeat) for repeat in range(repeats)]
    else:
        most = np.ceil(schedule.sizes[-1] / schedule.costs).astype(np.intp)
        trials = [generate(data, rows.classes, most, seed, repeat) for repeat in range(repeats)]
    supply = min(int(trial.supply.sum()) for trial in trials)
    if supply <= schedule.start.sum():
        raise AcsError(
            f"Once the test set is taken, {supply} rows are left, and the start alone takes "
            f"{schedule.start.sum()}. Give a smaller --start."
        )
    replay = Replay(
        lab=lab, schedule=schedule, folds=folds, supply=supply, rule=rule, target=target
    )
    tasks = [partial(_repeat, replay, t, [arm.bound(t, lab) for arm in arms]) for t in trials]
    outcomes = list(track(in_order(tasks, jobs, cluster), "Simulating", repeats))
    runs = dict(zip(names, zip(*outcomes, strict=True), strict=True))
    models = [arm.bound(trials[0], lab)[1].name for arm in arms]
    protocol, label = (protocol, rows.label) if isinstance(data, Data) else ("generator", None)
    return _compared(runs, models, replay, protocol, label)


@attrs.frozen(eq=False)
class _Arm:
    """A sampler with the classifier that it collects for."""

    sampler: SamplerSpec
    classifier: Any
    parameter: float | None

    @classmethod
    def named(cls, name: str, classifier: Any, parameter: float | None) -> "_Arm":
        method, _, own = str(name).partition("/")
        sampler = registry().samplers.get(method)
        return cls(sampler, own, None) if own else cls(sampler, classifier, parameter)

    def bound(self, trial: Repeat, lab: Constraints) -> tuple[SamplerSpec, Model]:
        return self.sampler, Model.of(
            self.classifier,
            trial.data,
            parameter=self.parameter,
            priors=lab.priors,
            seed=trial.seed,
        )


def _rows(data: Data | RowMaker, classes: tuple[Hashable, ...]) -> Data:
    """The rows to replay; for a generator, just its classes."""
    if isinstance(data, Data) and not classes:
        rows = attrs.evolve(data._ungrouped(), rounds=None, folds=None, ids=None)
    elif callable(data) and classes:
        rows = Data.from_arrays(np.zeros((0, 1)), [], classes=classes)
    else:
        raise AcsError(
            "Give simulate an acs.Data, from acs.Data.load(path) or acs.Data.from_arrays(X, y), "
            "or a function (label, count, rng) with classes=[...]."
        )
    check_classes(rows)
    return rows


def _repeat(
    replay: Replay, trial: Repeat, arms: list[tuple[SamplerSpec, Model]]
) -> list[MethodRun]:
    return [replay.run(trial, sampler, model) for sampler, model in arms]


def _compared(
    runs: Mapping[str, Sequence[MethodRun]],
    models: Sequence[str],
    replay: Replay,
    protocol: str,
    label: str | None,
) -> Simulation:
    """The result, without the rounds in which nothing was left to collect."""
    schedule = replay.schedule
    delivered = np.sum([run.delivered for each in runs.values() for run in each], axis=(0, 2))
    rounds = np.flatnonzero(delivered)[-1] + 1
    sizes = schedule.sizes[:rounds]
    if not schedule.by_money:
        sizes = np.minimum(sizes, replay.supply)
    ran_out = schedule.sizes[-1] - sizes[-1] >= schedule.costs.min()
    kept = {name: [run._until(rounds) for run in each] for name, each in runs.items()}
    baseline = next(iter(kept))
    return Simulation(
        sizes=tuple(round(size, 9) if size % 1 else int(size) for size in sizes.tolist()),
        methods={
            name: attrs.evolve(
                MethodCurve._of(model, kept[name], kept[baseline], sizes, max(1, len(kept) - 1)),
                stops=stops(kept[name], sizes, replay.target),
            )
            for name, model in zip(kept, models, strict=True)
        },
        baseline=baseline,
        classes=replay.lab.classes,
        protocol=protocol,
        label=label,
        unit="money" if schedule.by_money else "rows",
        measure="balanced accuracy" if replay.lab.priors is None else "accuracy at the priors",
        ended="the pools ran out" if ran_out else "the budget was spent",
        rule=replay.rule.name if replay.rule else None,
        target=replay.target,
    )
