"""What each member of ``auto`` is, and how much is expected of it before any row is held out."""

from collections.abc import Callable

import attrs
import numpy as np

from acs_plugins.classifiers._classes import Floats, Reals
from acs_plugins.classifiers.auto import metrics
from acs_plugins.classifiers.auto.ridge import Kernel
from acs_plugins.classifiers.auto.spread import Spread

Weighting = Callable[[Spread], Reals]

MEMBERS = 7  # six kernels, and then LDA
_FEW_ROWS = 150
_WIDEST_MANHATTAN = 1000
# Log-odds of the members' shares, fitted to 37 public and made-up data sets.
_IF_CORRELATED = np.array([-0.8, 0.5, 0.2, 0.9, 0.4, 0.2, -1.4])
_IF_UNCORRELATED = np.array([2.5, -1.1, -2.9, -1.4, 1.3, -2.4, 3.9])
_IF_SMALLEST = np.array([3.7, -2.0, -1.7, -2.2, 0.8, 1.2, 0.4])


@attrs.frozen
class Recipe:
    """A kernel member: its view, the weights of the view's columns, and a metric to learn."""

    on_pattern: bool
    weighting: Weighting
    metric: metrics.Metric | None
    kernel: Kernel


def recipes(rows: int, columns: int) -> list[Recipe]:
    """The kernel members for a table of that shape."""
    # With plenty of rows, the common factors need less smoothing, and less weighting by use.
    few = min(max(_FEW_ROWS / rows, 0.1), 1)
    # Over very many columns, squared distances rank rows much as Manhattan's do, and far quicker.
    by_column = (
        Recipe(True, _with_size(1), None, Kernel("manhattan", 2, 0.3))
        if columns <= _WIDEST_MANHATTAN
        else Recipe(True, _with_size(0.5), None, Kernel("squared", 2, 0.3))
    )
    return [
        Recipe(False, lambda spread: spread.by_total, None, Kernel("squared", 1 / 2, 0.1)),
        Recipe(False, _by_use(0.5), metrics.local(0.3), Kernel("squared", 1 / 6, 0.1)),
        Recipe(False, _by_use(0), metrics.local(0.01), Kernel("euclidean", 2, 0.01)),
        Recipe(False, _by_use(few), metrics.factors, Kernel("euclidean", 2, 0.08 * few)),
        by_column,
        Recipe(True, _by_use(0), metrics.local(0.1), Kernel("euclidean", 2, 0.3)),
    ]


def expected_odds(shrinkage: float, columns: int, classes: int) -> Floats:
    """The log-odds of each member's share, from the table's shape and LDA's ``shrinkage``.

    Where the columns' correlations look like chance, a learned metric is mostly noise, and the
    simplest members win. With few columns and classes, a few rows can already trace a curve.
    """
    doubt, smallness = shrinkage**2, (4 / max(columns, 2) / classes) ** 2
    odds: Floats = (1 - doubt) * _IF_CORRELATED + doubt * _IF_UNCORRELATED
    odds += smallness * _IF_SMALLEST
    return odds


def _by_use(power: float) -> Weighting:
    return lambda spread: spread.by_within * spread.use**power


def _with_size(power: float) -> Weighting:
    """A pattern's last column, its size, counts as a quarter of the others."""

    def weighting(spread: Spread) -> Reals:
        weights = _by_use(power / 2)(spread)
        weights[-1] *= max(1, (len(weights) - 1) / 4) ** power
        return weights

    return weighting
