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
        nearest, gaps = _smallest(distances.copy(), self.parameter + 1, slack)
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
    rows, k = np.arange(len(classes)), classes.shape[1]
    votes, nearness = np.zeros((2, len(classes), len(worth)))
    for rank in reversed(range(k)):
        votes[rows, classes[:, rank]] += 1
        nearness[rows, classes[:, rank]] = 1e-9 * (k - rank) / k
    votes = (votes + nearness) * worth
    shares: Floats = votes / votes.sum(axis=1, keepdims=True)
    return shares


def _search(rows: Floats, queries: Floats, k: int) -> Ints:
    """Each query's k nearest rows, nearest first; of equally far rows, the earlier."""
    slack = _ROUNDING * (1 + np.einsum("ij,ij->i", queries, queries))
    nearest, unsure = np.empty((len(queries), k), np.intp), np.arange(len(queries))
    if len(rows) * len(queries) > _SMALL and k < len(rows):
        from sklearn.neighbors import NearestNeighbors

        far, found = NearestNeighbors(n_neighbors=k + 1).fit(rows).kneighbors(queries)
        nearest, unsure = found[:, :k], np.flatnonzero(np.diff(far**2).min(axis=1) <= slack)
    squares, step = np.einsum("ij,ij->i", rows, rows), max(16, _SMALL // len(rows))
    for start in range(0, len(unsure), step):
        block = unsure[start : start + step]
        distances = -2 * queries[block] @ rows.T
        distances += squares
        nearest[block] = _smallest(distances, k, slack[block])[0]
    return nearest


def _smallest(distances: Floats, k: int, slack: Floats) -> tuple[Ints, Floats]:
    """The k smallest of each row, which are overwritten, and the least gap between them."""
    rows = np.arange(len(distances))
    nearest, values = np.empty((len(rows), k), np.intp), np.empty((len(rows), k))
    for rank in range(k):
        values[:, rank] = distances[rows, distances.argmin(axis=1)]
        nearest[:, rank] = (distances <= (values[:, rank] + slack)[:, None]).argmax(axis=1)
        distances[rows, nearest[:, rank]] = np.inf
    return nearest, np.diff(values).min(axis=1, initial=np.inf)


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
