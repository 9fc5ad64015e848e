"""A day, a batch or an operator among the features: a circumstance that will be another in use."""

import re
from collections.abc import Iterator

import numpy as np

import acs_core as acs
from acs_plugins.audits import _shared as shared
from acs_plugins.audits._names import is_block

_PACKED_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])\.0")  # 20240131


def check(request: acs.AuditRequest) -> Iterator[acs.Finding]:
    data, columns = request.data, np.flatnonzero(request.measured)
    values = request.values[:, columns]
    kinds = shared.distinct(values)
    is_coarse = (kinds > 1) & (kinds <= len(data) / 2) & shared.are_whole(values)
    is_named = np.array([is_block(data.columns[j]) for j in columns], bool)
    rises = (np.diff(values / 2, axis=0) >= 0).all(axis=0)
    may_be = is_named | rises | request.is_text[columns] | (np.fmin.reduce(values) > 1980)
    for j in columns[is_coarse & may_be]:
        name, known = data.columns[j], ~np.isnan(request.values[:, j])
        pattern = shared.DATE if request.is_text[j] else _PACKED_DATE
        cells = (data.features if request.is_text[j] else request.values)[known, j]
        if all(pattern.fullmatch(str(cell)) for cell in cells):
            what = "holds dates"
        elif is_block(name):
            what = "looks like a block, such as a day or a device"
        elif not request.is_text[j] and 1980 < cells.min() < cells.max() < 2060:
            what = "holds years"
        elif _marks_stretches(request.values[:, j], request.is_text[j], request.truth):
            what = "marks stretches of the table, as a day or a batch would"
        else:
            continue
        leaks = shared.follows_class(request.values[:, j], request.truth)
        yield acs.Finding(
            f"{name!r} {what}, but is used as a feature."
            + " The classes follow it, so it gives them away." * leaks,
            columns=[name],
            remedy=acs.Remedy(
                flags=["--block" if data.blocks is None else "--ignore", name], ignore=[name]
            ),
            may_inflate=leaks,
            sets_aside=True,
        )


def _marks_stretches(values: shared.Floats, is_text: bool, truth: shared.Ints) -> bool:
    """Whether it goes a, a, b, b, c, c or 1, 1, 2, 2, 3, 3, and most stretches mix the classes."""
    steps, keys = np.diff(values), shared.numbered(values)
    if not 2 <= np.count_nonzero(steps) == keys.max():
        return False
    is_mixed = np.count_nonzero(shared.crossed(keys, truth), axis=1) > 1
    counts = is_text or (values[0] == 1 and np.isin(steps, (0, 1, 2)).all())
    return bool(counts and is_mixed.mean() > 0.6)


@acs.hookimpl
def acs_audits() -> list[acs.AuditSpec]:
    summary = "A day, a batch or an operator among the features"
    return [acs.AuditSpec("block-column", summary, check, cheap=True, order=24)]
