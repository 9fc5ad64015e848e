"""Repeated readings of one specimen, which flatter held-out scores unless they are held out
together.

A row is in a cluster if its k nearest rows are classmates, and a wide gap parts them from the next.
Among independent rows in d dimensions, k·d·log(that ratio of distances) is exponential with mean 1.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import acs_core as acs
from acs_plugins.audits import _shared as shared
from acs_plugins.audits._shared import Floats, Ints

_PROBES = 200
_MOST_COPIES = 30
_SURPRISE = np.log(1 / 0.03)  # 3% of independent rows seem to have a twin
_LEAST_RATIO = 1.25
# Real classes have some loose clusters. Specimens put most rows into one, or some into tight ones.
_MOST_ROWS, _SOME_ROWS, _TIGHT = 0.75, 0.15, 5
_LOSS = 0.08  # of a nearest-neighbour rule's accuracy with the clusters gone, to suspect harm
_CELLS_AT_ONCE = 2**22


def check(request: acs.AuditRequest) -> Iterator[acs.Finding]:
    data, truth = request.data, request.truth
    if data.groups is not None or data.folds is not None or len(data) < shared.FEWEST_ROWS:
        return
    values = request.values[:, request.measured]
    # A few coarse columns repeat by chance.
    if np.log(np.maximum(shared.distinct(values[:, :50]), 1)).sum() < 2 * np.log(len(data)) + 3:
        return
    points, probes = shared.standardised(values), request.rng().permutation(len(data))[:_PROBES]
    near, distances = _neighbours(points, probes)
    dimensions = _dimensions(distances, points[probes])
    sizes = _cluster_sizes(probes, near, distances, request, dimensions)
    each = np.arange(len(probes))
    are_tight = (sizes > 0) & (distances[each, sizes] > _TIGHT * distances[each, sizes - 1])
    are_many = np.mean(sizes > 0) >= _MOST_ROWS or are_tight.mean() >= _SOME_ROWS
    nearest, beyond = (np.mean(truth[near[each, k]] == truth[probes]) for k in (0, sizes))
    leaks = are_many and nearest - beyond >= _LOSS
    are_repeats = request.thorough and (distances[:, 0] == 0).any()
    if not (leaks or are_repeats or are_tight.mean() >= (_SOME_ROWS if request.thorough else 0.25)):
        return
    if leaks or request.thorough:
        probes = np.arange(len(data))
        near, distances = _neighbours(points, probes)
        sizes = _cluster_sizes(probes, near, distances, request, dimensions)
        if not are_many:
            sizes = np.minimum(sizes, (distances == 0).sum(axis=1))
    linked = np.nonzero(np.arange(near.shape[1]) < sizes[:, None])
    if not len(linked[0]):
        return
    links = coo_array(
        (np.ones(len(linked[0])), (probes[linked[0]], near[linked])), (len(data),) * 2
    )
    first = int(sizes.argmax() if sizes.max() < 3 else np.flatnonzero(sizes)[0])
    example = request.name_rows(sorted([probes[first], *near[first, : sizes[first]]]))
    amount = f"About {np.mean(sizes > 0):.0%} of the rows"
    amount = amount if are_many else f"{np.count_nonzero(sizes):,} rows"
    yield acs.Finding(
        f"{amount} have near-duplicates, such as {example}. "
        "Repeated readings of one specimen make held-out scores too high.",
        rows=np.unique(np.r_[probes[linked[0]], near[linked]]),
        remedy=acs.Remedy(
            advice="Add a column that names each row's specimen, and give it with --group.",
            together=connected_components(links, directed=False)[1],
        ),
        may_inflate=leaks,
        sets_aside=bool(leaks),
    )


def _neighbours(points: Floats, rows: Ints) -> tuple[Ints, Floats]:
    """Each of those rows' nearest other rows, with their distances."""
    count, squares = min(_MOST_COPIES + 1, len(points) - 1), (points**2).sum(axis=1)
    near, distances = [], []
    for some in np.array_split(rows, 1 + len(rows) * len(points) // _CELLS_AT_ONCE):
        apart = squares[some, None] - 2 * points[some] @ points.T + squares
        apart[np.arange(len(some)), some] = np.inf
        nearest = np.argpartition(apart, count - 1, axis=1)[:, :count]
        found = np.take_along_axis(apart, nearest, axis=1).round(9).clip(0)
        near.append(np.take_along_axis(nearest, found.argsort(axis=1, kind="stable"), axis=1))
        distances.append(np.sqrt(np.sort(found, axis=1)))
    return np.vstack(near), np.vstack(distances)


def _gaps(distances: Floats) -> Floats:
    """The log of each distance over the one before it."""
    return np.diff(np.log(distances + 1e-12), axis=1)


def _dimensions(distances: Floats, points: Floats) -> float:
    """How many dimensions the rows fill: from the median gap, or from how evenly their variance
    is spread over directions. Clusters make both too low, so the larger is taken."""
    products = points @ points.T
    spread = np.trace(products) ** 2 / max((products**2).sum(), 1e-300)
    gaps = (_gaps(distances) * np.arange(1, distances.shape[1]))[:, :10]
    local = np.log(2) / np.median(gaps[gaps > 0]) if gaps.any() else 1
    return float(min(points.shape[1], max(local, spread)))


def _cluster_sizes(
    rows: Ints, near: Ints, distances: Floats, request: acs.AuditRequest, d: float
) -> Ints:
    """How many of each row's nearest rows are its copies."""
    gaps, k = _gaps(distances), np.arange(1, distances.shape[1])
    truth, cells = request.truth, shared.class_and_block(request)
    in_one_block = np.logical_and.accumulate(cells[near[:, :-1]] == cells[rows, None], axis=1)
    is_the_block = in_one_block & (k > 0.6 * (np.bincount(cells)[cells[rows], None] - 1))
    are_mates = np.logical_and.accumulate(truth[near[:, :-1]] == truth[rows, None], axis=1)
    # Much of a class is a mode, unless it is very tight.
    is_small = k <= np.bincount(truth)[truth[rows], None] // np.where(gaps > np.log(2), 2, 4) + 1
    is_wide = (gaps * k * d > _SURPRISE + 2 * np.log(k)) & (gaps > np.log(_LEAST_RATIO))
    found = np.where(are_mates & is_small & is_wide & ~is_the_block, gaps * np.sqrt(k), 0)
    return np.where(found.any(axis=1), found.argmax(axis=1) + 1, 0)


@acs.hookimpl
def acs_audits() -> list[acs.AuditSpec]:
    summary = "Near-copies and clusters, which suggest specimens that no column names"
    return [acs.AuditSpec("near-copies", summary, check, cheap=True, order=70, takes="any")]
