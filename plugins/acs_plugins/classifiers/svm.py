"""The support vector machine of Lomasky et al. (2007): linear, one for each pair of classes."""

from itertools import combinations

import attrs
import numpy as np

import acs_core as acs
from acs_plugins.classifiers import _onnx
from acs_plugins.classifiers._classes import Floats, Ints, mix_correction
from acs_plugins.classifiers._pairwise import PENALTY, fitted_svc, vote

# The exact solver's time grows with the square of the rows, or faster.
_MOST_EXACT_ROWS = 4000


@attrs.define(slots=False, eq=False, repr=False, kw_only=True)
class LinearSvm(acs.TableEstimator):
    """Pairwise linear machines that vote by confidence.

    As in the paper, every row counts alike, unless ``class_priors`` is given. A pair of classes
    with over 4,000 rows minimises the squared hinge loss, which takes linear time.

    Attributes:
        parameter: C, the price of a row inside the margin.
    """

    parameter: float = 1.0

    def learn(self, features: Floats, classes: Ints) -> None:
        weights = np.ones(len(classes))
        if self.class_priors is not None:
            weights = mix_correction(classes, self.priors_)[classes]
        planes = []
        for first, second in combinations(range(len(self.priors_)), 2):
            rows = (classes == first) | (classes == second)
            planes.append(self._plane(features[rows], classes[rows] == first, weights[rows]))
        self.planes_ = np.column_stack(planes)

    def probabilities(self, features: Floats) -> Floats:
        slopes, offsets = self.planes_[:-1], self.planes_[-1]
        return vote(lambda rows: rows @ slopes + offsets, features, len(self.priors_))

    def onnx_probabilities(self, graph: "acs.OnnxGraph", features: str) -> str:
        return _onnx.linear_svm(graph, features, self.planes_, len(self.priors_))

    def _plane(self, features: Floats, sides: Ints, weights: Floats) -> Floats:
        from sklearn.svm import LinearSVC

        if len(sides) <= _MOST_EXACT_ROWS:
            machine = fitted_svc(features, sides, weights, kernel="linear", C=self.parameter)
        else:
            machine = LinearSVC(C=self.parameter, dual=False, random_state=0)
            machine.fit(features, sides, sample_weight=weights)
        return np.append(machine.coef_, machine.intercept_)


@acs.hookimpl
def acs_classifiers() -> list[acs.ClassifierSpec]:
    summary = "The paper's SVM: linear machines for each pair of classes, voting by confidence"
    return [acs.ClassifierSpec("svm", summary, LinearSvm, parameter=PENALTY, version="2")]
