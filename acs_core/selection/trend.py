"""A power law through a curve's points, and the intervals around it."""

import math
from typing import Self

import attrs
import numpy as np

from acs_core.arrays import Floats
from acs_core.learning.scores import Z90, Estimate, wilson


@attrs.frozen
class Trend:
    """Error falls as a power of the rows. A size is a multiple of the rows held."""

    error: float
    exponent: float
    trials: float

    @classmethod
    def through(cls, sizes: Floats, errors: Floats, trials: float) -> Self:
        """The trend of errors that were measured at those sizes."""
        floor = 0.5 / trials
        x, y = np.log(sizes), np.log(errors + floor)
        slope = np.clip(-np.cov(x, y)[0, 1] / (x.var(ddof=1) + 1e-12), 0, 1.5)
        error = math.exp(y.mean() + slope * x.mean())
        trust = error * trials / (error * trials + 5)
        return cls(min(1, max(0, error - floor)), trust * slope + 0.2 * (1 - trust), trials)

    def at(self, size: float) -> Estimate:
        """The accuracy at that size."""
        accuracy = max(0, 1 - self.error * size**-self.exponent)
        return wilson(accuracy, self.trials / (1.4 + 0.4 * abs(math.log2(size))))

    def gain(self, size: float) -> Estimate:
        """What that size adds to today's accuracy."""
        gain = self.at(size).accuracy - self.at(1).accuracy
        half = Z90 * math.sqrt(0.15 * self.error / self.trials + 0.36 * gain**2)
        return Estimate(gain, gain - half, gain + half)
