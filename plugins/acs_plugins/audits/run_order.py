"""Classes that were run one after another, while a reading drifted.

A table sorted by class is no fault by itself. The evidence is a feature that follows the order of
the rows within the classes, and goes on in the same way from one class to the next. The effect is
measured with that trend, as seen within the classes, taken out.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri

import acs_core as acs
from acs_plugins.audits import _shared as shared
from acs_plugins.audits._shared import Floats, Ints

_FALSE_ALARMS = 0.01  # of clean tables that are sorted by class
_LIKELY = 1.0  # a z that will do for a column, once another is known to drift
_FOLLOWS = 0.7  # a rank correlation with the order at which a feature mostly tells the time


def check(request: acs.AuditRequest) -> Iterator[acs.Finding]:
    data, columns = request.data, shared.numeric(request)
    if len(data) < shared.FEWEST_ROWS:
        return
    order = _order(request)
    if order is None:
        return
    rows = order
    if data.groups is not None:  # a specimen's other readings are no independent evidence
        rows = order[np.sort(np.unique(data.groups[order], return_index=True)[1])]
    given = data.rounds if data.blocks is None else data.blocks
    rounds = np.zeros(len(data), int) if given is None else shared.numbered(given)
    spans = [np.ones(len(data), bool)]
    spans += [rounds == each for each in range(rounds.max() + 1)] if rounds.any() else []
    limit = -ndtri(_FALSE_ALARMS / 2 / max(1, len(columns) * len(spans)))
    steady, affected = None, np.zeros(len(data), bool)
    drifting: dict[str, None] = {}
    for span in spans:
        some = rows[span[rows]]
        if not len(columns) or not _come_in_runs(request.truth[some]):
            continue
        evidence = _following(request.values[some][:, columns], request.truth[some])
        for j in columns[np.argsort(-evidence, kind="stable")[: (evidence > limit).sum()]]:
            drifting[data.columns[j]] = None
        if (evidence > limit).any():  # then other columns drift too, if less clearly
            steady, inside = request.values.copy() if steady is None else steady, order[span[order]]
            for j in columns[evidence > _LIKELY]:
                steady[inside, j] -= _trend(steady[inside, j], request.truth[inside])
            affected |= span
    if drifting:
        # Taking a trend out of one round in many would only set that round apart.
        is_general = bool(affected.mean() >= 0.5)
        verb = "follow" if len(drifting) > 1 else "follows"
        yield acs.Finding(
            f"Class and time coincide: the classes come one after another, and "
            f"{shared.quoted(drifting)} {verb} the order of the runs. The accuracy may come from "
            "drift, not from the classes.",
            columns=list(drifting),
            remedy=acs.Remedy(
                advice="Run experiments in a shuffled order. If a column is only a counter or a "
                "clock, leave it out.",
                flags=shared.ignoring(drifting) if len(drifting) <= 3 else [],
                values=steady if is_general else None,
            ),
            may_inflate=is_general,
        )


def _order(request: acs.AuditRequest) -> Ints | None:
    """The rows in the order of the runs: the table's, or that of a counter that was set aside.
    None where the table, or each class in it, is sorted by a reading."""
    aside, order = np.flatnonzero(~request.measured), np.arange(len(request.data))
    for j in aside[shared.distinct(request.values[:, aside]) == len(order)]:
        cells = request.data.features[:, j] if request.is_text[j] else request.values[:, j]
        if not _come_in_runs(request.truth[order]):
            order = np.argsort(cells)
    steps = np.diff(request.values[order][:, shared.numeric(request)] / 2, axis=0)
    steps = steps[np.diff(request.truth[order]) == 0]
    is_sorted = (steps >= 0).all(axis=0) | (steps <= 0).all(axis=0)
    is_sorted &= (steps != 0).sum(axis=0) > len(steps) / 2
    return None if is_sorted.any() else order


def _come_in_runs(classes: Ints) -> bool:
    """Whether the class changes far less often than in a shuffled order, and has its own time."""
    if len(classes) < shared.FEWEST_ROWS:
        return False
    shuffled = (len(classes) - 1) * (1 - shared.chance_of_a_match(classes))
    changes = np.count_nonzero(np.diff(classes))
    in_its_time = shared.between_classes(np.arange(len(classes), dtype=float)[:, None], classes)
    return bool(0 < changes < shuffled / 2 and in_its_time[0] > 0.4)


def _ranks(values: Floats) -> Floats:
    """Each column's ranks, less their mean. A gap gets 0, and ties are in a random order."""
    rows, known = np.random.default_rng(0).permutation(len(values)), ~np.isnan(values)
    ranks = np.empty(values.shape)
    places = np.arange(len(values))[:, None]
    np.put_along_axis(ranks, rows[np.argsort(values[rows], axis=0)], places, axis=0)
    return np.where(known, ranks - (known.sum(axis=0) - 1) / 2, 0)


def _following(values: Floats, classes: Ints) -> Floats:
    """For each column, the z of its rank correlation with the order within classes; or 0 if it
    does not follow the order in the same direction across them."""
    order = np.arange(len(values)) - (len(values) - 1) / 2
    across = order @ _ranks(values) / (order @ order)
    follows = np.abs(across) > (_FOLLOWS / 2 if np.abs(across).max() > _FOLLOWS else 1)
    total, variance = np.zeros((2, follows.sum()))
    for each in np.unique(classes) if follows.any() else ():
        ranks = _ranks(values[classes == each][:, follows])
        total += (np.arange(len(ranks)) - (len(ranks) - 1) / 2) @ ranks / len(ranks) ** 2
        variance += (ranks**2).sum(axis=0) * (len(ranks) + 1) / 12 / len(ranks) ** 3
    evidence = np.zeros(values.shape[1])
    evidence[follows] = total * np.sign(across[follows]) / np.sqrt(np.where(variance, variance, 1))
    return evidence


def _trend(values: Floats, classes: Ints) -> Floats:
    """A straight line along the rows, with the slope that the values have within the classes.
    If that agrees with the slope across them, the latter is the better estimate."""
    known, place = ~np.isnan(values), np.arange(len(values)) - (len(values) - 1) / 2
    values, classes = values[known], shared.numbered(classes[known])
    within, rest = (
        each - (np.bincount(classes, each) / np.bincount(classes))[classes]
        for each in (place[known], values)
    )
    slope, overall = within @ rest / (within @ within), np.polyfit(place[known], values, 1)[0]
    error = np.std(rest - slope * within) / np.sqrt(within @ within)
    line: Floats = place * (overall if abs(overall - slope) < 2.5 * error else slope)
    return line


@acs.hookimpl
def acs_audits() -> list[acs.AuditSpec]:
    summary = "Classes that were run one after another, while a reading drifted"
    return [acs.AuditSpec("run-order", summary, check, cheap=True, order=62)]
