"""How each column varies within the classes and between them."""

from typing import Self

import attrs
import numpy as np

from acs_plugins.classifiers._classes import Ints, Reals, class_means, mean_squares

# Of a column's whole variance, so that one which hardly varies within classes cannot rule alone.
_LEAST_WITHIN = 0.05
# Past this kurtosis, most of a column's spread comes from a few rows: a rare word, or a pixel at
# the edge of a picture. In units of that spread, its noise would drown the other columns.
_SPIKY, _LEAST_WEIGHT = 4, 0.1
_CONSTANT = 1e-9  # a variance that is only rounding


@attrs.frozen(eq=False)
class Spread:
    """A value for each column. The first two are 0 for a constant, and less for a spiky column.

    Attributes:
        by_within: What puts the column in units of its spread within a class.
        by_total: What puts it in units of its whole spread.
        use: The share of its variance that the class explains: its adjusted R².
    """

    by_within: Reals
    by_total: Reals
    use: Reals

    @classmethod
    def learn(cls, rows: Reals, classes: Ints) -> Self:
        """From softened rows."""
        means, shares = class_means(rows, classes), np.bincount(classes) / len(classes)
        centre, residuals = (shares @ means).astype(rows.dtype), means[classes]
        residuals -= rows
        within = mean_squares(residuals)
        total = within + (shares @ (means - centre) ** 2).astype(rows.dtype)
        total[total < _CONSTANT] = np.inf
        explained = 1 - within / total * ((len(rows) - 1) / max(len(rows) - len(means), 1))
        use = np.maximum(explained, 0) + 1e-3
        squares = np.square(np.subtract(rows, centre, out=residuals), out=residuals)
        kurtosis = mean_squares(squares) / total**2
        weight = (_SPIKY / np.maximum(kurtosis, _SPIKY)).clip(_LEAST_WEIGHT)
        return cls(weight / np.sqrt(within + _LEAST_WITHIN * total), weight / np.sqrt(total), use)
