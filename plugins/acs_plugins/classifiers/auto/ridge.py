"""Kernel ridge regression with the kernel exp(−distance / width) + 1.

A fit is made in single precision, which halves its time. Rows are scored in their own precision.
"""

from typing import Literal, Self

import attrs
import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.distance import cdist, pdist, squareform

from acs_plugins.classifiers._classes import Reals

Distance = Literal["euclidean", "squared", "manhattan"]

# For rows that are all equal, whose computed distances are only rounding.
_LEAST_WIDTH = 1e-4
# Each row is set this far from all others, for each unit of |row|². That outweighs the rounding of
# single precision, which could otherwise leave near-copies with a kernel that has no factor.
_APART = 1e-5
_CELLS_AT_ONCE = 2**16


@attrs.frozen
class Kernel:
    """``width`` is in units of the mean distance between rows; ``ridge`` smooths the fit."""

    distance: Distance
    width: float
    ridge: float


def distances(rows: Reals, others: Reals, distance: Distance) -> Reals:
    """Shape (rows, others)."""
    found: Reals
    if distance == "manhattan":
        found = cdist(rows, others, "cityblock")
        return found
    found = rows @ others.T
    found *= -2
    found += np.einsum("ij,ij->i", rows, rows)[:, None]
    found += np.einsum("ij,ij->i", others, others)
    np.abs(found, out=found)
    return found if distance == "squared" else np.sqrt(found, out=found)


def distances_between(rows: Reals, distance: Distance) -> Reals:
    """Shape (rows, rows)."""
    found: Reals
    if distance == "manhattan":
        found = squareform(pdist(rows, "cityblock").astype(rows.dtype), checks=False)
        return found
    found = rows @ rows.T * -2 if rows.shape[1] > len(rows) else rows @ (-2 * rows.T)
    squares = found.diagonal() * (-(1 + _APART) / 2)
    found += squares[:, None]
    found += squares
    np.abs(found, out=found)
    found.flat[:: len(found) + 1] = 0
    return found if distance == "squared" else np.sqrt(found, out=found)


@attrs.frozen(eq=False)
class Ridge:
    """A weighted sum of kernels, one on each of ``rows``. ``dual`` has shape (rows, classes)."""

    centre: Reals
    rows: Reals
    distance: Distance
    width: float
    dual: Reals

    @classmethod
    def learn(cls, rows: Reals, targets: Reals, kernel: Kernel) -> Self:
        """The exact fit."""
        centre = rows.mean(axis=0)  # far from the origin, small distances are lost to rounding
        rows = rows - centre
        between = distances_between(rows, kernel.distance)
        width = max(kernel.width * float(between.mean()), _LEAST_WIDTH)
        system = _similarities(between, width)
        system.flat[:: len(system) + 1] += kernel.ridge
        factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
        dual = cho_solve(factor, targets, check_finite=False)
        return cls(centre, rows, kernel.distance, width, dual)

    def scores(self, rows: Reals) -> Reals:
        """Shape (rows, classes)."""
        own, dual = (each.astype(rows.dtype, copy=False) for each in (self.rows, self.dual))
        scores = np.empty((len(rows), dual.shape[1]), rows.dtype)
        step = _CELLS_AT_ONCE // len(own) + 1
        for start in range(0, len(rows), step):
            apart = distances(rows[start : start + step] - self.centre, own, self.distance)
            scores[start : start + step] = _similarities(apart, self.width) @ dual
        return scores


def _similarities(apart: Reals, width: float) -> Reals:
    apart *= -1 / width
    np.exp(apart, out=apart)
    apart += 1
    return apart
