"""A column with one value, or with none."""

from collections.abc import Iterator

import numpy as np

import acs_core as acs
from acs_plugins.audits import _shared as shared


def check(request: acs.AuditRequest) -> Iterator[acs.Finding]:
    dead = request.measured & (shared.distinct(request.values) < 2)
    if dead.any() and len(request.data) >= shared.FEWEST_ROWS:
        names = [request.data.columns[j] for j in np.flatnonzero(dead)]
        yield acs.Finding(
            f"{shared.quoted(names)} never {'change' if names[1:] else 'changes'}.",
            columns=names,
            remedy=acs.Remedy(
                advice="If a sensor should respond, check it. Otherwise leave it out.",
                flags=shared.ignoring(names),
                ignore=names,
            ),
        )


@acs.hookimpl
def acs_audits() -> list[acs.AuditSpec]:
    return [acs.AuditSpec("dead-sensor", "A column that never changes", check, order=47)]
