"""What each member of ``auto`` is, and how much is expected of it before any row is held out."""

from collections.abc import Callable
from functools import partial

import attrs
import numpy as np

from acs_plugins.classifiers._classes import Floats, Reals
from acs_plugins.classifiers.auto import metrics
from acs_plugins.classifiers.auto.ridge import Kernel
from acs_plugins.classifiers.auto.spread import Spread

_WIDEST_MANHATTAN = 1000


@attrs.frozen
class Recipe:
    """A kernel member: its view, the weights of the view's columns, and a metric to learn."""

    on_pattern: bool
    weighting: Callable[[Spread], Reals]
    metric: metrics.Metric | None
    kernel: Kernel

    def suited_to(self, columns: int) -> "Recipe":
        """Over very many columns, squared distances rank rows much as Manhattan distances do, and
        take a tenth of the time."""
        if self.kernel.distance != "manhattan" or columns <= _WIDEST_MANHATTAN:
            return self
        kernel = attrs.evolve(self.kernel, distance="squared")
        return attrs.evolve(self, weighting=partial(_with_size, power=0.5), kernel=kernel)


def _by_total(spread: Spread) -> Reals:
    return spread.by_total


def _by_use(spread: Spread, power: float) -> Reals:
    return spread.by_within * spread.use**power


def _with_size(spread: Spread, power: float = 1) -> Reals:
    """A pattern's last column, its size, counts as a quarter of the others."""
    weights = _by_use(spread, power / 2)
    weights[-1] *= max(1, (len(weights) - 1) / 4) ** power
    return weights


RECIPES = (
    Recipe(False, _by_total, None, Kernel("squared", 1 / 2, 0.1)),
    Recipe(False, partial(_by_use, power=0.5), metrics.local(0.3), Kernel("squared", 1 / 6, 0.1)),
    Recipe(False, partial(_by_use, power=0), metrics.local(0.01), Kernel("euclidean", 2, 0.01)),
    Recipe(False, partial(_by_use, power=1), metrics.factors, Kernel("euclidean", 2, 0.08)),
    Recipe(True, _with_size, None, Kernel("manhattan", 2, 0.3)),
    Recipe(True, partial(_by_use, power=0), metrics.local(0.1), Kernel("euclidean", 2, 0.3)),
)
MEMBERS = len(RECIPES) + 1  # LDA is the last

# Log-odds of the members' shares, fitted to 37 public and made-up data sets.
_IF_CORRELATED = np.array([-0.7, 0.5, 0.3, 0.9, 0.3, 0.1, -1.4])
_IF_UNCORRELATED = np.array([1.8, -0.4, -2.6, -0.8, 1.6, -3.3, 3.7])
_IF_SMALLEST = np.array([4.1, -1.7, -2.1, -2.3, 1.1, 0.6, 0.3])


def expected_odds(shrinkage: float, columns: int, classes: int) -> Floats:
    """The log-odds of each member's share, from the table's shape and LDA's ``shrinkage``.

    Where the columns' correlations look like chance, a learned metric is mostly noise, and the
    simplest members win. With few columns and classes, a few rows can already trace a curve.
    """
    doubt, smallness = shrinkage**2, (4 / max(columns, 2) / classes) ** 2
    odds: Floats = (1 - doubt) * _IF_CORRELATED + doubt * _IF_UNCORRELATED
    return odds + smallness * _IF_SMALLEST
