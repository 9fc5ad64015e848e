"""``acs plan``."""

from typing import Annotated

from cyclopts import Parameter

from acs_core import defaults
from acs_core.cli import options
from acs_core.cli.lab_options import NO_LIMITS, LabOptions, Spend
from acs_core.cli.output import show, warn, working
from acs_core.cli.stop_options import StopRule, Target, fraction
from acs_core.cli.table_options import NO_OPTIONS, TableOptions


def command(
    table: options.TableName,
    /,
    *,
    batch: Annotated[
        int | None, Parameter(help="How many rows to collect.", converter=options.whole_numbers)
    ] = None,
    spend: Spend = None,
    forecast: Annotated[
        bool,
        Parameter(
            help="Also say what more rows would bring, and whether to stop. "
            "--target and --stop imply it.",
            show_default=False,
        ),
    ] = False,
    target: Target = None,
    stop: StopRule = None,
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
    from acs_core.constraints import Constraints
    from acs_core.forecasting.plan_with_forecast import PlanWithForecast, brief
    from acs_core.planning.history import History, check_classes
    from acs_core.planning.plan import Plan, plan_for

    wanted = fraction(target)
    result: Plan | PlanWithForecast
    with working():
        data = reading.load(table)
        data = data.column(*column) if column else data
        check_classes(data)
        lab = Constraints.of(data.classes, **limits.keywords(data.classes))
        history = History.of(
            data,
            classifier,
            parameter=parameter,
            priors=lab.priors,
            folds=folds,
            seed=seed,
            jobs=jobs,
        )
        if forecast or target is not None or stop is not None:
            rule = defaults.STOPPING_RULE if stop is None else stop
            result = brief(history, method, lab, batch, spend, seed, target=wanted, rule=rule)
        else:
            result = plan_for(history, method, lab, batch, spend, seed)
    for warning in result.warnings[len(data.warnings) :]:
        warn(warning)
    show(result, json)
