"""The coordinates that distances are measured in."""

from collections.abc import Callable
from typing import Self

import attrs
import numpy as np

from acs_plugins.classifiers._classes import Floats, Ints, class_means

View = Callable[[Floats], Floats]

_IQR_OF_A_NORMAL = 1.349
# Of a column's whole variance, so that one which hardly varies within classes cannot rule alone.
_LEAST_WITHIN = 0.05


@attrs.frozen(eq=False)
class Softened:
    """Each column with its tails drawn in, and in units of its spread within a class.

    Attributes:
        use: The share of each column's variance that the class explains: its adjusted R².
    """

    median: Floats
    knee: Floats
    scale: Floats
    use: Floats

    @classmethod
    def learn(cls, features: Floats, classes: Ints) -> Self:
        """Values within about two standard deviations of the median stay nearly linear."""
        ordered, last = np.sort(features, axis=0), len(features) - 1
        low, median, high = (
            (ordered[last * quarter // 4] + ordered[-(-last * quarter // 4)]) / 2
            for quarter in (1, 2, 3)
        )
        knee = 2 * np.maximum((high - low) / _IQR_OF_A_NORMAL, 0.1 * features.std(axis=0))
        knee[ordered[-1] - ordered[0] < 1e-9] = np.inf  # a constant, but for rounding
        rows = np.arcsinh((features - median) / knee)
        within = ((rows - class_means(rows, classes)[classes]) ** 2).mean(axis=0)
        total = rows.var(axis=0) + 1e-12
        freedom = last / max(last - classes.max(), 1)
        use = np.maximum(1 - within / total * freedom, 0) + 1e-3
        return cls(median, knee, 1 / np.sqrt(within + _LEAST_WITHIN * total), use)

    def __call__(self, features: Floats) -> Floats:
        rows = features - self.median
        rows /= self.knee
        np.arcsinh(rows, out=rows)
        rows *= self.scale
        return rows

    def useful(self, features: Floats) -> Floats:
        """The same, with each column shrunk unless it tells the classes apart."""
        rows = self(features)
        rows *= self.use
        return rows


@attrs.frozen(eq=False)
class Shape:
    """Each row as its pattern across the columns, and its overall size.

    A stronger sample or a brighter scene multiplies every reading, and leaves the pattern alone.
    """

    zero: Floats
    typical: Floats
    softened: Softened

    @classmethod
    def learn(cls, features: Floats, classes: Ints, zero: Floats) -> Self:
        """``zero`` is the row of features that stands for no signal."""
        typical = np.sqrt(((features - zero) ** 2).mean(axis=0)) + 1e-12
        return cls(zero, typical, Softened.learn(_parted((features - zero) / typical), classes))

    def __call__(self, features: Floats) -> Floats:
        rows = self.softened.useful(_parted((features - self.zero) / self.typical))
        rows[:, -1] *= max(1, features.shape[1] / 4)  # size counts as a quarter of the columns
        return rows


def _parted(readings: Floats) -> Floats:
    size = np.abs(readings).mean(axis=1, keepdims=True) + 1e-12
    return np.hstack([readings / size, size])
