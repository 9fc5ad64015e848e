"""The default classifier."""

from typing import Self

import attrs
import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import clone

import acs_core as acs
from acs_plugins.classifiers._classes import Floats, Ints, one_hot, softmax, thinned
from acs_plugins.classifiers.lda import Discriminant


@attrs.define(slots=False, eq=False, repr=False, kw_only=True)
class Auto(acs.TableEstimator):
    """Kernel ridge, averaged with LDA."""

    random_state: int | None = None

    def learn(self, features: Floats, classes: Ints) -> None:
        self.discriminant_ = Discriminant.learn(features, classes)
        rows = thinned(classes, 1000, np.random.default_rng(self.random_state))
        self.rows_, counts = features[rows], np.bincount(classes[rows])
        distances = cdist(self.rows_, self.rows_)
        self.width_ = 2 * distances.mean() or 1
        targets = one_hot(classes[rows]) - 1 / len(counts)
        targets *= np.sqrt(counts.mean() / counts)[classes[rows], None]
        kernel = np.exp(-distances / self.width_) + 1 + 1e-3 * np.eye(len(rows))
        self.dual_ = np.linalg.solve(kernel, targets)

    def probabilities(self, features: Floats) -> Floats:
        ridge = (np.exp(-cdist(features, self.rows_) / self.width_) + 1) @ self.dual_
        linear = softmax(self.discriminant_.scores(features))
        return softmax(5 * ridge + 2 * linear + np.log(self.priors_))

    def tuned(self) -> Self:
        """An unfitted copy that keeps what tuning chose."""
        copy: Self = clone(self)
        return copy


@acs.hookimpl
def acs_classifiers() -> list[acs.ClassifierSpec]:
    return [acs.ClassifierSpec("auto", "Kernel ridge on learned metrics, stacked with LDA", Auto)]
