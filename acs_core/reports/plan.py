"""A plan: what to collect, and the held-out figures behind it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import attrs
from rich.console import Group, RenderableType
from rich.text import Text

from acs_core.reports.console import counted, percent, span, table, text
from acs_core.selection.planning import ClassPlan, Plan

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The longest class names that fit twice in 80 columns: with wide gaps, and with narrow ones.
_ROOMY_NAME, _WHOLE_NAME = 14, 21


def render(plan: Plan, *, accuracy: bool = True) -> RenderableType:
    """The report; without ``accuracy`` where a forecast beside it gives that."""
    held = sum(line.held for line in plan.classes)
    price = "" if plan.cost is None else f", at a cost of {plan.cost:,.10g}"
    rounds = f" from {counted(plan.rounds, 'round')}" if plan.rounds > 1 else ""
    return Group(
        text(f"Collect {counted(sum(plan.counts.values()), 'row')} next{price}", "bold"),
        text(f"{counted(held, 'row')} held{rounds}. Label column: {plan.label}.", "dim"),
        text(f"Method: {plan.method}. Classifier: {plan.classifier}.", "dim"),
        *(text(note, "yellow") for note in _notes(plan)),
        "",
        _classes(plan),
        *(("", *_accuracy(plan)) if accuracy else ()),
        *_field(plan),
    )


def _notes(plan: Plan) -> Iterator[str]:
    method = plan.method
    for fallback in plan.fallbacks:
        yield f"{method} fell back on {fallback.method}: {fallback.because}."
        method = fallback.method
    yield from plan.notes


def _classes(plan: Plan) -> RenderableType:
    lines = table("Class", ">Collect", ">Held", "Recall (90%)", "Taken for", "Why")
    lines.columns[3].no_wrap = True
    longest = max(text(line.label).cell_len for line in plan.classes)
    if longest > _ROOMY_NAME:
        lines.padding = (0, 0, 0, 0)
    for names in (lines.columns[0], lines.columns[4]):
        names.no_wrap = longest <= _WHOLE_NAME  # the reasons wrap first, as they have spaces
    for line in plan.classes:
        lines.add_row(
            text(line.label),
            text(line.count, "bold green" if line.count else "dim"),
            f"{line.held:,}",
            _recall(line),
            text("" if line.taken_for is None else line.taken_for),
            text(line.why),
        )
    return lines


def _recall(line: ClassPlan) -> Text:
    if line.recall is None:
        return text("too few to assess", "dim")
    interval = span(line.recall, 0).removesuffix("%")
    return Text.assemble(f"{percent(line.recall.accuracy, 0):>4} ", (interval, "dim"))


def _accuracy(plan: Plan) -> Iterator[RenderableType]:
    if plan.balanced is None:
        yield text("No accuracy yet: two classes need at least two specimens each.")
        return
    skipped = sum(line.recall is None for line in plan.classes)
    without = f", without {counted(skipped, 'class', 'classes')} too small to assess"
    yield Text.assemble(
        "Balanced accuracy ",
        (percent(plan.balanced.accuracy), "bold"),
        f" (90% interval {span(plan.balanced)}), held out in {plan.folds} folds",
        f"{without if skipped else ''}.",
    )
    if plan.in_field is None:
        return
    yield Text.assemble(
        "In the field, at the priors: ",
        (percent(plan.in_field.accuracy), "bold"),
        f" (90% interval {span(plan.in_field)}).",
    )


def _field(plan: Plan) -> Iterator[RenderableType]:
    if plan.in_field is None:
        return
    field = table("Class", ">Share of the field", ">Calls for it that are right")
    for line in plan.classes:
        field.add_row(text(line.label), percent(line.prior), percent(line.precision))
    yield from ("", field)


def as_records(plan: Plan) -> list[dict[str, Any]]:
    """A dict a class."""
    return [
        {
            "class": line.label,
            "held": line.held,
            "recall": line.recall and line.recall.accuracy,
            "low": line.recall and line.recall.low,
            "high": line.recall and line.recall.high,
            "taken_for": line.taken_for,
            "share": line.share,
            "count": line.count,
            "why": line.why,
            "prior": line.prior,
            "precision": line.precision,
        }
        for line in plan.classes
    ]


def as_dict(plan: Plan) -> dict[str, Any]:
    """The JSON."""
    return {
        "counts": plan.counts,
        "accuracy": plan.accuracy,
        "low": plan.balanced and plan.balanced.low,
        "high": plan.balanced and plan.balanced.high,
        "in_field": plan.in_field and attrs.asdict(plan.in_field),
        "cost": plan.cost,
        "method": plan.method,
        "classifier": plan.classifier,
        "label": plan.label,
        "rounds": plan.rounds,
        "folds": plan.folds,
        "classes": as_records(plan),
        "fallbacks": [attrs.asdict(each) for each in plan.fallbacks],
        "notes": list(plan.notes),
        "warnings": list(plan.warnings),
    }


def draw(plan: Plan, ax: Axes) -> None:
    """Each class's rows held, with the rows to collect on top."""
    from acs_core.reports.plots import literal

    places, held = range(len(plan.classes)), [line.held for line in plan.classes]
    ax.barh(places, held, color="0.75", label="held")
    added = ax.barh(places, list(plan.counts.values()), left=held, color="C2", label="to collect")
    ax.bar_label(added, [f"+{count}" for count in plan.counts.values()], padding=3)
    ax.set_yticks(places, [literal(label) for label in plan.counts])
    ax.set_ylim(len(places) - 0.4, -0.6)
    ax.set_xlim(0, 1.12 * max(line.held + line.count for line in plan.classes))
    ax.set_xlabel("Rows")
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False)
