"""The members of ``auto``: kernel ridge on five learned metrics, and LDA."""

from typing import Self

import attrs
import numpy as np
from scipy.linalg import solve_triangular

from acs_plugins.classifiers._classes import Floats, Ints, class_means, one_hot, softmax, thinned
from acs_plugins.classifiers.auto.ridge import Ridge, distances
from acs_plugins.classifiers.lda import Discriminant

MEMBERS = 6
_MOST_CENTRES = 500


@attrs.frozen(eq=False)
class Committee:
    """Every member, fitted on the same rows."""

    median: Floats
    spread: Floats
    maps: list[Floats]
    ridges: list[Ridge]
    discriminant: Discriminant

    @classmethod
    def learn(cls, features: Floats, classes: Ints) -> Self:
        """From standardised features."""
        centres = thinned(classes, _MOST_CENTRES, np.random.default_rng(0))
        low, median, high = np.percentile(features[centres], [25, 50, 75], axis=0)
        spread = 2 * np.maximum((high - low) / 1.349, 0.1)
        rows = np.arcsinh((features - median) / spread)
        counts = np.bincount(classes)
        targets = (one_hot(classes) - 1 / len(counts)) * np.sqrt(counts.mean() / counts)[
            classes, None
        ]
        residuals = rows - class_means(rows, classes)[classes]
        within, total = residuals.var(axis=0), rows.var(axis=0) + 1e-12
        scale = 1 / np.sqrt(within + 0.05 * total)
        freedom = (len(rows) - 1) / max(len(rows) - len(counts), 1)
        use = np.maximum(1 - within / total * freedom, 0) + 1e-3
        sample, labels = rows[centres] * scale, classes[centres]
        apart = np.where(labels[:, None] == labels, distances(sample, sample), np.inf)
        np.fill_diagonal(apart, np.inf)
        nearest = np.argsort(apart, axis=1)[:, :2]
        real = np.isfinite(np.take_along_axis(apart, nearest, axis=1))
        steps = (sample[:, None] - sample[nearest])[real]
        local, residuals = steps.T @ steps, residuals * scale
        half = _whitener(local, 0.5)
        first = Ridge.learn(sample @ half, targets[centres], np.arange(len(centres)))
        maps = [
            scale[:, None] * _whitener(residuals.T @ residuals, 0.8),
            scale[:, None] * _whitener(local, 0.1),
            scale[:, None] * half @ _root(first.gradient_scatter(), 0.1),
            np.diag(scale * use),
            (scale * use)[:, None] * _whitener(local * use * use[:, None], 0.3),
        ]
        ridges = [Ridge.learn(rows @ m, targets, centres, i == 3) for i, m in enumerate(maps)]
        return cls(median, spread, maps, ridges, Discriminant.learn(features, classes))

    def scores(self, features: Floats) -> Floats:
        """Shape (rows, classes, members)."""
        rows = np.arcsinh((features - self.median) / self.spread)
        scores = [r.scores(rows @ m) for m, r in zip(self.maps, self.ridges, strict=True)]
        return np.stack([*scores, softmax(self.discriminant.scores(features))], axis=-1)


def _root(scatter: Floats, shrinkage: float) -> Floats:
    shrunk = scatter * ((1 - shrinkage) * len(scatter) / (np.trace(scatter) + 1e-12))
    return np.linalg.cholesky(shrunk + shrinkage * np.eye(len(scatter)))


def _whitener(scatter: Floats, shrinkage: float) -> Floats:
    inverse: Floats = solve_triangular(_root(scatter, shrinkage), np.eye(len(scatter)), lower=True)
    return inverse.T
