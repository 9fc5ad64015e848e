"""Kernel ridge on many rows: halve them until each region is small enough for an exact fit.

The time then grows with the rows, not with their cube, and every row is still used.
"""

import attrs
import numpy as np

from acs_plugins.classifiers._classes import Reals
from acs_plugins.classifiers.auto.ridge import Kernel, Ridge

# A table is kept whole while that is quick. Past it, smaller regions make up for their number.
_MOST_ROWS_WHOLE = 1200
_MOST_ROWS_A_REGION = 500


@attrs.frozen(eq=False)
class Halves:
    """A fit on each side of a plane."""

    normal: Reals
    cut: float
    below: "Halves | Ridge"
    above: "Halves | Ridge"

    def scores(self, rows: Reals) -> Reals:
        """Shape (rows, classes)."""
        low = rows @ self.normal <= self.cut
        below = self.below.scores(rows[low])
        scores = np.empty((len(rows), below.shape[1]), below.dtype)
        scores[low], scores[~low] = below, self.above.scores(rows[~low])
        return scores


def regional(
    rows: Reals, targets: Reals, kernel: Kernel, most: int = _MOST_ROWS_WHOLE
) -> Halves | Ridge:
    """One fit, or for over ``most`` rows a cut across their longest axis, at the median."""
    if len(rows) <= most:
        return Ridge.learn(rows, targets, kernel)
    normal = _longest_axis(rows[:: len(rows) // most])
    along = rows @ normal
    below, above = (
        regional(rows[half], targets[half], kernel, _MOST_ROWS_A_REGION)
        for half in np.array_split(np.argsort(along, kind="stable"), 2)
    )
    return Halves(normal, float(np.median(along)), below, above)


def _longest_axis(rows: Reals) -> Reals:
    """By power iteration from the farthest row. A rough answer is enough."""
    rows = rows - rows.mean(axis=0)
    axis: Reals = rows[np.einsum("ij,ij->i", rows, rows).argmax()]
    for _ in range(8):
        axis = (rows @ axis) @ rows
        axis /= np.linalg.norm(axis) or 1
    return axis
