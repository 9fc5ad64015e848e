"""Whether one set of sensors does worse than another on the same rows by more than chance."""

from typing import Self

import attrs
import numpy as np

from acs_core.arrays import Array, Floats, Ints, Mask


@attrs.frozen(eq=False)
class Sample:
    """Scored rows: each one's class, its specimen, and its part of the score, which sum to 1."""

    classes: Ints
    specimens: Ints
    weights: Floats = attrs.field(converter=lambda given: given / (given.sum() or 1))

    def take(self, rows: Array) -> Self:
        """Only those rows."""
        return type(self)(self.classes[rows], self.specimens[rows], self.weights[rows])

    @property
    def entropy(self) -> float:
        """The log-loss with no sensor at all."""
        shares = np.bincount(self.classes, self.weights)
        return float(-shares[shares > 0] @ np.log(shares[shares > 0]))

    def standard_error(self, values: Floats) -> float:
        """Of the weighted mean of a value a row. A specimen's readings count as one."""
        parts = self.weights * (values - values @ self.weights)
        return float(np.linalg.norm(np.bincount(self.specimens, parts)))

    def near_best(self, losses: Floats, errors: float, negligible: float) -> Mask:
        """Which lines of ``losses`` exceed the lowest by no more than noise, or next to nothing."""
        excess = losses - losses[(losses @ self.weights).argmin()]
        noise = errors * np.array([self.standard_error(each) for each in excess])
        near: Mask = excess @ self.weights <= np.maximum(noise, negligible)
        return near
