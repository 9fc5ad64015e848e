"""The fitted members of ``auto``, which each give every class a score."""

from itertools import compress
from typing import Self

import attrs
import numpy as np
from numpy.typing import NDArray

from acs_plugins.classifiers._classes import Ints, Reals, one_hot, softmax, thinned
from acs_plugins.classifiers.auto import metrics
from acs_plugins.classifiers.auto.members import Recipe, recipes
from acs_plugins.classifiers.auto.regions import Halves, regional
from acs_plugins.classifiers.auto.ridge import Ridge
from acs_plugins.classifiers.auto.spread import Spread
from acs_plugins.classifiers.auto.views import Viewed
from acs_plugins.classifiers.lda import LdaFit

_MOST_ROWS_FOR_A_METRIC = 600
# A row's target grows with its class's rarity to this power. At 1/2, a class with a tenth of the
# rows is called too seldom; at 1, too often.
_RARITY = 0.75


@attrs.frozen(eq=False)
class KernelMember:
    """Kernel ridge on a view's rows, times ``weights`` and then each of ``matrices``."""

    on_pattern: bool
    weights: Reals
    matrices: tuple[Reals, ...]
    fit: Halves | Ridge

    @classmethod
    def learn(
        cls, recipe: Recipe, spread: Spread, rows: Reals, classes: Ints, targets: Reals
    ) -> Self:
        """From rows in the recipe's view, and their spread."""
        weights, matrices = recipe.weighting(spread), tuple[Reals, ...]()
        rows = rows * weights
        if recipe.metric:
            sample = thinned(classes, _MOST_ROWS_FOR_A_METRIC, np.random.default_rng(0))
            matrices, rows = metrics.learned(recipe.metric, rows, classes, sample)
        return cls(recipe.on_pattern, weights, matrices, regional(rows, targets, recipe.kernel))

    def scores(self, viewed: Viewed) -> Reals:
        """Shape (rows, classes)."""
        rows = (viewed.pattern if self.on_pattern else viewed.plain) * self.weights
        for matrix in self.matrices:
            rows = rows @ matrix
        return self.fit.scores(rows)


@attrs.frozen(eq=False)
class Committee:
    """Kernel members and then LDA, all fitted on the same rows."""

    kernels: list[KernelMember]
    discriminant: LdaFit | None

    @classmethod
    def learn(cls, viewed: Viewed, classes: Ints, wanted: NDArray[np.bool_]) -> Self:
        """Fit the ``wanted`` members."""
        counts = np.bincount(classes)
        targets = one_hot(classes, np.float32) - 1 / len(counts)
        targets *= ((counts.mean() / counts) ** _RARITY)[classes, None]
        plain, pattern = ((Spread.learn(r, classes), r) for r in (viewed.plain, viewed.pattern))
        kernels = [
            KernelMember.learn(recipe, *(pattern if recipe.on_pattern else plain), classes, targets)
            for recipe in compress(recipes(*viewed.plain.shape), wanted)
        ]
        return cls(kernels, _discriminant(*plain, classes) if wanted[-1] else None)

    def scores(self, viewed: Viewed) -> Reals:
        """Shape (fitted members, rows, classes)."""
        scores = [kernel.scores(viewed) for kernel in self.kernels]
        if self.discriminant:
            # Doubled, since the kernels' scores are flatter than probabilities.
            scores.append(2 * softmax(self.discriminant.scores(viewed.plain)))
        return np.stack(scores, dtype=viewed.plain.dtype)


def _discriminant(spread: Spread, rows: Reals, classes: Ints) -> LdaFit:
    """Single precision serves a wide table, whose covariance is always shrunk a good deal."""
    precision = np.float32 if rows.shape[1] > len(rows) else np.float64
    fit = LdaFit.learn(np.multiply(rows, spread.by_total, dtype=precision), classes)
    return attrs.evolve(fit, slopes=fit.slopes * spread.by_total[:, None])
