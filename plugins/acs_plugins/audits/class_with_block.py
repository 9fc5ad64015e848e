"""Classes that were measured in blocks of their own, so that a block's drift passes for a class."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc

import acs_core as acs
from acs_plugins.audits import _shared as shared

_TOLD = 0.7  # of the errors of guessing that knowing the block mends


def check(request: acs.AuditRequest) -> Iterator[acs.Finding]:
    data = request.data
    given, unit = (data.rounds, "round") if data.blocks is None else (data.blocks, "block")
    if given is None:
        return
    blocks = shared.numbered(given)
    together = shared.crossed(blocks, request.truth)
    met, sizes = together > 0, together.sum(axis=0)
    if len(together) < 2 or np.count_nonzero(sizes) < 2 or len(together) > len(data) / 2:
        return
    alone = (sizes > 0) & ~met[met.sum(axis=1) > 1].any(axis=0)
    lead = f"Class and {'time' if unit == 'round' else unit} coincide"
    if alone.any():
        labels = shared.quoted(data.classes[c] for c in np.flatnonzero(alone))
        message = f"{lead}: no {unit} has {labels} together with another class"
    elif _is_told(together[:, sizes > 0]):
        share = together.max(axis=1).sum() / len(data)
        message = f"{lead}: the {unit} alone gives the class of {share:.0%} of the rows"
    else:
        return
    # A class that lies in one block cannot be learned with that block held out.
    can_measure = bool((met.sum(axis=0)[sizes > 0] > 1).all())
    yield acs.Finding(
        f"{message}, so drift between {unit}s would pass for a difference between classes.",
        rows=np.flatnonzero(alone[request.truth]),
        remedy=acs.Remedy(
            advice=f"Run several classes in each {unit}.", together=blocks if can_measure else None
        ),
        may_inflate=can_measure,
    )


def _is_told(together: shared.Ints) -> bool:
    """Whether the block tells the class, beyond chance (Goodman and Kruskal's lambda)."""
    total, commonest = together.sum(), together.sum(axis=0).max()
    expected = np.outer(together.sum(axis=1), together.sum(axis=0)) / total
    freedom = (together.shape[0] - 1) * (together.shape[1] - 1)
    is_clear = chdtrc(freedom, ((together - expected) ** 2 / expected).sum()) < 0.001
    return bool(is_clear and together.max(axis=1).sum() - commonest >= _TOLD * (total - commonest))


@acs.hookimpl
def acs_audits() -> list[acs.AuditSpec]:
    summary = "Classes that were measured in blocks or rounds of their own"
    spec = acs.AuditSpec("class-with-block", summary, check, cheap=True, order=60, takes="any")
    return [spec]
