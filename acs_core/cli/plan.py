"""``acs plan``."""

import warnings
from typing import Any

from acs_core.cli import options, problem_options
from acs_core.cli.output import show, warn, working
from acs_core.cli.table_options import NO_OPTIONS, TableOptions
from acs_core.errors import AcsWarning
from acs_core.options import Options

Flags: Any = problem_options.flags()
_USUAL = Flags()


def command(
    table: options.TableName,
    /,
    *,
    forecast: bool = False,
    json: options.Json = False,
    chosen: Flags = _USUAL,
    reading: TableOptions = NO_OPTIONS,
) -> None:
    """Say which classes to collect next.

    Example: acs plan landsat-start --batch 49

    Args:
        forecast: Also say what more rows would bring, and when to stop. A target implies it.
    """
    from acs_core.forecasting.plan_with_forecast import plan_with_forecast
    from acs_core.history import Collection
    from acs_core.planning.plan import plan_for

    with working():
        with warnings.catch_warnings(action="ignore", category=AcsWarning):  # said below
            data = reading.load(table)
        given = Options(**problem_options.keywords(chosen, data.classes))
        history = Collection.of(data, given)
        judged = forecast or given.has_target or given.rule is not None
        result = plan_with_forecast(history) if judged else plan_for(history)
    for warning in result.warnings:
        warn(warning)
    show(result, json)
