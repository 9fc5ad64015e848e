"""Gaps that follow the class, so that a classifier can learn the gap in place of the reading.

The effect is measured with each gap filled by a random reading from its column.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import gammaln

import acs_core as acs
from acs_plugins.audits import _shared as shared

_CHANCE = 0.002  # of a false alarm, over all columns and classes
_DIFFERENCE = 0.25  # between the share of gaps in a class and in the other classes


def check(request: acs.AuditRequest) -> Iterator[acs.Finding]:
    gaps, truth = np.isnan(request.values), request.truth
    columns = np.flatnonzero(request.measured & gaps.any(axis=0) & ~gaps.all(axis=0))
    sizes = np.bincount(truth)[:, None]
    if not len(columns) or np.count_nonzero(sizes) < 2:
        return
    inside = np.eye(len(sizes))[truth].T @ gaps[:, columns]
    total, others = inside.sum(axis=0), len(truth) - sizes
    excess = inside / np.maximum(sizes, 1) - (total - inside) / others
    # The hypergeometric chance of just this count. So far out, it is most of its tail.
    chance = _ways(sizes, inside) + _ways(others, total - inside) - _ways(len(truth), total)
    chance = np.where(np.abs(excess) >= _DIFFERENCE, chance, 0).min(axis=0)
    found = np.argsort(chance, kind="stable")[: (chance < np.log(_CHANCE / inside.size)).sum()]
    if not len(found):
        return
    names, rng = [request.data.columns[j] for j in columns[found]], request.rng()
    filled = request.values.copy()
    for j in columns[found]:
        filled[gaps[:, j], j] = rng.choice(filled[~gaps[:, j], j], gaps[:, j].sum())
    most = int(excess[:, found[0]].argmax())
    there, elsewhere = inside[most, found[0]], total[found[0]] - inside[most, found[0]]
    label = str(request.data.classes[most])
    rest = f"in {elsewhere:,.0f} of the other {others[most, 0]:,}" if elsewhere else "in no other"
    yield acs.Finding(
        f"{names[0]!r} is missing in {there:,.0f} of the {sizes[most, 0]:,} rows of class "
        f"{label!r}, and {rest}{'' if elsewhere else ' class'}."
        + (f" The gaps in {shared.quoted(names[1:])} follow the class too." if names[1:] else ""),
        columns=names,
        rows=np.flatnonzero(gaps[:, columns[found]].any(axis=1)),
        remedy=acs.Remedy(
            advice="If a gap means 'below the limit of detection', fill in half that limit. "
            "If it means 'not measured', leave the column out.",
            flags=shared.ignoring(names),
            values=filled,
        ),
        may_inflate=True,
    )


def _ways(among: shared.Ints | int, chosen: shared.Floats) -> shared.Floats:
    ways: shared.Floats = gammaln(among + 1) - gammaln(chosen + 1) - gammaln(among - chosen + 1)
    return ways


@acs.hookimpl
def acs_audits() -> list[acs.AuditSpec]:
    summary = "Missing cells that follow the class"
    return [acs.AuditSpec("missing-by-class", summary, check, cheap=True, order=50)]
