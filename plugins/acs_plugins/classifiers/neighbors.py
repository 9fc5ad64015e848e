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
from acs_plugins.classifiers import _onnx
from acs_plugins.classifiers._classes import Floats, Ints
from acs_plugins.classifiers._nearest import SMALL, fold_distances, search, smallest


@attrs.define(slots=False, eq=False, repr=False, kw_only=True)
class Neighbors(acs.TableEstimator):
    """``parameter`` is K. With ``class_priors``, a vote counts for its class's prior / rows."""

    parameter: int = 3

    def learn(self, features: Floats, classes: Ints) -> None:
        sizes = np.bincount(classes)
        # Between classes of one size, where their rows lie is the only thing left to go by.
        # Not `@`, which wakes threads that then spin against those of scikit-learn's search.
        along = np.einsum("ij,j->i", features, np.sqrt(np.arange(features.shape[1]) + 2))
        places = np.bincount(classes, along).round(8)
        order = np.argsort(np.argsort(np.lexsort((places, -sizes)))[classes], kind="stable")
        self.rows_, self.row_classes_ = features[order], classes[order]
        self.worth_ = np.ones(len(sizes)) if self.class_priors is None else self.priors_ / sizes

    def probabilities(self, features: Floats) -> Floats:
        nearest = search(self.rows_, features, min(self.parameter, len(self.rows_)))
        return _vote(self.row_classes_[nearest], self.worth_)

    def onnx_probabilities(self, graph: "acs.OnnxGraph", features: str) -> str:
        rows, classes = self.rows_, self.row_classes_
        return _onnx.neighbors(graph, features, rows, classes, self.parameter, self.worth_)

    def predict_folds(self, X: NDArray[Any], y: NDArray[Any], folds: Ints) -> NDArray[Any] | None:
        """Every fold from one matrix product, for the small numeric tables of a simulation."""
        plain = X.dtype == np.float64 and len(X) ** 2 <= SMALL and not np.isnan(X).any()
        if not plain or self.class_priors or np.bincount(folds).max() + self.parameter >= len(X):
            return None
        if (found := fold_distances(X, folds)) is None:
            return None
        labels, classes = np.unique(y, return_inverse=True)
        distances, slack = found
        nearest, gaps = smallest(distances.copy(), self.parameter + 1)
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


@acs.hookimpl
def acs_classifiers() -> list[acs.ClassifierSpec]:
    summary = "3-NN on standardised features, as in the paper"
    voters = acs.Parameter("K", int, 1, 1_000_000)
    return [acs.ClassifierSpec("neighbors", summary, Neighbors, parameter=voters, version="2")]
