"""A forecast: the verdict, and the learning curve behind it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import attrs
from rich.console import RenderableType

from acs_core.reports.console import text
from acs_core.selection.forecasting import Forecast

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def render(outlook: Forecast) -> RenderableType:
    """The report."""
    return text(f"Verdict: {outlook.verdict}. {outlook.reason}")


def as_records(outlook: Forecast) -> list[dict[str, Any]]:
    """A dict a size."""
    sizes = (outlook.rows, 2 * outlook.rows) if outlook.today else ()
    return [{"rows": rows, **attrs.asdict(outlook.at(rows))} for rows in sizes]


def as_dict(outlook: Forecast) -> dict[str, Any]:
    """The JSON."""
    return {"verdict": outlook.verdict, "reason": outlook.reason, "rows": outlook.rows}


def draw(outlook: Forecast, ax: Axes) -> None:
    """The measured points."""
    ax.plot(*zip(*outlook.measured, strict=True), "o")
