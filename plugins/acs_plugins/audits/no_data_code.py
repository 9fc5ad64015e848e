"""A value that stands for "no reading", such as −9999, read as a number.

It is a column's least or greatest value, lies far from all the others, and either is a well-known
code or comes again exactly, which a reading so far out would not.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

import acs_core as acs
from acs_plugins.audits._shared import Floats, Ints, Mask, number, numeric, quoted

_NINES = [10.0**digits - less for digits in range(2, 11) for less in (1, 0.1, 0.01)]
_LIMITS = [2.0**bits - less for bits in (15, 16, 23, 24, 31, 32, 63, 64) for less in (0, 1)]
_CODES = [999.25, *_NINES, *_LIMITS]
_MAYBE = (0, -1, -9, 99, 255, 1023, 4095)  # also honest readings
_MOST_CODES = 3  # at one end of a column, one behind the other


def check(request: acs.AuditRequest) -> Iterator[acs.Finding]:
    columns, found = numeric(request), defaultdict(list)
    for side in (1, -1):
        values, left = request.values[:, columns] * side / 4, columns  # room for the differences
        for _ in range(_MOST_CODES):
            top, bottom = np.fmax.reduce(values), np.fmin.reduce(values)
            values = np.where(values < top, values, np.nan)
            second, hits = np.fmax.reduce(values), []
            for j in np.flatnonzero((top - second > (second - bottom) / 2) & (second > bottom)):
                code = float(top[j] * 4 * side) + 0.0
                gap = (top[j] - second[j]) / (second[j] - bottom[j])
                rows = request.values[:, left[j]] == code
                if _may_be_code(code, gap, values[:, j] * 4 * side, rows, request.truth):
                    found[code].append(left[j])
                    hits.append(j)
            values, left = values[:, hits], left[hits]
    for code, held in found.items():
        cells = np.zeros(request.values.shape, bool)
        cells[:, held] = request.values[:, held] == code
        if cells.sum() < 2 and not _is_known(code):
            continue
        names = [request.data.columns[j] for j in held]
        rows = np.flatnonzero(cells.any(axis=1))
        yield acs.Finding(
            f"{number(code)} looks like a code for a missing value, and was read as a number. "
            f"It lies far from the other values of {quoted(names)}, in {request.name_rows(rows)}.",
            columns=names,
            rows=rows,
            remedy=acs.Remedy(
                flags=["--missing", number(code)], values=np.where(cells, np.nan, request.values)
            ),
            sets_aside=True,
        )


def _is_known(code: float) -> bool:
    return (abs(code) in _CODES and not 0 < code < 100) or abs(code) > 1e29


def _may_be_code(code: float, gap: float, rest: Floats, rows: Mask, truth: Ints) -> bool:
    """``gap`` parts the code from the ``rest``, in their spans. ``rows`` are those that hold it."""
    rest = rest[~np.isnan(rest)]
    if _is_known(code):
        # In a column of mostly zeros, such as incomes, a long tail up to a ceiling is usual.
        return gap > 100 or code < 0 or (gap > 1 and np.mean(rest == 0) <= 0.5)
    # Where most of a class reads 0, say, that is its reading.
    shares = np.bincount(truth, rows) / np.maximum(np.bincount(truth), 1)
    least = 1 if code in (-1, -9) and rest.min() > 0 else 3 if code in _MAYBE else 10
    return gap > least and len(np.unique(rest)) >= 5 and shares.max() < 0.5


@acs.hookimpl
def acs_audits() -> list[acs.AuditSpec]:
    summary = "A code for a missing value that was read as a number"
    return [acs.AuditSpec("no-data-code", summary, check, cheap=True, order=10)]
