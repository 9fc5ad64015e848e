"""The Plan tab: recalls, the counts to collect, and the verdict."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
from textual.app import ComposeResult
from textual.containers import VerticalGroup, VerticalScroll
from textual.widgets import Input, Static
from textual_plot import HiResMode, PlotWidget

from acs_core import defaults
from acs_core.errors import AcsError
from acs_core.extension.registry import registry
from acs_core.forecasting.plan_with_forecast import PlanWithForecast
from acs_core.forecasting.records import Forecast
from acs_core.reports.console import text
from acs_core.workbench import effort, experiments
from acs_core.workbench.background import Job
from acs_core.workbench.fields import (
    WRONG,
    CountField,
    InvalidField,
    SelectField,
    TextField,
    as_number,
    button,
    seed_field,
)
from acs_core.workbench.log import LogEntry
from acs_core.workbench.source import OpenTable
from acs_core.workbench.tab import FormTab, Logged, StartJob

_INTRODUCTION = (
    "Which classes should you collect next, and is it time to stop? Say how many rows you can "
    "collect, and press Plan."
)
_PER_CLASS = 10  # rows in the batch that is offered


def _target(typed: str) -> float | None:
    """90, 90% and 0.9 are the same."""
    if not typed:
        return None
    value = as_number(typed.removesuffix("%"))
    if isinstance(value, str) or not 0 < value < 100 or typed == "1":
        raise AcsError(f"Target must be above 0 and below 100%, such as 90%, not {typed!r}.")
    return round(value / 100, 12) if value > 1 or typed.endswith("%") else value


class PlanTab(FormTab):
    """What ``acs plan --forecast`` prints, with the learning curve."""

    opened: OpenTable

    def __init__(self) -> None:
        super().__init__()
        go = button("Plan", "plan", main=True)
        self.amount = CountField(
            "Batch", "batch", go, value=1, least=1, hint="Rows to collect next."
        )
        self.target = TextField(
            "Target", "target", empty="none", hint="The accuracy that you need, such as 90%."
        )
        self.method = SelectField("Method", "method")
        self.classifier = SelectField("Classifier", "plan-classifier")
        self.seed = seed_field("plan-seed")
        self._report = Static(id="planned")
        self._box = VerticalScroll(self._report, id="planned-box", classes="panel")
        self._offered = self.amount.value

    def compose(self) -> ComposeResult:
        fields = self.amount, self.target, self.method, self.classifier, self.seed
        yield VerticalGroup(*fields, classes="form")
        yield self._box

    def actions(self) -> dict[str, Callable[[], object]]:
        return dict.fromkeys(("plan", "batch", "target", "plan-seed"), self._plan)

    def use(self, opened: OpenTable) -> None:
        """Begin on another table. A batch that the user typed stays."""
        self.opened, methods = opened, registry()
        if self.amount.value == self._offered:
            self.amount.input.value = self._offered = str(_PER_CLASS * len(opened.data.classes))
        self.method.offer(
            [(name, name) for name in methods.samplers.specs], self.method.value or defaults.METHOD
        )
        alone = len(opened.data.columns) == 1
        names = [n for n, s in methods.classifiers.specs.items() if alone or s.takes == "table"]
        kept = self.classifier.value if self.classifier.value in names else defaults.CLASSIFIER
        self.classifier.offer([(name, name) for name in names], kept)
        self.on_select_changed()
        self._say(_INTRODUCTION)

    def on_select_changed(self) -> None:
        if self.method.value is not None:
            self.method.describe(registry().samplers.get(self.method.value).summary)
            self.classifier.describe(registry().classifiers.get(self.classifier.value).summary)

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.input is self.target.input:
            with suppress(InvalidField):
                self.target.read(_target)

    def _plan(self) -> None:
        batch, target, name = self.amount.count(), self.target.read(_target), self.classifier.value
        settings = batch, target, self.method.value, name, self.seed.count()
        job = Job(
            title="Planning",
            work=partial(experiments.plan, self.opened, *settings),
            done=lambda outcome: self._show(*outcome),
            failed=partial(self._say, style=WRONG),
            seconds=effort.of_plan(registry().classifiers.get(name), self.opened.data),
        )
        self.post_message(StartJob(job))

    def _say(self, message: str, style: str = "") -> None:
        self._report.update(text(message, style))
        self._box.border_title = ""
        self._box.remove_children(CurvePlot)

    def _show(self, entry: LogEntry, briefing: PlanWithForecast) -> None:
        self.post_message(Logged(entry))
        self._report.update(entry.report())
        self._box.border_title = f"Verdict: {briefing.forecast.verdict}"
        self._box.remove_children(CurvePlot)
        if briefing.forecast.today:
            self._box.mount(CurvePlot(briefing.forecast))
        self._box.scroll_home(animate=False)


class CurvePlot(PlotWidget, can_focus=False):
    """The measured points, and the forecast with its interval up to twice the rows."""

    def __init__(self, outlook: Forecast) -> None:
        super().__init__(allow_pan_and_zoom=False)
        self._outlook = outlook

    def on_mount(self) -> None:
        self.call_next(self._draw)  # after the base class has cleared the plot

    def _draw(self) -> None:
        outlook = self._outlook
        trained, accuracies = np.transpose(outlook.measured)
        rows = np.linspace(outlook.rows, 2 * outlook.rows, 20)
        ahead = [outlook.at(each) for each in rows]
        fine = HiResMode.BRAILLE
        self.margin_top, self.margin_left = 1, 6
        if outlook.target is not None:
            self.plot([0, rows[-1]], [100 * outlook.target] * 2, "#2EC49A", fine)
        self.plot(rows, [100 * each.low for each in ahead], "#808080", fine)
        self.plot(rows, [100 * each.high for each in ahead], "#808080", fine)
        self.plot(rows, [100 * each.accuracy for each in ahead], "#56B4E9", fine)
        self.scatter(trained, 100 * accuracies, "●", "#E69F00")
        self.set_xlimits(0, rows[-1])
        self.set_xlabel("Accuracy (%) by rows: ● measured, then forecast (90% interval)")
