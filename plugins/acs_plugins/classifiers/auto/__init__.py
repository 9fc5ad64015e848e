"""The default classifier."""

import attrs
import numpy as np

import acs_core as acs
from acs_plugins.classifiers._classes import Floats, Ints, softmax
from acs_plugins.classifiers.auto.committee import Committee
from acs_plugins.classifiers.auto.stacking import member_weights


@attrs.define(slots=False, eq=False, repr=False, kw_only=True)
class Auto(acs.TableEstimator):
    """Kernel ridge on five learned metrics, stacked with LDA."""

    def learn(self, features: Floats, classes: Ints) -> None:
        self.weights_ = self._weights(features, classes)
        self.committee_ = Committee.learn(features, classes)

    def probabilities(self, features: Floats) -> Floats:
        return softmax(self.committee_.scores(features) @ self.weights_ + np.log(self.priors_))

    def tuned(self) -> "Auto":
        """An unfitted copy that keeps the members' weights."""
        return _Tuned(class_priors=self.class_priors, weights=tuple(self.weights_))

    def _weights(self, features: Floats, classes: Ints) -> Floats:
        return member_weights(features, classes)


@attrs.define(slots=False, eq=False, repr=False, kw_only=True)
class _Tuned(Auto):
    weights: tuple[float, ...]

    def _weights(self, features: Floats, classes: Ints) -> Floats:
        return np.array(self.weights)


@acs.hookimpl
def acs_classifiers() -> list[acs.ClassifierSpec]:
    return [acs.ClassifierSpec("auto", "Kernel ridge on learned metrics, stacked with LDA", Auto)]
