"""Kernel ridge on many rows: halve them until each region is small enough for an exact fit.

The time then grows with the rows, not with their cube, and every row is still used.
"""

import attrs
import numpy as np

from acs_plugins.classifiers._classes import Reals
from acs_plugins.classifiers.auto.ridge import Kernel, Ridge

# A table is kept whole while that is quick. Past it, smaller regions make up for their number.
_MOST_ROWS_WHOLE = 1200
_MOST_ROWS_A_REGION = 750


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


def regional(rows: Reals, targets: Reals, kernel: Kernel) -> Halves | Ridge:
    """One fit, or for many rows a fit in each of some regions of equal size."""
    regions = 1 if len(rows) <= _MOST_ROWS_WHOLE else -(-len(rows) // _MOST_ROWS_A_REGION)
    return _divided(rows, targets, kernel, regions)


def _divided(rows: Reals, targets: Reals, kernel: Kernel, regions: int) -> Halves | Ridge:
    """Each cut lies across the rows' longest axis."""
    if regions == 1:
        return Ridge.learn(rows, targets, kernel)
    normal = _longest_axis(rows[:: len(rows) // _MOST_ROWS_A_REGION or 1])
    along = rows @ normal
    lower = regions // 2
    low, high = np.split(np.argsort(along, kind="stable"), [len(rows) * lower // regions])
    return Halves(
        normal,
        float(along[low[-1]] + along[high[0]]) / 2,
        _divided(rows[low], targets[low], kernel, lower),
        _divided(rows[high], targets[high], kernel, regions - lower),
    )


def _longest_axis(rows: Reals) -> Reals:
    """By power iteration from the farthest row. A rough answer is enough."""
    rows = rows - rows.mean(axis=0)
    axis: Reals = rows[np.einsum("ij,ij->i", rows, rows).argmax()]
    for _ in range(8):
        axis = (rows @ axis) @ rows
        axis /= np.linalg.norm(axis) or 1
    return axis
