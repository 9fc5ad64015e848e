"""Finding the nearest rows, in a way that rounding cannot change."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from acs_plugins.classifiers._classes import Floats, Ints

_ROUNDING = 1e-12  # squared distances closer than this, for each unit of |row|², are equal
_SINGLE = 2.0**-22  # four roundings in single precision: two sums, each of two lengths
SMALL = 250_000  # distances that are quicker to compute at once than to search
_WIDEST_TREE = 32  # columns
_ROWS_A_LEAF = 32
_NEARLY_WILD = 9  # ranges; TableEstimator takes a value for wild beyond ten


def search(rows: Floats, queries: Floats, k: int) -> Ints:
    """Each query's k nearest rows, nearest first; of equally far rows, the earlier.

    A quick search settles most queries. Those with a close call are done again, with care.
    """
    squares, lengths = np.einsum("ij,ij->i", rows, rows), np.einsum("ij,ij->i", queries, queries)
    slack = _ROUNDING * (1 + lengths)
    with np.errstate(all="ignore"):  # an overflow is a close call
        if k == len(rows):
            found, sure = np.empty((len(queries), k), np.intp), np.zeros(len(queries), bool)
        elif len(rows) * len(queries) > 2 * SMALL:
            far, found = _large_search(rows, queries, k + 1)
            sure = np.diff(far**2).min(axis=1) > slack
        else:
            found, gaps = smallest(_in_single_precision(rows, squares, queries), k + 1)
            error = _SINGLE * (rows.shape[1] + 4) * (1 + lengths + squares.max())
            sure = (gaps > error) & (lengths < 1e30)
    nearest = found[:, :k]
    unsure, step = np.flatnonzero(~sure), max(16, SMALL // len(rows))
    for start in range(0, len(unsure), step):
        block = unsure[start : start + step]
        nearest[block] = _earliest(squares - 2 * queries[block] @ rows.T, k, slack[block])
    return nearest


def _in_single_precision(rows: Floats, squares: Floats, queries: Floats) -> NDArray[Any]:
    """Squared distances, less a constant a query, from one matrix product."""
    extended = np.ones((len(queries), rows.shape[1] + 1), np.float32)
    extended[:, :-1] = queries
    return extended @ np.vstack([-2 * rows.T, squares], dtype=np.float32)


def _large_search(rows: Floats, queries: Floats, k: int) -> tuple[Floats, Ints]:
    """Distances and rows. A tree on the principal axes wins where a few of them hold the spread."""
    from scipy.spatial import KDTree
    from sklearn.neighbors import NearestNeighbors

    found: tuple[Floats, Ints]
    if rows.shape[1] <= _WIDEST_TREE:
        sample = rows[:: len(rows) // 500 + 1]
        # Not `@`, which wakes threads that then spin against those of scikit-learn's search.
        spreads, axes = np.linalg.eigh(np.einsum("ij,ik->jk", sample, sample))
        dimensions = np.count_nonzero(spreads.cumsum() > 0.01 * spreads.sum())
        if _ROWS_A_LEAF * 2**dimensions <= len(rows):
            tree = KDTree(rows @ axes, _ROWS_A_LEAF, compact_nodes=False, balanced_tree=False)
            found = tree.query(queries @ axes, k)
            return found
    found = NearestNeighbors(n_neighbors=k, algorithm="brute").fit(rows).kneighbors(queries)
    return found


def smallest(distances: NDArray[Any], k: int) -> tuple[Ints, Floats]:
    """The k smallest of each row, which are overwritten, and the least gap between them."""
    cells, starts = distances.reshape(-1), distances.shape[1] * np.arange(len(distances))
    nearest, values = np.empty((k, len(starts)), np.intp), np.empty((k, len(starts)))
    for rank in range(k):
        found = distances.argmin(axis=1, out=nearest[rank]) + starts
        values[rank], cells[found] = cells[found], np.inf
    return nearest.T, (values[1:] - values[:-1]).min(axis=0)


def _earliest(distances: Floats, k: int, slack: Floats) -> Ints:
    """The k smallest of each row, which are overwritten. Within ``slack``, the earlier wins."""
    rows, nearest = np.arange(len(distances)), np.empty((len(distances), k), np.intp)
    for rank in range(k):
        nearest[:, rank] = (distances <= (distances.min(axis=1) + slack)[:, None]).argmax(axis=1)
        distances[rows, nearest[:, rank]] = np.inf
    return nearest


def fold_distances(X: Floats, folds: Ints) -> tuple[Floats, Floats] | None:
    """Squared distances, less a constant a row, from each row to those of the other folds, as
    those folds would scale them; and their rounding. None where that cannot be done precisely."""
    X = X[:, np.ptp(X, axis=0) > 0]
    X = (X - X.mean(axis=0)) / np.ptp(X, axis=0)
    training = np.arange(folds.max() + 1)[:, None] != folds
    if _may_be_wild(X, training):
        return None
    means = training / training.sum(axis=1, keepdims=True)
    variances = means @ X**2 - (means @ X) ** 2
    for fold, column in np.argwhere(variances < 1e-6):
        if np.ptp(X[training[fold], column]):
            return None
        variances[fold, column] = np.inf
    weighted = X / variances[folds]
    distances = -2 * weighted @ X.T
    distances += np.where(training, (1 / variances) @ (X**2).T, np.inf)[folds]
    return distances, _ROUNDING * (1 + np.einsum("ij,ij->i", weighted, X))


def _may_be_wild(X: Floats, training: NDArray[np.bool_]) -> bool:
    """Whether a gap in some fold's values dwarfs the range inside it. Each column's range is 1."""
    dropped = min(1 + len(X) // 10 + (~training).sum(axis=1).max(), len(X) // 2)
    ordered = np.sort(X, axis=0)
    odd = _NEARLY_WILD * (ordered[-1 - dropped] - ordered[dropped]) < 1
    if odd.any():  # flags and small counts have no step fine enough for another to dwarf it
        steps = np.diff(ordered[:, odd], axis=0)
        odd[odd] = ((steps > 0) & (_NEARLY_WILD * steps < 1)).any(axis=0)
    if not odd.any():
        return False
    tails = np.hstack([X[:, odd], -X[:, odd]])
    order = np.argsort(tails, axis=0)
    tails = np.take_along_axis(tails, order, axis=0)
    seen = np.where(training[:, order[-dropped - 1 : -1]], tails[-dropped - 1 : -1], -np.inf)
    inside = np.maximum(np.maximum.accumulate(seen, axis=1), tails[-dropped - 1])
    return bool((tails[-dropped:] - inside > _NEARLY_WILD * (inside - tails[dropped])).any())
