"""A cell or a row that lies far beyond all the others, as after a slip of the decimal point.

Wild values are few, and a wide gap parts them from the rest. A long tail has no such gap.
"""

from collections.abc import Iterator

import numpy as np

import acs_core as acs
from acs_plugins.audits._shared import FEWEST_ROWS, Floats, Ints, Mask, numeric, quoted

_SPANS = 8  # from the median, in spans of the middle 80% of the column
_GAP = 5  # times as far from the median as the farthest tame value
_TAIL = 5
_USUAL = 0.1  # with wild cells in more of the rows than this, they are the table's nature


def check(request: acs.AuditRequest) -> Iterator[acs.Finding]:
    columns = numeric(request)
    values = request.values[:, columns] / 4  # room for the differences
    ordered, known = np.sort(values, axis=0), (~np.isnan(values)).sum(axis=0)
    few = np.maximum(known // 10, 1)
    low, middle, high = (
        ordered[np.clip(place, 0, len(values) - 1), np.arange(len(columns))]
        for place in (few, known // 2, known - 1 - few)
    )
    with np.errstate(over="ignore"):
        far = np.abs(values - middle) / np.where(high > low, high - low, np.inf)
    if not request.thorough:  # a long tail reaches farther
        has_tail = (low >= 0) & (high - middle > 1.3 * (middle - low)) & (low < high / 3)
        far = np.where(has_tail, far / _TAIL, far)
    wild = np.zeros(request.values.shape, bool)
    for j in np.flatnonzero((far > _SPANS).any(axis=0) & (known >= FEWEST_ROWS)):
        wild[:, columns[j]] = _beyond_a_gap(np.nan_to_num(far[:, j]), few[j], request.truth)
    hit = wild.any(axis=1)
    if not hit.any() or (hit.sum() > max(3, _USUAL * len(wild)) and not request.thorough):
        return
    far = np.where(wild[:, columns], far, 0)
    rows = np.argsort(-far.max(axis=1), kind="stable")[: hit.sum()]
    row, j = rows[0], far[rows[0]].argmax()
    where = request.name_rows([row])
    message = (
        f"{request.data.columns[columns[j]]!r} is {values[row, j] * 4:.10g} in {where}, "
        f"while most of its values lie from {low[j] * 4:.4g} to {high[j] * 4:.4g}."
    )
    if others := [request.data.columns[k] for k in np.flatnonzero(wild[row]) if k != columns[j]]:
        message += f" That row is also far out in {quoted(others)}."
    if len(rows) > 1:
        message += f" There are more wild cells in {request.name_rows(rows[1:])}."
    yield acs.Finding(
        message,
        columns=[request.data.columns[k] for k in np.flatnonzero(wild.any(axis=0))],
        rows=rows,
        remedy=acs.Remedy(
            advice="Compare with the instrument's record. Correct a wrong cell, or empty it.",
            values=np.where(wild, np.nan, request.values),
        ),
        sets_aside=True,
    )


def _beyond_a_gap(far: Floats, most: int, truth: Ints) -> Mask:
    farthest = np.sort(far)[::-1][: most + 1]
    gaps = np.flatnonzero((farthest[:-1] / _GAP > farthest[1:]) & (farthest[:-1] > _SPANS))
    wild: Mask = far >= (farthest[gaps[-1]] if len(gaps) else np.inf)
    held = np.bincount(truth, wild)
    is_usual = (held > 1) & (held >= np.bincount(truth) / 2)  # for a rare class
    return wild & ~is_usual[truth]


@acs.hookimpl
def acs_audits() -> list[acs.AuditSpec]:
    summary = "A cell or a row far beyond all the others"
    return [acs.AuditSpec("wild-cell", summary, check, cheap=True, order=15)]
