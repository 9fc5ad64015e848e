"""A sensor that gave the same reading for many rows on end, and varies elsewhere."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import acs_core as acs
from acs_plugins.audits import _shared as shared

_SHORTEST = 6  # rows
_CHANCE = 1e-4


def check(request: acs.AuditRequest) -> Iterator[acs.Finding]:
    columns, data = shared.numeric(request), request.data
    same = np.diff(request.values[:, columns] / 2, axis=0) == 0
    if len(same) < 2 * _SHORTEST:
        return
    is_copy = same.mean(axis=1) > 0.9 if len(columns) > 2 else np.zeros(len(same), bool)
    stuck: dict[int, range] = {}
    is_fine = shared.distinct(request.values[:, columns]) >= min(30, len(data) / 5)
    is_run = sliding_window_view(same & ~is_copy[:, None], _SHORTEST - 1, axis=0).all(axis=2)
    for j in np.flatnonzero(is_fine & is_run.any(axis=0)):
        edges = np.flatnonzero(np.diff(np.r_[False, same[:, j] & ~is_copy, False]))
        start, last = edges.reshape(-1, 2)[np.diff(edges)[::2].argmax()]
        values, length = request.values[:, columns[j]], last - start + 1
        # How often it repeats elsewhere, and among the classes of those rows.
        outside = np.delete(np.arange(len(data)), range(start, last + 1))
        mates = outside[np.isin(request.truth[outside], request.truth[start : last + 1])]
        usual = max(
            (same[:, j].sum() - length + 2) / (len(outside) + 1),
            ((values[mates] == values[start]).sum() + 0.5) / (len(mates) + 1),
        )
        if usual < 0.5 and usual ** (length - 1) * same.size < _CHANCE:
            stuck[columns[j]] = range(start, last + 1)
    if not stuck:
        return
    names, values = [data.columns[j] for j in stuck], request.values.copy()
    rng = request.rng()
    for column, rows in stuck.items():
        values[rows, column] = rng.choice(np.delete(values[:, column], rows), len(rows))
    first, rows = next(iter(stuck.items()))
    yield acs.Finding(
        f"{names[0]!r} is stuck at {shared.number(request.values[rows[0], first])} for "
        f"{len(rows):,} rows on end, from {request.name_rows(rows[:1])}."
        + (f" The same happens in {shared.quoted(names[1:])}." if names[1:] else ""),
        columns=names,
        rows=sorted({row for rows in stuck.values() for row in rows}),
        remedy=acs.Remedy(
            advice="Check the sensor. Measure those rows again, or leave the column out.",
            flags=shared.ignoring(names),
            values=values,
        ),
    )


@acs.hookimpl
def acs_audits() -> list[acs.AuditSpec]:
    summary = "A sensor that gave one reading for many rows on end"
    return [acs.AuditSpec("stuck-sensor", summary, check, cheap=True, order=48)]
