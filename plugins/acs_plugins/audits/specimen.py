"""A column that names specimens, whole or by how its cells begin (309_1, 309_2).

Its values repeat, and each belongs to one class. So do those of a reading that separates the
classes well, so there must be one more sign that they are only names.
"""

import re
from collections.abc import Iterator

import numpy as np

import acs_core as acs
from acs_plugins.audits import _shared as shared
from acs_plugins.audits._shared import Floats, Ints

_NAMES = "id|specimen|sample|subject|patient|participant|animal|vial|record|recording|file|filename"
_SEPARATORS = "_-./#: "
_SLIPS = 0.12  # of the repeats may have another class: labels can be wrong


def check(request: acs.AuditRequest) -> Iterator[acs.Finding]:
    data = request.data
    found: dict[bytes, list[int]] = {}
    columns = np.flatnonzero(request.measured)
    known = (~np.isnan(request.values[:, columns])).sum(axis=0)
    kinds = shared.distinct(request.values[:, columns])
    repeats = (kinds > len(np.unique(request.truth))) & (kinds <= 0.8 * known)
    for j in columns[repeats & (known >= 0.8 * len(data)) & _often_pure(request, columns)].tolist():
        keys = _keys(request.values[:, j])
        if _has_one_class_each(keys, request.truth) and _is_a_name(request, j, keys):
            found.setdefault(np.unique(keys, return_index=True)[1][keys].tobytes(), []).append(j)
    for same in found.values():
        if len(same) > max(2, len(columns) / 2):
            continue  # whole rows are repeated, which is another check's finding
        same.sort(key=lambda j: (not request.is_text[j], bool(np.any(request.values[:, j] % 1))))
        names, keys = [data.columns[j] for j in same], _keys(request.values[:, same[0]])
        also = f" {shared.quoted(names[1:])} can tell them apart too." if names[1:] else ""
        flags = ["--group", names[0], *shared.ignoring(names[1:])]
        yield _finding(request, f"{names[0]!r} names", keys, names, flags, also)
    if data.groups is None:
        whole = {j for same in found.values() for j in same}
        for j, cells in shared.text_columns(request):
            if j not in whole:
                yield from _by_prefix(request, cells, data.columns[j])
        if data.ids is not None and not found:
            yield from _by_prefix(request, data.ids.astype(str).tolist(), None)


def _by_prefix(
    request: acs.AuditRequest, cells: list[str], name: str | None
) -> Iterator[acs.Finding]:
    if len(set(cells)) <= len(cells) / 2:
        return
    for pattern in _prefixes(cells):
        prefix = re.compile(pattern)
        starts = [match[1] if (match := prefix.match(cell)) else cell for cell in cells]
        keys = shared.numbered(starts)
        if _has_one_class_each(keys, request.truth):
            row = int(np.bincount(keys)[keys].argmax())
            flags = [*(["--group", name] if name else []), "--group-pattern", pattern]
            start = f"The start of {'the ID' if name is None else repr(name)}"
            subject = f"{start} ({starts[row]!r} in {cells[row]!r}) names"
            yield _finding(request, subject, keys, [name] if name else [], flags)
            return


def _prefixes(cells: list[str]) -> Iterator[str]:
    """Patterns for all but the last part, all but the last two, or all but a last letter."""
    for mark in _SEPARATORS:
        if sum(mark in cell for cell in cells) > len(cells) / 2:
            literal = "[.]" if mark == "." else mark
            yield from (f"(.+){literal}", f"(.+){literal}.+{literal}", f"(.+?){literal}")
    yield from ("(.*[0-9])[A-Za-z]+[0-9]*$", "(.*[0-9])[A-Za-z]+[0-9]*[.]")


def _finding(
    request: acs.AuditRequest,
    subject: str,
    keys: Ints,
    names: list[str],
    flags: list[str],
    also: str = "",
) -> acs.Finding:
    is_grouped = request.data.groups is not None
    return acs.Finding(
        f"{subject} specimens: {keys.max() + 1:,} of them in {len(keys):,} rows, each of one "
        f"class. A held-out row is recognised by its specimen's other rows.{also}",
        columns=names,
        remedy=acs.Remedy(
            flags=shared.ignoring(names) if is_grouped else flags,
            ignore=names,
            together=None if is_grouped else keys,
        ),
        may_inflate=True,
        sets_aside=True,
    )


def _keys(values: Floats) -> Ints:
    """A row with a gap is a specimen of its own."""
    keys, gaps = shared.numbered(values), np.isnan(values)
    keys[gaps] += np.arange(gaps.sum())
    return keys


def _often_pure(request: acs.AuditRequest, columns: Ints) -> shared.Mask:
    """A quick sieve for wide tables: whether equal cells mostly have the same class."""
    order = np.argsort(request.values[:, columns], axis=0)
    values, classes = np.take_along_axis(request.values[:, columns], order, 0), request.truth[order]
    equal = values[1:] == values[:-1]
    pure: shared.Mask = (equal & (classes[1:] == classes[:-1])).sum(0) > 0.7 * equal.sum(0)
    return pure


def _has_one_class_each(keys: Ints, truth: Ints) -> bool:
    together = shared.crossed(keys, truth)
    repeats, chance = len(keys) - len(together), shared.chance_of_a_match(truth)
    slips = len(keys) - int(together.max(axis=1).sum())
    return (
        len(together) > together.any(axis=0).sum()
        and repeats >= 0.2 * len(keys)
        and slips <= 2 * _SLIPS * (1 - chance) * repeats * min(1, len(together) / repeats + 0.5)
        and shared.tail(repeats - slips, repeats, chance) < 0.005
    )


def _is_a_name(request: acs.AuditRequest, column: int, keys: Ints) -> bool:
    together = shared.crossed(keys, request.truth)
    sizes, owners = together.sum(axis=1), together.argmax(axis=1)
    classes, values = len(np.unique(request.truth)), request.values[:, column]
    is_whole = not np.any(values[~np.isnan(values)] % 1)
    if is_whole and shared.is_named(request.data.columns[column], _NAMES):
        return True
    if len(sizes) < 2 * classes:
        return False
    is_most_of_a_class = sizes > 0.6 * together.sum(axis=0)[owners]
    if (
        not request.is_text[column]
        and sizes[is_most_of_a_class | (sizes < 2)].sum() > len(keys) / 4
    ):
        return False  # as with counts: many zeros, and large values that seldom repeat
    is_listed = np.count_nonzero(np.diff(keys)) < 1.1 * len(sizes)  # one after another
    if len(sizes) >= 6 and np.bincount(sizes)[2:].max() >= 0.8 * len(sizes):
        return True  # as many readings of each
    if request.is_text[column]:
        cells = map(str, request.data.features[:, column])
        has_digits = np.mean([bool(re.search(r"\d", cell)) for cell in cells]) > 0.8
        return bool(has_digits or is_listed or len(sizes) >= 4 * classes or np.median(sizes) <= 5)
    owners = owners[sizes > 1]
    by_chance = (len(owners) - 1) * (1 - shared.chance_of_a_match(owners))
    if np.count_nonzero(np.diff(owners)) > max(classes + 1, 0.6 * by_chance):
        # The next value has another class, as no reading would. A wide table has many tries.
        repeats, chance = len(keys) - len(sizes), shared.chance_of_a_match(request.truth)
        agree = repeats - (len(keys) - together.max(axis=1).sum())
        return shared.tail(agree, repeats, chance) < 1e-3 / len(request.data.columns)
    if len(sizes) < 6:
        return False
    is_count = is_whole and np.nanmin(values) in (0, 1) and np.nanmax(values) <= len(sizes)
    return bool(is_listed and (is_count or np.any(np.diff(keys) < 0))) or _are_alike(
        request, column, keys
    )


def _are_alike(request: acs.AuditRequest, column: int, keys: Ints) -> bool:
    """Whether rows with one value are nearer each other, in the other columns, than to classmates
    with the next value. Along a reading they would change smoothly."""
    others = shared.numeric(request)
    order = np.lexsort((np.random.default_rng(0).random(len(keys)), keys, request.truth))
    rows = shared.standardised(request.values[order][:, others[others != column]])
    steps, mates = np.linalg.norm(np.diff(rows, axis=0), axis=1), np.diff(request.truth[order]) == 0
    inside, between = (steps[mates & ((np.diff(keys[order]) == 0) == same)] for same in (1, 0))
    if len(between) < 6:
        return False
    longer = int((between > np.median(inside)).sum())
    is_clear = shared.tail(longer, len(between), 0.5) < 0.005
    return is_clear and bool(np.median(inside) < 0.8 * np.median(between))


@acs.hookimpl
def acs_audits() -> list[acs.AuditSpec]:
    summary = "A column that names specimens, whole or by its start"
    return [acs.AuditSpec("specimen", summary, check, cheap=True, order=25)]
