"""A plan together with its forecast: what ``acs plan --forecast`` shows."""

import attrs

from acs_core.constraints import Constraints
from acs_core.extension.registry import registry
from acs_core.forecasting.forecast import assess, checked_target
from acs_core.forecasting.records import Forecast
from acs_core.planning.copies import copy_warnings
from acs_core.planning.history import History
from acs_core.planning.plan import Plan, plan_for
from acs_core.results import Result


@attrs.frozen
class PlanWithForecast(Result):
    """There is no plan where no batch was asked for, or the budget is spent."""

    _report = "plan_with_forecast"

    plan: Plan | None
    forecast: Forecast

    @property
    def warnings(self) -> tuple[str, ...]:
        """What may make the figures mislead."""
        return self.forecast.warnings


def brief(
    history: History,
    method: str,
    lab: Constraints,
    batch: int | None,
    spend: float | None,
    seed: int,
    *,
    target: float | None,
    rule: str,
) -> PlanWithForecast:
    """``plan_for`` and ``assess``, on one cross-validation."""
    target, stopping = checked_target(target), registry().stopping_rules.get(rule)
    registry().samplers.get(method)  # a misspelt name is a mistake even where no plan is made
    spent = not lab.left(history.counts(), by_money=spend is not None)
    wanted = not spent and (batch is not None or spend is not None)
    plan = plan_for(history, method, lab, batch, spend, seed) if wanted else None
    outlook = assess(
        history,
        target=target,
        rule=stopping,
        priors=lab.priors,
        batch=sum(plan.counts.values()) if plan else None,
        budget_spent=spent,
        seed=seed,
    )
    warnings = plan.warnings if plan else history.data.warnings + copy_warnings(history)
    return PlanWithForecast(plan, attrs.evolve(outlook, warnings=warnings))
