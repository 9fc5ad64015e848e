"""A long table: one column names the specimen, a second says what was measured, and each row holds
one reading. Every specimen then has the same values of the second column, once each."""

from collections.abc import Iterator

import numpy as np

import acs_core as acs
from acs_plugins.audits import _shared as shared
from acs_plugins.audits._shared import Ints

_MOST_COLUMNS = 6
_FULL = 0.8  # of the pairs of specimen and key have a row


def check(request: acs.AuditRequest) -> Iterator[acs.Finding]:
    data, columns = request.data, np.flatnonzero(request.measured)
    kinds = shared.distinct(request.values[:, columns])
    columns, kinds = columns[kinds > 1], kinds[kinds > 1]
    if not 3 <= len(columns) <= _MOST_COLUMNS:
        return
    # Two numbers for each specimen are replicates, more likely than two kinds of reading.
    may_be_key = (kinds <= len(data) / 2) & ((kinds > 2) | request.is_text[columns])
    keys = {j: shared.numbered(request.values[:, j]) for j in columns[may_be_key].tolist()}
    pairs = [(a, b) for a in keys for b in keys if _is_grid(keys[a], keys[b], request.truth)]
    if not pairs:
        return
    readings = [
        j
        for j in columns[~request.is_text[columns]]
        if not any(shared.is_given_by(request.values[:, j], keys[each]) for each in pairs[0])
    ]
    if len(readings) != 1:  # with several readings, a row may be a whole replicate
        return
    specimen, key, value = (data.columns[j] for j in (*pairs[0], readings[0]))
    yield acs.Finding(
        f"The table is long: {specimen!r} repeats, with one row for each {key!r}. "
        "A classifier needs all the readings of a specimen in one row.",
        columns=[specimen, key],
        remedy=acs.Remedy(
            flags=["--pivot", f"{specimen},{key},{value}"],
            ignore=[specimen],
            together=keys[pairs[0][0]],
        ),
        may_inflate=True,
        sets_aside=True,
    )


def _is_grid(specimens: Ints, keys: Ints, truth: Ints) -> bool:
    size = (specimens.max() + 1) * (keys.max() + 1)
    if not _FULL * size <= len(keys) <= size or shared.crossed(specimens, keys).max() > 1:
        return False
    together = shared.crossed(specimens, truth)
    return bool(len(together) > together.shape[1] and together.max(axis=1).sum() == len(truth))


@acs.hookimpl
def acs_audits() -> list[acs.AuditSpec]:
    summary = "A table with a row for each reading, not for each specimen"
    return [acs.AuditSpec("long-table", summary, check, cheap=True, order=20)]
