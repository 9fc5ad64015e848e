"""``forecast``: what more rows would bring, and whether to stop."""

from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any, get_args

import attrs
import numpy as np

from acs_core.arrays import Floats, read_only
from acs_core.data import Data
from acs_core.errors import AcsError, PluginError, whole
from acs_core.extension.registry import registry
from acs_core.extension.specs import StoppingRuleSpec
from acs_core.learning.model import blamed
from acs_core.learning.scores import Estimate, recalls
from acs_core.protocols import Verdict, VerdictName
from acs_core.results import Result
from acs_core.selection.copies import copy_warnings
from acs_core.selection.curve import Curve, measure
from acs_core.selection.defaults import CLASSIFIER, STOPPING_RULE
from acs_core.selection.history import History, check_classes
from acs_core.selection.lab import Lab, positive
from acs_core.selection.trend import Trend


@attrs.frozen(eq=False, kw_only=True)
class Evidence:
    """Implements ``protocols.Evidence``, whose docstrings say what each member is."""

    history: History
    rows: int
    target: float | None
    specimens: Floats = attrs.field(converter=read_only)
    _trend: Trend

    def at(self, rows: int) -> Estimate:
        return self._trend.at(positive("The number of rows", rows) / self.rows)

    def gain(self, rows: int) -> Estimate:
        return self._trend.gain(positive("The number of rows", rows) / self.rows)


@attrs.frozen(kw_only=True)
class Forecast(Result):
    """Today's accuracy, what more rows would bring, and whether to stop."""

    _report = "forecast"

    verdict: VerdictName
    reason: str
    rows: int
    target: float | None
    batch: int | None
    measured: tuple[tuple[float, float], ...]
    inseparable: tuple[tuple[Hashable, Hashable], ...] = ()
    rule: str
    classifier: str
    warnings: tuple[str, ...] = ()
    _trend: Trend | None

    @property
    def today(self) -> Estimate | None:
        """The accuracy with the rows held; None until two classes can be assessed."""
        return self._trend and self._trend.at(1)

    def at(self, rows: int) -> Estimate:
        """The accuracy with that many rows in all."""
        if self._trend is None:
            return Estimate(0.5, 0, 1)
        return self._trend.at(positive("The number of rows", rows) / self.rows)


def forecast(
    data: Data,
    target: float | None = None,
    classifier: Any = CLASSIFIER,
    seed: int = 0,
    *,
    rule: str = STOPPING_RULE,
    batch: int | None = None,
    priors: Mapping[Any, float] | None = None,
    budget: float | None = None,
    parameter: float | None = None,
    folds: int = 10,
    jobs: int = 1,
) -> Forecast:
    """Say what more rows would bring, and whether to stop."""
    check_classes(data)
    lab = Lab.of(data.classes, priors=priors, budget=budget)
    history = History.of(
        data, classifier, parameter=parameter, priors=lab.priors, folds=folds, seed=seed, jobs=jobs
    )
    outlook = assess(
        history,
        target=target,
        rule=registry().stopping_rules.get(rule),
        priors=lab.priors,
        batch=batch,
        budget_spent=not lab.left(history.counts(), by_money=False),
        seed=seed,
    )
    return attrs.evolve(outlook, warnings=data.warnings + copy_warnings(history))


def checked_target(target: object) -> float | None:
    """``target`` as a fraction, or the error that says so."""
    if target is None:
        return None
    if isinstance(target, bool) or not isinstance(target, Real) or not 0 < float(target) < 1:
        raise AcsError(f"The target must be above 0 and below 1, such as 0.9, not {target!r}.")
    return float(target)


def assess(
    history: History,
    *,
    target: float | None,
    rule: StoppingRuleSpec,
    priors: Floats | None = None,
    batch: int | None = None,
    budget_spent: bool = False,
    seed: int = 0,
    curve: Curve | None = None,
) -> Forecast:
    """``forecast``, for a caller that has the history. Given its ``curve``, nothing is fitted."""
    target, rows = checked_target(target), len(history.data)
    batch = None if batch is None else whole("The batch", batch, 1)
    curve = measure(history, seed) if curve is None else curve
    trend, measured = None, ()
    verdict = Verdict("too little evidence", "Two classes need at least two specimens each.")
    if len(curve.trained):
        by_class = np.array([recalls(matrix) for matrix in curve.confusions])
        known = ~np.isnan(by_class[-1])
        by_class = np.where(np.isnan(by_class), by_class[-1], by_class)[:, known]
        weights = np.ones(known.sum()) if priors is None else priors[known]
        weights = weights / weights.sum()
        sizes = (curve.trained[:, known] / history.counts()[known]) @ weights
        trials = 1 / (weights**2 / history.trials[known]).sum()
        trend = Trend.through(sizes, 1 - by_class @ weights, trials)
        measured = tuple(zip((sizes * rows).tolist(), (by_class @ weights).tolist(), strict=True))
        evidence = Evidence(
            history=history, rows=rows, target=target, specimens=history.trials, trend=trend
        )
        with blamed(f"stopping rule {rule.name!r}"):
            verdict = rule.rule(evidence)
        if not isinstance(verdict, Verdict) or verdict.name not in get_args(VerdictName):
            raise PluginError(f"The stopping rule {rule.name!r} returned {verdict!r}.")
    if budget_spent and verdict.name != "target reached":
        verdict = Verdict("budget spent", "The budget allows no more rows.")
    return Forecast(
        verdict=verdict.name,
        reason=verdict.reason,
        rows=rows,
        target=target,
        batch=batch,
        measured=measured,
        rule=rule.name,
        classifier=history.model.name,
        trend=trend,
    )
