"""A forecast: the verdict, and the learning curve behind it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
from rich.console import Group, RenderableType
from rich.text import Text

from acs_core.errors import listed
from acs_core.forecasting.records import Forecast
from acs_core.forecasting.trend import HORIZON
from acs_core.reports import blocks
from acs_core.reports.console import counted, percent, span, table, text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_STYLES = {"target reached": "bold green", "plateau": "bold yellow", "budget spent": "bold yellow"}
_MOST_PAIRS = 8


def render(outlook: Forecast, new_blocks: int = 0) -> RenderableType:
    """The report. The next batch, if there is one, is spread over ``new_blocks``."""
    verdict = Text.assemble(
        "Verdict: ",
        (outlook.verdict, _STYLES.get(outlook.verdict, "bold")),
        ". ",
        text(outlook.reason),
    )
    if outlook.today is None or outlook._inflated:
        return verdict
    notes = [text(note) for note in (*_target(outlook), *_classes(outlook))]
    on_blocks = list(blocks.lines(outlook._blocks, outlook.today.accuracy))
    if ahead := blocks.outlook(outlook._blocks, new_blocks, outlook.batch or 0):
        return Group(verdict, "", *on_blocks, "", *map(text, ahead), *notes)
    sizes = table("", ">Rows", f">{_measure(outlook)}", ">90% interval")
    for when, rows in _sizes(outlook).items():
        said = outlook.at(rows)
        sizes.add_row(when.capitalize(), f"{rows:,}", percent(said.accuracy), span(said))
    source = f"Read off the held-out learning curve of {outlook.classifier}."
    below = [text(""), *notes] if notes else []
    return Group(verdict, "", sizes, text(source, "dim"), *on_blocks, *below)


def _measure(outlook: Forecast) -> str:
    return "Accuracy in the field" if outlook.in_field else "Balanced accuracy"


def _sizes(outlook: Forecast) -> dict[str, int]:
    following = {"after the next batch": outlook.rows + outlook.batch} if outlook.batch else {}
    sizes = {"today": outlook.rows, **following, "at twice the rows": 2 * outlook.rows}
    return dict(sorted(sizes.items(), key=lambda size: size[1]))


def _target(outlook: Forecast) -> Iterator[str]:
    if outlook.target is None or outlook.verdict == "target reached":
        return
    target = f"The target of {100 * outlook.target:g}%"
    needed, confirmed = outlook.rows_needed, outlook.rows_to_confirm
    if needed is None:
        far, more = outlook._far, blocks.unit(outlook._blocks)
        yield (
            f"{target} {'looks' if outlook.out_of_reach else 'may be'} out of reach: {HORIZON} "
            f"times the {more} would give about {percent(far.accuracy, 0)} ({span(far, 0)})."
        )
        return
    unit, scale = blocks.unit(outlook._blocks), blocks.a_row(outlook._blocks)
    most = round(HORIZON * outlook.rows * scale)
    sure = _roughly(confirmed * scale) if confirmed else f"over {most:,}"
    if needed == outlook.rows:
        yield f"{target} may be met already. To be sure of it takes {sure} {unit} in all."
    else:
        enough = f"{_roughly(needed * scale)} {unit} in all"
        yield f"{target} needs {enough}, and {sure} to be sure of it."


def _roughly(rows: float) -> str:
    """Rounded up to two figures, which is already more than is known."""
    step = 10 ** max(0, len(str(int(rows))) - 2)
    return f"roughly {math.ceil(rows / step) * step:,}"


def _classes(outlook: Forecast) -> Iterator[str]:
    if outlook.unassessed:
        yield f"Too few rows to assess, and left out of the accuracy: {listed(outlook.unassessed)}."
    if pairs := outlook.inseparable:
        yield "More rows will not separate these; another measurement or classifier might:"
        yield from (f"  {one} and {other}" for one, other in pairs[:_MOST_PAIRS])
        if len(pairs) > _MOST_PAIRS:
            yield f"  and {counted(len(pairs) - _MOST_PAIRS, 'more pair')}"


def as_records(outlook: Forecast) -> list[dict[str, Any]]:
    """A dict for today, the next batch and twice the rows; none until there is an accuracy."""
    return [
        {"when": when, "rows": rows, **attrs.asdict(outlook.at(rows))}
        for when, rows in (_sizes(outlook) if outlook.today else {}).items()
    ]


def as_dict(outlook: Forecast) -> dict[str, Any]:
    """The JSON."""
    return {
        "verdict": outlook.verdict,
        "reason": outlook.reason,
        "rows": outlook.rows,
        "today": outlook.today and attrs.asdict(outlook.today),
        "outlook": as_records(outlook),
        **blocks.as_dict(outlook._blocks),
        "in_field": outlook.in_field,
        "target": outlook.target,
        "rows_needed": outlook.rows_needed,
        "rows_to_confirm": outlook.rows_to_confirm,
        "out_of_reach": outlook.out_of_reach,
        "inseparable": [list(pair) for pair in outlook.inseparable],
        "unassessed": list(outlook.unassessed),
        "measured": [{"rows": rows, "accuracy": accuracy} for rows, accuracy in outlook.measured],
        "rule": outlook.rule,
        "classifier": outlook.classifier,
        "warnings": list(outlook.warnings),
    }


def draw(outlook: Forecast, ax: Axes) -> None:
    """The measured points, the forecast with its interval, and the target."""
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    ax.set_xlabel("Rows")
    ax.set_ylabel(_measure(outlook))
    ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    if outlook.today is None:
        ax.text(0.5, 0.5, "Too few rows to assess", ha="center", transform=ax.transAxes)
        return
    trained, accuracies = zip(*outlook.measured, strict=True)
    last = max(_sizes(outlook).values())
    rows = np.union1d(np.linspace(min(trained), last, 80), outlook.rows)
    best, low, high = np.array([attrs.astuple(outlook.at(each)) for each in rows]).T
    held, ahead = rows <= outlook.rows, rows >= outlook.rows
    ax.plot(trained, accuracies, "o", color="0.25", label="measured", zorder=3, clip_on=False)
    ax.plot(rows[held], best[held], color="C0")
    ax.plot(outlook.rows, outlook.today.accuracy, "D", color="C0", label="today", clip_on=False)
    ax.plot(rows[ahead], best[ahead], "--", color="C0", label="forecast")
    ax.fill_between(rows, low, high, ahead, color="C0", alpha=0.15, lw=0, label="90% interval")
    blocks.draw(outlook._blocks, ax, last)
    if outlook.target is not None:
        ax.axhline(outlook.target, color="C2", linestyle=":", label="target")
    ax.set_xlim(0, last)
    ax.set_ylim(top=min(1, ax.get_ylim()[1]))
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False)
