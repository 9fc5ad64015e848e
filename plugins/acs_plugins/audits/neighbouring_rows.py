"""Rows that are more like the next row of their class than like its other rows.

That shows specimens or sessions that are too loose to be seen as clusters. Where the likeness
breaks off after every k rows, those are replicates. Otherwise the table may only have been sorted,
so it gets a note, with the effect of holding out whole stretches.
"""

from collections.abc import Iterator

import numpy as np

import acs_core as acs
from acs_plugins.audits import _shared as shared
from acs_plugins.audits._shared import Floats, Ints

_NEARER = 0.8  # the most that a step to the next row may be, beside a step to any classmate
_MOST_REPLICATES = 20
_Z = 3.5  # for the best of that many periods: one table in 200 by chance
_MOST_TOGETHER = 0.4  # of a set's pairs that share a block, where the blocks do not explain it
_STRETCHES = 5  # of each class


def check(request: acs.AuditRequest) -> Iterator[acs.Finding]:
    data, columns = request.data, shared.numeric(request)
    if data.groups is not None or data.folds is not None or len(data) < 20 or len(columns) < 2:
        return
    cells, points = shared.class_and_block(request), shared.standardised(request.values[:, columns])
    found = _within(cells, points, request)
    if not found and len(np.unique(cells)) > len(np.unique(request.truth)):
        # Blocks that cut across the sets hide them. Sets that are the blocks are known already.
        found = _within(request.truth, points, request)
        if found and not (found.may_inflate and _cross(np.asarray(found.remedy.together), cells)):
            return
    if found:
        yield found


def _cross(sets: Ints, cells: Ints) -> bool:
    """Whether two rows of a set are mostly in different cells."""
    together, sizes = (
        np.unique(k, axis=0, return_counts=True)[1] for k in (np.c_[sets, cells], sets)
    )
    return bool(together @ (together - 1) < _MOST_TOGETHER * sizes @ (sizes - 1))


def _within(cells: Ints, points: Floats, request: acs.AuditRequest) -> acs.Finding | None:
    """The finding, from the order of the rows within each cell."""
    order = np.argsort(cells, kind="stable")
    classes, points = cells[order], points[order]
    places = np.arange(len(order)) - np.searchsorted(classes, classes)
    inside = places[1:] > 0
    shuffled = np.lexsort((request.rng().random(len(order)), classes))
    steps, usual = (
        np.linalg.norm(np.diff(rows, axis=0), axis=1)[inside] for rows in (points, points[shuffled])
    )
    if len(steps) < 16 or not np.median(steps) < _NEARER * np.median(usual):
        return None
    if period := _period(steps, places[1:][inside]):
        parts = places // period
        message = f"The rows of each class come in sets of {period} that are alike"
    elif request.thorough and shared.tail(int((steps < usual).sum()), len(steps), 0.5) < 1e-4:
        parts = places * _STRETCHES // np.bincount(classes)[classes]
        message = (
            "Rows are more like their neighbours in the table than like their other classmates"
        )
    else:
        return None
    return acs.Finding(
        f"{message}, as readings of one specimen or of one session would be.",
        remedy=acs.Remedy(
            advice="If they are, add a column that says so, and give it with --group or --block.",
            together=(classes * len(order) + parts)[np.argsort(order)],
        ),
        may_inflate=bool(period),
    )


def _period(steps: Floats, places: Ints) -> int | None:
    """The k for which every k-th step is clearly the longest, by a rank-sum test."""
    ranks, scores = shared.numbered(steps).astype(float), {}
    for k in range(2, _MOST_REPLICATES + 1):
        between = places % k == 0
        if 4 <= between.sum() < len(steps) and ranks.std():
            spread = ranks.std() * np.sqrt(between.sum() * (1 - between.mean()))
            is_longer = np.quantile(steps[~between], 0.6) < np.quantile(steps[between], 0.2)
            is_longer &= np.median(steps[~between]) < _NEARER * np.median(steps[between])
            scores[k] = (ranks[between] - ranks.mean()).sum() / spread * is_longer
    return max((k for k in scores if scores[k] > _Z), key=scores.__getitem__, default=None)


@acs.hookimpl
def acs_audits() -> list[acs.AuditSpec]:
    summary = "Rows that are more like their neighbours in the table than like other classmates"
    return [acs.AuditSpec("neighbouring-rows", summary, check, cheap=True, order=72)]
