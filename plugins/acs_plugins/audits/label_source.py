"""A column that the label was made from, or that was made from the label.

Where a label is a cut on a column, the classes meet at the cut, and rows are as dense there as
beside it. Classes that an honest measurement separates have a valley between them.
"""

import re
from collections.abc import Iterator

import numpy as np

import acs_core as acs
from acs_plugins.audits import _cuts
from acs_plugins.audits import _shared as shared
from acs_plugins.audits._names import is_named

_ADVICE = "If it will not be known for new rows, leave it out."
_FEW = 3  # where more columns than this separate the classes, the problem is just easy
_KEPT = 0.95  # of each class's rows must agree: labels can be wrong


def check(request: acs.AuditRequest) -> Iterator[acs.Finding]:
    columns, names = np.flatnonzero(request.measured), request.data.columns
    if len(columns) < 2 or not _cuts.is_enough(request.truth, len(columns)):
        return
    kinds = shared.distinct(request.values[:, columns])
    is_coarse = kinds <= min(4 * len(np.unique(request.truth)), len(request.data) / 4)
    coarse = columns[is_coarse & (kinds > 1)]
    follows = shared.between_classes(request.values[:, coarse], request.truth) > 0.5
    if told := [
        names[j] for j in coarse[follows | request.is_text[coarse]] if _restates(request, j)
    ]:
        verb = "follow" if told[1:] else "follows"
        message = f"{shared.quoted(told)} {verb} from the label, or the label from"
        yield _finding(f"{message} {'them' if told[1:] else 'it'}.", told)
    fine = columns[~is_coarse & ~request.is_text[columns]]
    extra = _cuts.extra_changes(request.values[:, fine], request.truth)
    apart = fine[_cuts.separates(request.values[:, fine], request.truth, extra)]
    if not len(apart):
        yield from _two_sided(request, fine[extra == 1])
    if len(apart) > max(1, min(len(fine) / 2, max(_FEW, len(fine) / 10))):
        return
    cuts = {j: _cuts.tight_cuts(request.values[:, j], request.truth) for j in apart}
    cut = [j for j in apart if cuts[j]]
    if cut and len(cut) == len(apart):
        message = _cut_in_words(names[cut[0]], cuts[cut[0]])
        if others := [names[j] for j in cut[1:]]:
            message += f" The same holds for {shared.quoted(others)}."
        elif shared.is_flat(request.values[:, cut[0]], 1.6):
            message += " Or it is a time or a run number, and the classes were run in turn."
        yield _finding(message, [names[j] for j in cut])
    elif alone := [
        names[j]
        for j in apart
        if request.thorough or is_named(names[j], re.escape(request.data.label.casefold()))
    ]:
        each = "Each of " * (len(alone) > 1)
        yield _finding(
            f"{each}{shared.quoted(alone)} tells all the classes apart by itself.", alone
        )


def _two_sided(request: acs.AuditRequest, columns: shared.Ints) -> Iterator[acs.Finding]:
    """A class that lies on both sides of another, as "out of range" does."""
    for j in columns[:_FEW]:
        values = request.values[:, j]
        rows = np.argsort(values)[: (~np.isnan(values)).sum()]
        stretches = np.r_[0, np.cumsum(np.diff(request.truth[rows]) != 0)]
        is_whole = len(rows) == len(values) and np.bincount(stretches).min() >= 4
        if is_whole and (cuts := _cuts.tight_cuts(values[rows], stretches)):
            name = request.data.columns[j]
            yield _finding(_cut_in_words(name, cuts), [name])


def _cut_in_words(name: str, cuts: list[float]) -> str:
    at = ", ".join(f"{each:.4g}" for each in cuts[:5])
    return f"The label looks like a cut on {name!r}, at about {at}."


def _finding(message: str, names: list[str]) -> acs.Finding:
    advice = (
        _ADVICE.replace(" it ", " they ", 1).replace(" it ", " them ") if names[1:] else _ADVICE
    )
    remedy = acs.Remedy(advice=advice, flags=shared.ignoring(names), ignore=names)
    return acs.Finding(message, columns=names, remedy=remedy)


def _restates(request: acs.AuditRequest, column: int) -> bool:
    """Whether a column of few values is the label in other words, in finer ones or in coarser."""
    together = shared.crossed(shared.numbered(request.values[:, column]), request.truth)
    together = together[:, together.any(axis=0)]
    sizes = together.sum(axis=0)
    recalled = np.bincount(together.argmax(axis=1), together.max(axis=1), len(sizes))
    if (recalled >= _KEPT * sizes).all() and np.median(together.sum(axis=1)) >= 4:
        return request.is_text[column] or len(together) <= len(sizes) or request.thorough
    usual = np.bincount(together.argmax(axis=0), sizes)
    is_coarser = (together.max(axis=0) >= _KEPT * sizes).all() and len(usual[usual >= 5]) > 1
    # Feathers mark birds honestly, so a yes or no is named only in a full audit.
    is_many = len(usual[usual > 0]) > 2
    return bool(is_coarser and (is_many or request.is_text[column] or request.thorough))


@acs.hookimpl
def acs_audits() -> list[acs.AuditSpec]:
    summary = "A column that the label was made from, or the other way round"
    return [acs.AuditSpec("label-source", summary, check, cheap=True, order=45)]
