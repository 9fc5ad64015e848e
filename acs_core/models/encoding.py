"""Features as users have them, to standardised numbers with no gaps."""

from collections import Counter
from typing import Self

import attrs
import numpy as np

from acs_core.arrays import Array, Floats, Ints
from acs_core.cells import is_missing, is_number

# A column of names or IDs would otherwise add a column for every row.
_MOST_LEVELS = 50


@attrs.frozen(eq=False)
class Encoder:
    """Learned from training rows alone: a number becomes its z-score, a missing number the mean,
    and a text column one 0/1 column for each of its commonest values."""

    numeric: Ints
    centre: Floats
    scale: Floats
    levels: dict[int, list[str]]

    @classmethod
    def learn(cls, features: Array) -> Self:
        """From a float array with NaN for gaps, or an object array that also holds text."""
        levels = {}
        if features.dtype == object:
            for position, cells in enumerate(features.T):
                seen = Counter(c for c in cells if isinstance(c, str) and not is_missing(c))
                if not all(map(is_number, seen)):
                    ranked = sorted(seen, key=lambda level: (-seen[level], level))
                    levels[position] = ranked[:_MOST_LEVELS]
        numeric = np.array([j for j in range(features.shape[1]) if j not in levels], np.intp)
        return cls(numeric, *_moments(_numbers(features, numeric)), levels)

    def encode(self, features: Array) -> Floats:
        """Shape (rows, encoded columns). A value not seen in training is all zeros."""
        scores = _numbers(features, self.numeric) - self.centre
        scores /= self.scale
        scores[np.isnan(scores)] = 0
        if not self.levels:
            return scores
        flags = [
            features[:, position].astype(str)[:, None] == np.array(levels)
            for position, levels in self.levels.items()
        ]
        return np.hstack([scores, *flags])


def _numbers(features: Array, columns: Ints) -> Floats:
    if features.dtype != object:
        return features if len(columns) == features.shape[1] else features[:, columns]
    cells = features[:, columns]
    try:
        return cells.astype(np.float64)
    except ValueError:  # text where the training rows had none
        unknown = np.vectorize(lambda c: isinstance(c, str) and not is_number(c), otypes=[bool])
        return np.where(unknown(cells), np.nan, cells).astype(np.float64)


def _moments(numbers: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation. A constant's is infinite, so it encodes as 0."""
    low = np.fmin.reduce(numbers, axis=0)
    spread = np.fmax.reduce(numbers, axis=0) - low
    varies = spread > 0
    low, spread = np.where(varies, low, 0), np.where(varies, spread, 1)
    unit = numbers - low  # within [0, 1] below, so that no square overflows or underflows
    unit /= spread
    unit[:, ~varies] = 0
    gaps = np.isnan(unit).any()
    mean = np.nanmean(unit, axis=0) if gaps else unit.mean(axis=0)
    deviation = np.nanstd(unit, axis=0) if gaps else unit.std(axis=0)
    return low + mean * spread, np.where(varies, deviation * spread, np.inf)
