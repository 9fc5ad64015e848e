"""A column of text that differs in nearly every row: a name, an ID or a time of day."""

from collections.abc import Iterator

import numpy as np

import acs_core as acs
from acs_plugins.audits import _shared as shared


def check(request: acs.AuditRequest) -> Iterator[acs.Finding]:
    for j, cells in shared.text_columns(request):
        name, filled = request.data.columns[j], [cell for cell in cells if cell]
        if len(filled) < shared.FEWEST_ROWS or len(set(filled)) <= 0.9 * len(filled):
            continue
        is_id = request.data.ids is None and len(np.unique(filled)) == len(cells)
        yield acs.Finding(
            f"{name!r} looks like an ID or a time, not a measurement: "
            "nearly every row has another text.",
            columns=[name],
            remedy=acs.Remedy(flags=["--id" if is_id else "--ignore", name], ignore=[name]),
            sets_aside=True,
        )


@acs.hookimpl
def acs_audits() -> list[acs.AuditSpec]:
    summary = "A column of text that differs in every row"
    return [acs.AuditSpec("row-name", summary, check, cheap=True, order=35)]
