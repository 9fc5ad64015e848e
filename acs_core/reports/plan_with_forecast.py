"""A plan with its forecast below it."""

from typing import Any

from rich.console import Group, RenderableType

from acs_core.forecasting.plan_with_forecast import PlanWithForecast
from acs_core.reports import blocks, forecast, plan


def render(briefing: PlanWithForecast) -> RenderableType:
    """The report. The forecast gives today's accuracy."""
    above: list[RenderableType] = (
        [plan.render(briefing.plan, accuracy=False), ""] if briefing.plan else []
    )
    new_blocks = briefing.plan.new_blocks if briefing.plan else 0
    return Group(*above, forecast.render(briefing.forecast, new_blocks))


def as_records(briefing: PlanWithForecast) -> list[dict[str, Any]]:
    """The forecast's."""
    return briefing.forecast.to_records()


def as_dict(briefing: PlanWithForecast) -> dict[str, Any]:
    """The plan's JSON, with the verdict and the forecast added."""
    planned = briefing.plan.to_dict() if briefing.plan else {}
    return {
        **blocks.as_dict(briefing.forecast._blocks),
        **planned,
        "verdict": briefing.forecast.verdict,
        "forecast": briefing.forecast.to_dict(),
    }
