"""``simulate``: which method would have collected best."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from acs_core.data import Data
from acs_core.defaults import BASELINE, CLASSIFIER, FOLDS, METHOD, REPEATS
from acs_core.options import DECLARED, Options, PerClass
from acs_core.progress import track
from acs_core.simulation.experiment import Design, Experiment, arms_of
from acs_core.simulation.records import Simulation
from acs_core.simulation.repeats import RowMaker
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
    folds: int = FOLDS,
    seed: int = 0,
    jobs: int = 1,
    cluster: str | None = None,
    **options: Any,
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
        options: Any other keyword of ``plan``, such as ``minimum``. Limits hold for each round.
    """
    named = {name: value for name, value in locals().items() if name in DECLARED}
    chosen = Options.of({**named, "batch": None, "rule": stop, **options})
    design = Design(protocol, start, start_mix, batch, repeats)
    arms = arms_of([baseline, *([methods] if isinstance(methods, str) else methods)], chosen)
    experiment = Experiment.of(data, tuple(classes), design, chosen, arms)
    tasks = [experiment.task(repeat, arm) for repeat in range(repeats) for arm in arms]
    runs = list(track(in_order(tasks, jobs, cluster), "Simulating", len(tasks)))
    return experiment.compared({arm: runs[place :: len(arms)] for place, arm in enumerate(arms)})
