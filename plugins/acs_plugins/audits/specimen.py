"""A column that names specimens, whole or by a part of its cells (309_1, 309_2).

Its values repeat, and each belongs to one class. So do those of a reading that separates the
classes well, so there must be one more sign that they are only names.
"""

import re
from collections.abc import Iterator

import numpy as np

import acs_core as acs
from acs_plugins.audits import _shared as shared
from acs_plugins.audits._names import SPECIMEN, is_named
from acs_plugins.audits._shared import Floats, Ints

_SEPARATORS = "_-./#: "
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[AaPp][Mm])?$")
_MOST_NUMBERS = 8
_SLIPS = 0.12  # of the repeats may have another class: labels can be wrong


def check(request: acs.AuditRequest) -> Iterator[acs.Finding]:
    data, columns = request.data, np.flatnonzero(request.measured)
    known = (~np.isnan(request.values[:, columns])).sum(axis=0)
    kinds = shared.distinct(request.values[:, columns])
    repeats = (kinds > len(np.unique(request.truth))) & (kinds <= 0.8 * known)
    may_be = columns[repeats & (known >= 0.8 * len(data)) & _often_pure(request, columns)]
    found = _naming_columns(request, may_be.tolist()) if len(may_be) else []
    for same in found:
        names, keys = [data.columns[j] for j in same], _keys(request.values[:, same[0]])
        also = f" {shared.quoted(names[1:])} can tell them apart too." if names[1:] else ""
        flags = ["--group", names[0], *shared.ignoring(names[1:])]
        yield _finding(request, f"{names[0]!r} names", keys, names, flags, also)
    if data.groups is None and not found:
        for j in columns[(kinds == len(data)) & ~request.is_text[columns]].tolist():
            yield from _by_last_digits(request, j)
        for j, cells in shared.text_columns(request):
            yield from _by_pattern(request, cells, data.columns[j])
        if data.ids is not None:
            yield from _by_pattern(request, data.ids.astype(str).tolist(), None)


def _naming_columns(request: acs.AuditRequest, columns: list[int]) -> list[list[int]]:
    """The columns that name specimens. Those that name the same ones are listed together."""
    data, truth = request.data, request.truth
    # A reading repeats within a named specimen, and in a copied row. Neither is evidence.
    units = data.groups
    if units is None:
        units = shared.numbered(
            [hash(row.tobytes()) for row in request.values[:, request.measured]]
        )
    once = np.unique(units, return_index=True)[1]
    names: dict[bytes, list[int]] = {}
    numbers = []
    for j in columns:
        keys, is_whole = _keys(request.values[:, j]), shared.are_whole(request.values[:, j])
        if not (_has_one_class_each(keys, truth) and _is_a_name(request, j, keys)):
            continue
        if request.is_text[j] or (is_whole and is_named(data.columns[j], SPECIMEN)):
            names.setdefault(np.unique(keys, return_index=True)[1][keys].tobytes(), []).append(j)
        elif _has_one_class_each(shared.numbered(keys[once]), truth[once]):
            numbers.append((not is_whole, -keys.max(), j))
    # A specimen's age and weight repeat with its name, and are no names. Nor are many columns.
    found = list(names.values())
    for *_, j in sorted(numbers) if len(numbers) <= _MOST_NUMBERS else ():
        values = request.values[:, j]
        same = [e for e in found if shared.is_given_by(values, _keys(request.values[:, e[0]]))]
        if not same:
            found.append([j])
        elif _is_numbering(values):
            same[0].append(j)
    return found


def _by_pattern(
    request: acs.AuditRequest, cells: list[str], name: str | None
) -> Iterator[acs.Finding]:
    if (
        len(set(cells)) <= len(cells) / 2
        or shared.DATE.fullmatch(cells[0])
        or _CLOCK.match(cells[0])
    ):
        return
    known = shared.class_and_block(request)
    for pattern in _patterns(cells):
        part = re.compile(pattern)
        parts = [match[1] if (match := part.search(cell)) else cell for cell in cells]
        keys = shared.numbered(parts)
        is_the_block = len(set(zip(known.tolist(), parts, strict=True))) == len(np.unique(known))
        if not is_the_block and _has_one_class_each(keys, request.truth):
            yield _by_part(request, name, pattern, keys, cells)
            return


def _patterns(cells: list[str]) -> Iterator[str]:
    """All but the last parts; all but a last letter or number; all but the first part; a number."""
    marks = [mark for mark in _SEPARATORS if sum(mark in c for c in cells) > len(cells) / 2]
    marks = ["[.]" if mark == "." else mark for mark in marks]
    for mark in marks:
        yield from (f"(.+){mark}", f"(.+){mark}.+{mark}", f"(.+?){mark}")
    yield from ("(.*[0-9])[A-Za-z]+[0-9]*$", "(.*[0-9])[A-Za-z]+[0-9]*[.]")
    if (numbers := len(re.findall("[0-9]+", cells[0]))) > 1:
        yield "(.*[0-9])[^0-9]+[0-9]"
    yield from (f"{mark}(.+)" for mark in marks)
    if numbers > 1:
        yield from (f"(?:[^0-9]*([0-9]+)){{{n}}}" for n in range(1, min(numbers, 4) + 1))


def _by_last_digits(request: acs.AuditRequest, column: int) -> Iterator[acs.Finding]:
    """Numbers whose last digits count the readings of a specimen: 309.1, 309.2, or 3091, 3092."""
    values = request.values[:, column]
    if values.min() < 1 or values.max() > 1e14 or (values[:8].round(1) != values[:8]).any():
        return
    forms = ((10, "(.+)[.]", 10),) if (values % 1).any() else ((1, "(.+).", 10), (1, "(.+)..", 100))
    for scale, pattern, base in forms:
        starts, ends = np.divmod((values * scale).round(), base)
        keys = shared.numbered(starts)
        sizes = np.bincount(keys)
        is_counted = np.mean((ends >= 1) & (ends <= sizes[keys])) > 0.9 and sizes.max() < 9
        if is_counted and len(sizes) >= 6 and _has_one_class_each(keys, request.truth):
            name = request.data.columns[column]
            yield _by_part(request, name, pattern, keys, list(map(shared.number, values)))
            return


def _by_part(
    request: acs.AuditRequest, name: str | None, pattern: str, keys: Ints, cells: list[str]
) -> acs.Finding:
    cell = cells[np.bincount(keys)[keys].argmax()]
    part = match[1] if (match := re.search(pattern, cell)) else cell
    subject = f"A part of {'the ID' if name is None else repr(name)} ({part!r} in {cell!r}) names"
    flags = [*(["--group", name] if name else []), "--group-pattern", pattern]
    return _finding(request, subject, keys, [name] if name else [], flags)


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
    if is_whole and is_named(request.data.columns[column], SPECIMEN):
        return True
    if len(sizes) < 2 * classes:
        return False
    if is_whole and not request.is_text[column] and _is_numbering(values):
        return True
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


def _is_numbering(values: Floats) -> bool:
    """Whether they go 1, 2, 3 or 101, 102, 201, 202, further than a score does, and all repeat."""
    numbers, sizes = np.unique(values[~np.isnan(values)], return_counts=True)
    firsts = numbers[np.r_[True, np.diff(numbers / 2) > 1]]
    ends, enough = max(2, len(sizes) // 6), 8 if numbers[0] > 100 else 12
    is_even = np.mean(sizes > 1) > 0.8 and sizes.max() <= 3 * np.median(sizes)
    is_even &= np.r_[sizes[:ends], sizes[-ends:]].mean() > 0.6 * sizes.mean()
    return bool(
        is_even and len(numbers) >= max(enough, 3 * len(firsts)) and (firsts % 100 == 1).all()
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
    summary = "A column that names specimens, whole or in part"
    return [acs.AuditSpec("specimen", summary, check, cheap=True, order=25)]
