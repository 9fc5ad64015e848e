"""A plan with its forecast below it."""

from typing import Any

import attrs
from rich.console import Group, RenderableType

from acs_core.selection.briefing import Briefing


def render(briefing: Briefing) -> RenderableType:
    """The report. Its one figure for today is the forecast's, which the verdict rests on."""
    outlook = briefing.forecast
    if briefing.plan is None:
        return outlook
    figure: dict[str, Any] = {"in_field" if outlook.in_field else "balanced": outlook.today}
    return Group(attrs.evolve(briefing.plan, **figure), "", outlook)


def as_records(briefing: Briefing) -> list[dict[str, Any]]:
    """The forecast's."""
    return briefing.forecast.to_records()


def as_dict(briefing: Briefing) -> dict[str, Any]:
    """The plan's JSON, with the verdict and the forecast added."""
    planned = briefing.plan.to_dict() if briefing.plan else {}
    return {
        **planned,
        "verdict": briefing.forecast.verdict,
        "forecast": briefing.forecast.to_dict(),
    }
