"""The two sets of coordinates that the members start from. Neither depends on the classes."""

from typing import Self

import attrs
import numpy as np

from acs_plugins.classifiers._classes import Floats, Ints, Reals, mean_squares

_IQR_OF_A_NORMAL = 1.349
_MOST_ROWS = 5000  # of a larger table, which are enough for its quartiles
_CELLS_AT_ONCE = 2**15


@attrs.frozen(eq=False)
class Softened:
    """Each column with its tails drawn in: arcsinh((value − median) / knee)."""

    median: Floats
    knee: Reals

    @classmethod
    def learn(cls, features: Floats) -> Self:
        """Values within about two standard deviations of the median stay nearly linear."""
        if len(features) > _MOST_ROWS:
            features = features[np.random.default_rng(0).choice(len(features), _MOST_ROWS, False)]
        origin, last = features.mean(axis=0), len(features) - 1
        ordered = np.subtract(features, origin, out=np.empty(features.shape, np.float32))
        ordered.sort(axis=0)
        low, median, high = (
            (ordered[last * quarter // 4] + ordered[-(-last * quarter // 4)]) / 2
            for quarter in (1, 2, 3)
        )
        knee = 2 * np.maximum((high - low) / _IQR_OF_A_NORMAL, 0.1 * np.sqrt(mean_squares(ordered)))
        knee[ordered[-1] - ordered[0] < 1e-9] = np.inf  # a constant, but for rounding
        return cls(origin + median, knee)

    def __call__(self, features: Floats, precision: type[np.floating]) -> Reals:
        rows: Reals = np.subtract(features, self.median, out=np.empty(features.shape, precision))
        step = _CELLS_AT_ONCE // rows.shape[1] + 1
        for start in range(0, len(rows), step):  # several times quicker than numpy's own arcsinh
            block = rows[start : start + step]
            block /= self.knee
            np.copysign(np.log(np.abs(block) + np.sqrt(block * block + 1)), block, out=block)
        return rows


@attrs.frozen(eq=False)
class Pattern:
    """Each row as its pattern across the columns, and last its overall size.

    A stronger sample or a brighter scene multiplies every reading, and leaves the pattern alone.
    """

    zero: Floats
    typical: Floats

    def __call__(self, features: Floats) -> Floats:
        parted = np.empty((len(features), features.shape[1] + 1))
        readings = np.subtract(features, self.zero, out=parted[:, :-1])
        readings /= self.typical
        size = np.abs(readings).mean(axis=1) + 1e-12
        readings /= size[:, None]
        parted[:, -1] = size
        return parted


@attrs.frozen(eq=False)
class Viewed:
    """Rows in both views."""

    plain: Reals
    pattern: Reals

    def __getitem__(self, rows: Ints) -> "Viewed":
        return Viewed(self.plain[rows], self.pattern[rows])


@attrs.frozen(eq=False)
class Views:
    """From standardised features to their softened columns, and their softened pattern."""

    softened: Softened
    pattern: Pattern
    softened_pattern: Softened

    @classmethod
    def learn(cls, features: Floats, zero: Floats) -> tuple[Self, Viewed]:
        """The views, and these rows in them in single precision. ``zero`` stands for no signal."""
        squares = mean_squares(features) - 2 * zero * features.mean(axis=0) + zero**2
        pattern = Pattern(zero, np.sqrt(np.abs(squares)) + 1e-12)
        parted = pattern(features)
        views = cls(Softened.learn(features), pattern, Softened.learn(parted))
        return views, views._softened(features, parted, np.float32)

    def __call__(self, features: Floats, precision: type[np.floating] = np.float64) -> Viewed:
        return self._softened(features, self.pattern(features), precision)

    def _softened(self, features: Floats, parted: Floats, precision: type[np.floating]) -> Viewed:
        return Viewed(self.softened(features, precision), self.softened_pattern(parted, precision))
