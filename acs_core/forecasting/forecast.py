"""``forecast``: what more rows would bring, and whether to stop."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, get_args

import attrs
import numpy as np

from acs_core.arrays import Floats
from acs_core.constraints import Constraints
from acs_core.data import Data
from acs_core.defaults import CLASSIFIER, STOPPING_RULE
from acs_core.errors import AcsError, PluginError, whole
from acs_core.extension.registry import registry
from acs_core.extension.specs import StoppingRuleSpec
from acs_core.forecasting.learning_curve import LearningCurve, measure
from acs_core.forecasting.pairs import inseparable
from acs_core.forecasting.records import Forecast, StoppingEvidence
from acs_core.forecasting.trend import Trend
from acs_core.models.model import blamed
from acs_core.planning.copies import copy_warnings
from acs_core.planning.history import History, check_classes
from acs_core.protocols import Verdict, VerdictName

__all__ = ["Forecast", "assess", "checked_target", "forecast"]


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
    """Say what more rows would bring, and whether to stop.

    Args:
        data: The rows so far.
        target: The accuracy that you need, as a fraction.
        classifier: A plugin's name, or any scikit-learn classifier.
        seed: The same seed gives the same forecast.
        rule: The stopping rule's name.
        batch: The rows of the next batch, for the report.
        priors: The class shares in deployment. Given these, accuracy is weighted by them.
        budget: The most rows for the whole collection, rows held included.
        parameter: The plugin's main setting.
        folds: The number of folds, unless ``data`` has its own.
        jobs: Processes for the fits; -1 for all cores.
    """
    check_classes(data)
    lab = Constraints.of(data.classes, priors=priors, budget=budget)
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
    curve: LearningCurve | None = None,
) -> Forecast:
    """``forecast``, for a caller that has the history. Given its ``curve``, nothing is fitted."""
    target, rows, classes = checked_target(target), len(history.data), history.classes
    batch = None if batch is None else whole("The batch", batch, 1)
    curve = measure(history, seed) if curve is None else curve
    trend, measured, pairs, specimens = None, [], [], np.zeros(len(classes))
    verdict = Verdict("too little evidence", "Two classes need at least two specimens each.")
    if len(curve.trained):
        rates = curve.rates()
        known = rates[-1].any(axis=1)
        specimens = np.where(known, history.trials, 0)
        weights = known * (1.0 if priors is None else priors)
        weights /= weights.sum()
        sizes = (curve.trained[:, known] / history.counts()[known]) @ weights[known]
        accuracies = np.minimum(1, np.diagonal(rates, axis1=1, axis2=2) @ weights)
        measured = list(zip((sizes * rows).tolist(), accuracies.tolist(), strict=True))
        pairs = inseparable(sizes, rates, specimens)
        shares = weights[:, None] * rates.mean(axis=0)  # a pair's curve is flat: use all of it
        trend = Trend.through(
            sizes,
            1 - accuracies,
            trials=1 / (weights[known] ** 2 / specimens[known]).sum(),
            specimens=specimens[known].mean(),
            floor=sum(shares[a, b] + shares[b, a] for a, b in pairs),
        )
        verdict = _ask(
            rule,
            StoppingEvidence(
                history=history, rows=rows, target=target, specimens=specimens, trend=trend
            ),
        )
    if budget_spent and verdict.name != "target reached":
        verdict = Verdict("budget spent", f"The budget allows no more rows. {verdict.reason}")
    return Forecast(
        verdict=verdict.name,
        reason=verdict.reason,
        rows=rows,
        target=target,
        batch=batch,
        measured=tuple(measured),
        inseparable=tuple((classes[a], classes[b]) for a, b in pairs),
        unassessed=tuple(classes[c] for c in np.flatnonzero(specimens == 0)),
        in_field=priors is not None,
        rule=rule.name,
        classifier=history.model.name,
        trend=trend,
    )


def _ask(rule: StoppingRuleSpec, evidence: StoppingEvidence) -> Verdict:
    with blamed(f"stopping rule {rule.name!r}"):
        verdict = rule.rule(evidence)
    names = get_args(VerdictName)
    if not (
        isinstance(verdict, Verdict) and verdict.name in names and isinstance(verdict.reason, str)
    ):
        raise PluginError(
            f"The stopping rule {rule.name!r} must return acs.Verdict(name, reason) with a name "
            f"from {names}, but gave {verdict!r}."
        )
    return verdict
