"""The members of ``auto``, which each give every class a score."""

from typing import Self

import attrs
import numpy as np
from numpy.typing import NDArray

from acs_plugins.classifiers._classes import Floats, Ints, one_hot, softmax, thinned
from acs_plugins.classifiers.auto import metrics
from acs_plugins.classifiers.auto.regions import Halves, regional
from acs_plugins.classifiers.auto.ridge import RIDGES, Ridge
from acs_plugins.classifiers.auto.views import Shape, Softened, View
from acs_plugins.classifiers.lda import LdaFit

_SPACES = 7
MEMBERS = _SPACES * len(RIDGES) + 1
# Shares of the weight that are expected before any row is held out. A smoothing kernel's scores
# are flatter than an exact one's, so it gets twice as much.
ALL_ALIKE = np.array([1, 2] * _SPACES + [1]) / (3 * _SPACES + 1)
# LDA, and the smoothing kernel on plain distances: the two that have least to learn.
SIMPLEST = np.array([0, 1] + [0, 0] * (_SPACES - 1) + [1]) / 2

_MOST_ROWS_FOR_A_VIEW = 5000
_MOST_ROWS_FOR_A_METRIC = 600
# A row's target grows with its class's rarity to this power. At 1/2, a class with a tenth of the
# rows is called too seldom; at 1, too often.
_RARITY = 0.75


@attrs.frozen(eq=False)
class _Space:
    """Where a kernel measures its distances."""

    view: View
    metric: metrics.Metric | None = None
    manhattan: bool = False


def _spaces(features: Floats, classes: Ints, zero: Floats) -> list[_Space]:
    sample = thinned(classes, _MOST_ROWS_FOR_A_VIEW, np.random.default_rng(0))
    features, classes = features[sample], classes[sample]
    softened = Softened.learn(features, classes)
    return [
        _Space(np.asarray),
        _Space(softened, metrics.factors),
        _Space(softened, metrics.sharp),
        _Space(softened, metrics.gradients),
        _Space(softened.useful, metrics.local),
        _Space(softened.useful, manhattan=True),
        _Space(Shape.learn(features, classes, zero), manhattan=True),
    ]


@attrs.frozen(eq=False)
class _Kernel:
    """The members that share a space, and differ in their ridge."""

    view: View
    matrix: Floats | None
    fit: Halves | Ridge

    @classmethod
    def learn(cls, space: _Space, features: Floats, classes: Ints, ridges: Floats) -> Self:
        rows, matrix = space.view(features), None
        if space.metric:
            sample = thinned(classes, _MOST_ROWS_FOR_A_METRIC, np.random.default_rng(0))
            matrix = metrics.learned(space.metric, rows[sample], classes[sample])
            rows = rows @ matrix
        counts = np.bincount(classes)
        targets = one_hot(classes) - 1 / len(counts)
        targets *= ((counts.mean() / counts) ** _RARITY)[classes, None]
        return cls(space.view, matrix, regional(rows, targets, ridges, space.manhattan))

    def scores(self, features: Floats) -> Floats:
        rows = self.view(features)
        return self.fit.scores(rows if self.matrix is None else rows @ self.matrix)


@attrs.frozen(eq=False)
class Committee:
    """Kernel ridge in each space with each ridge, and then LDA, all fitted on the same rows."""

    kernels: list[_Kernel]
    discriminant: LdaFit | None

    @classmethod
    def learn(
        cls, features: Floats, classes: Ints, zero: Floats, wanted: NDArray[np.bool_]
    ) -> Self:
        """Fit the ``wanted`` members on standardised features. ``zero`` stands for no signal."""
        spaces = zip(
            _spaces(features, classes, zero), wanted[:-1].reshape(_SPACES, -1), strict=True
        )
        kernels = [
            _Kernel.learn(space, features, classes, np.array(RIDGES)[ridges])
            for space, ridges in spaces
            if ridges.any()
        ]
        return cls(kernels, LdaFit.learn(features, classes) if wanted[-1] else None)

    def scores(self, features: Floats) -> Floats:
        """Shape (rows, classes, fitted members)."""
        scores = [kernel.scores(features) for kernel in self.kernels]
        if self.discriminant:
            # Doubled: it is one member among many kernels, and the penalty on weights is even.
            scores.append(2 * softmax(self.discriminant.scores(features))[..., None])
        return np.concatenate(scores, axis=-1)
