"""Rows that a classifier trained without them firmly gives to another class."""

from collections.abc import Iterator

import acs_core as acs


def check(request: acs.AuditRequest) -> Iterator[acs.Finding]:
    if suspects := request.suspects():
        rows = [each.row for each in suspects]
        yield acs.Finding(
            f"The label may be wrong in {request.name_rows(rows)}.",
            rows=rows,
            remedy=acs.Remedy(
                advice="Look them up in your notes, or measure them again. Change a label only "
                "on such evidence: a row may just be hard.",
                drop=rows,
            ),
        )


@acs.hookimpl
def acs_audits() -> list[acs.AuditSpec]:
    summary = "Rows that look like another class"
    return [acs.AuditSpec("suspect-label", summary, check, order=90, takes="any")]
