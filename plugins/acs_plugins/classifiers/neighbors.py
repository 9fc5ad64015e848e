"""The paper's 3-NN: the K nearest standardised rows vote, and the nearest breaks a tied vote.

scikit-learn gives a tied vote to the first class by name, which at 5 rows a class decides up to
41% of predictions. Here neither names nor the order of rows decide anything: of rows that are
equally far, the larger class's come first.
"""

from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

import acs_core as acs

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]

_ROUNDING = 1e-12  # squared distances closer than this, for each unit of |row|², are equal
_SINGLE = 2.0**-22  # four roundings in single precision: two sums, each of two lengths
_SMALL = 250_000  # distances that are quicker to compute at once than to search


@attrs.define(slots=False, eq=False, repr=False, kw_only=True)
class Neighbors(acs.TableEstimator):
    """``parameter`` is K. With ``class_priors``, a vote counts for its class's prior / rows."""

    parameter: int = 3

    def learn(self, features: Floats, classes: Ints) -> None:
        sizes = np.bincount(classes)
        # Between classes of one size, where their rows lie is the only thing left to go by.
        places = np.bincount(classes, features @ np.sqrt(np.arange(features.shape[1]) + 2)).round(8)
        order = np.argsort(np.argsort(np.lexsort((places, -sizes)))[classes], kind="stable")
        self.rows_, self.row_classes_ = features[order], classes[order]
        self.worth_ = np.ones(len(sizes)) if self.class_priors is None else self.priors_ / sizes

    def probabilities(self, features: Floats) -> Floats:
        nearest = _search(self.rows_, features, min(self.parameter, len(self.rows_)))
        return _vote(self.row_classes_[nearest], self.worth_)

    def predict_folds(self, X: NDArray[Any], y: NDArray[Any], folds: Ints) -> NDArray[Any] | None:
        """Every fold from one matrix product, for the small numeric tables of a simulation."""
        plain = X.dtype == np.float64 and len(X) ** 2 <= _SMALL and not np.isnan(X).any()
        if not plain or self.class_priors or np.bincount(folds).max() + self.parameter >= len(X):
            return None
        if (found := _fold_distances(X, folds)) is None:
            return None
        labels, classes = np.unique(y, return_inverse=True)
        distances, slack = found
        nearest, gaps = _smallest(distances.copy(), self.parameter + 1)
        for row in np.flatnonzero(gaps <= slack):  # ties across classes need each fold's own order
            close = np.sort(distances[row])[self.parameter] + slack[row] >= distances[row]
            tied = np.abs(distances[row, close] - distances[row, close, None]) <= slack[row]
            if (classes[close] != classes[close, None])[tied].any():
                return None
        voted: NDArray[Any] = labels[
            _vote(classes[nearest[:, :-1]], np.ones(len(labels))).argmax(1)
        ]
        return voted


def _vote(classes: Ints, worth: Floats) -> Floats:
    """Shares of the vote from each row's neighbours' classes, nearest first."""
    k, cells = classes.shape[1], classes.T + len(worth) * np.arange(len(classes))
    votes = np.zeros(len(classes) * len(worth))
    for rank in reversed(range(k)):
        votes[cells[rank]] = 1e-9 * (k - rank) / k
    votes += np.bincount(cells.ravel(), minlength=len(votes))
    by_row = votes.reshape(len(classes), len(worth))
    shares: Floats = by_row * worth / (by_row @ worth)[:, None]
    return shares


def _search(rows: Floats, queries: Floats, k: int) -> Ints:
    """Each query's k nearest rows, nearest first; of equally far rows, the earlier.

    A quick search settles most queries. Those with a close call are done again, with care.
    """
    squares, lengths = np.einsum("ij,ij->i", rows, rows), np.einsum("ij,ij->i", queries, queries)
    slack = _ROUNDING * (1 + lengths)
    if k == len(rows):
        nearest, sure = np.empty((len(queries), k), np.intp), np.zeros(len(queries), bool)
    elif len(rows) * len(queries) > 2 * _SMALL:
        from sklearn.neighbors import NearestNeighbors

        far, found = NearestNeighbors(n_neighbors=k + 1).fit(rows).kneighbors(queries)
        nearest, sure = found[:, :k], np.diff(far**2).min(axis=1) > slack
    else:
        with np.errstate(all="ignore"):  # an overflow in single precision is a close call
            extended = np.ones((len(queries), rows.shape[1] + 1), np.float32)
            extended[:, :-1] = queries
            terms = np.vstack([-2 * rows.T, squares], dtype=np.float32)
            found, gaps = _smallest(extended @ terms, k + 1)
            error = _SINGLE * (rows.shape[1] + 4) * (1 + lengths + squares.max())
            nearest, sure = found[:, :k], (gaps > error) & (lengths < 1e30)
    unsure, step = np.flatnonzero(~sure), max(16, _SMALL // len(rows))
    for start in range(0, len(unsure), step):
        block = unsure[start : start + step]
        nearest[block] = _earliest(squares - 2 * queries[block] @ rows.T, k, slack[block])
    return nearest


def _smallest(distances: NDArray[Any], k: int) -> tuple[Ints, Floats]:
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


def _fold_distances(X: Floats, folds: Ints) -> tuple[Floats, Floats] | None:
    """Squared distances, less a constant a row, from each row to those of the other folds, as
    those folds would scale them; and their rounding. None where that cannot be done precisely."""
    X = X[:, np.ptp(X, axis=0) > 0]
    X = (X - X.mean(axis=0)) / np.ptp(X, axis=0)
    training = np.arange(folds.max() + 1)[:, None] != folds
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


@acs.hookimpl
def acs_classifiers() -> list[acs.ClassifierSpec]:
    summary = "3-NN on standardised features, as in the paper"
    return [
        acs.ClassifierSpec("neighbors", summary, Neighbors, parameter=acs.Parameter("K", int, 1))
    ]
