"""``plan``: which classes to collect next."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import attrs
import numpy as np

from acs_core.arrays import Floats, Ints
from acs_core.constraints import Constraints, PerClass, positive
from acs_core.data import Data
from acs_core.defaults import CLASSIFIER, METHOD
from acs_core.errors import AcsError, listed, whole
from acs_core.evaluation.objective import Estimate, wilson
from acs_core.extension.registry import registry
from acs_core.planning.copies import copy_warnings
from acs_core.planning.history import History, check_classes
from acs_core.planning.step import BatchDecision, decide
from acs_core.protocols import Fallback
from acs_core.results import Result


@attrs.frozen(kw_only=True)
class ClassPlan:
    """One class's line of a plan.

    Attributes:
        held: Its rows so far.
        recall: Held-out, with its interval; None where it has too few rows to assess.
        taken_for: The class that its rows are most often mistaken for, if any are.
        share: The sampler's share, before limits and rounding.
        count: How many rows to collect.
        prior: Its share in deployment, with ``priors``.
        precision: With ``priors``, the fraction of calls for it that are right in deployment.
    """

    label: Hashable
    held: int
    recall: Estimate | None
    taken_for: Hashable | None
    share: float
    count: int
    why: str
    prior: float | None
    precision: float | None


@attrs.frozen(kw_only=True)
class Plan(Result):
    """What to collect next, and how well the rows so far are classified.

    Attributes:
        balanced: Held-out balanced accuracy; None until two classes can be assessed.
        in_field: With ``priors``, held-out accuracy at the deployment shares.
        cost: With ``cost``, the price of the batch.
        fallbacks: Each rule that was used because the one before it could not work.
        notes: Anything else that changed the plan.
        warnings: What may make the figures mislead.
    """

    _report = "plan"

    classes: tuple[ClassPlan, ...]
    balanced: Estimate | None
    in_field: Estimate | None
    cost: float | None
    method: str
    classifier: str
    label: str
    rounds: int
    folds: int
    fallbacks: tuple[Fallback, ...]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]

    @property
    def counts(self) -> dict[Hashable, int]:
        """How many rows to collect of every class."""
        return {line.label: line.count for line in self.classes}

    @property
    def shares(self) -> dict[Hashable, float]:
        """The sampler's share for every class."""
        return {line.label: line.share for line in self.classes}

    @property
    def accuracy(self) -> float | None:
        """Held-out balanced accuracy, without its interval."""
        return None if self.balanced is None else self.balanced.accuracy


def plan(
    data: Data,
    batch: int | None = None,
    *,
    method: str = METHOD,
    classifier: Any = CLASSIFIER,
    parameter: float | None = None,
    folds: int = 10,
    seed: int = 0,
    jobs: int = 1,
    spend: float | None = None,
    cost: PerClass | None = None,
    priors: Mapping[Any, float] | None = None,
    unavailable: Iterable[Hashable] = (),
    minimum: PerClass = 0,
    maximum: PerClass | None = None,
    multiple: int = 1,
    budget: float | None = None,
) -> Plan:
    """Say how many rows of each class to collect next.

    Args:
        data: The rows so far. Their rounds are the history.
        batch: How many rows to collect. Give this or ``spend``.
        method: The sampler's name.
        classifier: A plugin's name, or any scikit-learn classifier.
        parameter: The plugin's main setting.
        folds: The number of folds, unless ``data`` has its own.
        seed: The same seed gives the same plan.
        jobs: Processes for the folds; -1 for all cores.
        spend: The money for this batch, at ``cost`` a row.
        cost: The price of a row, by class. A class that is not named costs 1.
        priors: The class shares in deployment. Classes that are not named share the rest.
        unavailable: Classes that cannot be collected now.
        minimum: The fewest rows in the batch, by class or for every class.
        maximum: The most rows in the batch, by class or for every class.
        multiple: Every count is a multiple of this, such as 8 for plates of 8.
        budget: The total for the whole collection, rows held included: in rows, or with ``spend``
            in money.
    """
    check_classes(data)
    lab = Constraints.of(
        data.classes,
        cost=cost,
        priors=priors,
        unavailable=unavailable,
        minimum=minimum,
        maximum=maximum,
        multiple=multiple,
        budget=budget,
    )
    history = History.of(
        data, classifier, parameter=parameter, priors=lab.priors, folds=folds, seed=seed, jobs=jobs
    )
    return plan_for(history, method, lab, batch, spend, seed)


def plan_for(
    history: History,
    method: str,
    lab: Constraints,
    batch: int | None,
    spend: float | None,
    seed: int,
) -> Plan:
    """``plan``, for a caller that has the history already."""
    sampler = registry().samplers.get(method)
    amount, notes = _amount(history, lab, batch, spend)
    decision = decide(history, sampler, lab, amount, spend is not None, seed)
    if spend is not None:
        notes += _unspent(lab, decision.counts, amount)
    return Plan(
        classes=_lines(history, decision, lab.priors),
        balanced=history.accuracy(),
        in_field=None if lab.priors is None else history.accuracy(lab.priors),
        cost=None if lab.prices is None else round(float(decision.counts @ lab.prices), 9),
        method=method,
        classifier=history.model.name,
        label=history.data.label,
        rounds=history.rounds,
        folds=len(np.unique(history.folds)),
        fallbacks=decision.fallbacks,
        notes=(*notes, *_undivided(history)),
        warnings=history.data.warnings + copy_warnings(history),
    )


def _amount(
    history: History, lab: Constraints, batch: int | None, spend: float | None
) -> tuple[float, tuple[str, ...]]:
    """The rows or money that this batch may use, and notes on how that came about."""
    if (batch is None) == (spend is None):
        raise AcsError("Give either --batch, a number of rows, or --spend, a sum of money.")
    by_money = spend is not None
    asked = positive("The spend", spend) if by_money else whole("The batch", batch, 1)
    left = lab.left(history.counts(), by_money)
    if not left:
        used = history.counts() @ lab.costs(by_money)
        raise AcsError(
            f"The budget of {lab.budget:g} is spent: the rows held come to {used:g}. "
            "Raise --budget to plan more."
        )
    notes = []
    if left < asked:
        notes.append(
            f"The batch is cut from {asked:g} to {left:g}, which is all the budget allows."
        )
    if lab.prices is not None and not by_money:
        notes.append("Costs steer a plan only with --spend. With --batch they are just added up.")
    lab.check(min(asked, left), by_money)
    return min(asked, left), tuple(notes)


def _unspent(lab: Constraints, counts: Ints, amount: float) -> tuple[str, ...]:
    """A note where the money that is left is more than small change."""
    costs = lab.costs(by_money=True)
    left = round(amount - float(counts @ costs), 9)
    if left < lab.multiple * costs[lab.most > 0].min():
        return ()
    if (counts == lab.most).all():
        return (f"{left:,.10g} is left unspent: every class is at its maximum.",)
    return (f"{left:,.10g} is left unspent: it buys no more of the classes that the method wants.",)


def _undivided(history: History) -> tuple[str, ...]:
    """A note on classes that have rows enough, and that the user's folds or groups keep whole."""
    data = history.data
    if data.folds is None and data.groups is None:
        return ()
    spread = np.bincount(
        np.unique([history.truth, history.folds], axis=1)[0], minlength=len(history.classes)
    )
    kept = [history.classes[c] for c in np.flatnonzero((spread == 1) & (history.counts() > 1))]
    unit = "group" if data.folds is None else "fold"
    note = f"Not assessed, as all of a class's rows are in one {unit}: {listed(kept)}."
    return (note,) if kept else ()


def _lines(
    history: History, decision: BatchDecision, priors: Floats | None
) -> tuple[ClassPlan, ...]:
    matrix, recalls, held = history.confusion(), history.recalls(), history.counts()
    mistakes = matrix - np.diag(matrix.diagonal())
    calls = np.zeros_like(matrix)  # the share of deployment's rows, by true class and by call
    known, reasons = ~np.isnan(recalls), decision.reasons()
    if priors is not None:
        calls[known] = matrix[known] * (priors[known] / matrix[known].sum(axis=1))[:, None]
    return tuple(
        ClassPlan(
            label=label,
            held=int(held[c]),
            recall=wilson(recalls[c], history.trials[c]) if known[c] else None,
            taken_for=history.classes[mistakes[c].argmax()] if mistakes[c].any() else None,
            share=float(decision.shares[c]),
            count=int(decision.counts[c]),
            why=reasons[c],
            prior=None if priors is None else float(priors[c]),
            precision=float(calls[c, c] / calls[:, c].sum())
            if known[c] and calls[:, c].any()
            else None,
        )
        for c, label in enumerate(history.classes)
    )
