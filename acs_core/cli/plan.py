"""``acs plan``."""

from typing import Annotated

from cyclopts import Parameter

from acs_core.cli import options
from acs_core.cli.lab_options import NO_LIMITS, LabOptions, Spend
from acs_core.cli.output import show, warn, working
from acs_core.cli.table_options import NO_OPTIONS, TableOptions
from acs_core.selection import defaults


def command(
    table: options.TableName,
    /,
    *,
    batch: Annotated[int | None, Parameter(help="How many rows to collect.")] = None,
    spend: Spend = None,
    method: options.MethodName = defaults.METHOD,
    classifier: options.ClassifierName = defaults.CLASSIFIER,
    parameter: options.MainParameter = None,
    column: options.Columns = (),
    folds: options.Folds = 10,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
    json: options.Json = False,
    limits: LabOptions = NO_LIMITS,
    reading: TableOptions = NO_OPTIONS,
) -> None:
    """Say which classes to collect next.

    Example: acs plan landsat-start --batch 49
    """
    from acs_core.selection.history import History, check_classes
    from acs_core.selection.lab import Lab
    from acs_core.selection.planning import plan_for

    with working():
        data = reading.load(table)
        data = data.column(*column) if column else data
        check_classes(data)
        lab = Lab.of(data.classes, **limits.keywords(data.classes))
        history = History.of(
            data,
            classifier,
            parameter=parameter,
            priors=lab.priors,
            folds=folds,
            seed=seed,
            jobs=jobs,
        )
        plan = plan_for(history, method, lab, batch, spend, seed)
    for warning in plan.warnings[len(data.warnings) :]:
        warn(warning)
    show(plan, json)
