"""Kernel ridge regression with the kernel exp(−distance / width) + 1."""

from typing import Self

import attrs
import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.distance import cdist

from acs_plugins.classifiers._classes import Floats

# One fit passes through its rows; the other smooths over wrong labels and overlap.
RIDGES = (1e-3, 0.3)
# For rows that are all equal, whose computed distances are only rounding.
_LEAST_WIDTH = 1e-2
_CELLS_AT_ONCE = 2**18


def distances(rows: Floats, others: Floats, manhattan: bool = False) -> Floats:
    """Shape (rows, others)."""
    found: Floats
    if manhattan:
        found = cdist(rows, others, "cityblock")
        return found
    found = rows @ (-2 * others.T)
    found += np.einsum("ij,ij->i", rows, rows)[:, None]
    found += np.einsum("ij,ij->i", others, others)
    return np.sqrt(np.maximum(found, 0, out=found), out=found)


@attrs.frozen(eq=False)
class Ridge:
    """A weighted sum of kernels, one on each row.

    ``rows`` and ``dual``, of shape (rows, classes, ridges), are nearly all of a large model's
    memory, and so are stored in single precision. Sums are in double.
    """

    centre: Floats
    rows: NDArray[np.float32]
    manhattan: bool
    width: float
    dual: NDArray[np.float32]

    @classmethod
    def learn(cls, rows: Floats, targets: Floats, ridges: Floats, manhattan: bool = False) -> Self:
        """One exact fit for each of ``ridges``, which share the kernel."""
        centre = rows.mean(axis=0)  # far from the origin, small distances are lost to rounding
        rows = (rows - centre).astype(np.float32)
        precise = rows.astype(np.float64)
        between = distances(precise, precise, manhattan)
        width = max(2 * float(between.mean()), _LEAST_WIDTH)
        kernel, duals = _kernel(between, width), []
        for ridge in ridges:
            system = kernel.copy()
            system.flat[:: len(system) + 1] += ridge
            factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
            duals.append(cho_solve(factor, targets, check_finite=False))
        return cls(centre, rows, manhattan, width, np.stack(duals, axis=-1, dtype=np.float32))

    def scores(self, rows: Floats) -> Floats:
        """Shape (rows, classes, ridges)."""
        dual, step = self.dual.reshape(len(self.rows), -1), _CELLS_AT_ONCE // len(self.rows) + 1
        scores, own = np.empty((len(rows), dual.shape[1])), self.rows.astype(np.float64)
        for start in range(0, len(rows), step):
            apart = distances(rows[start : start + step] - self.centre, own, self.manhattan)
            scores[start : start + step] = _kernel(apart, self.width) @ dual
        return scores.reshape(len(rows), *self.dual.shape[1:])


def gradient_scatter(rows: Floats, targets: Floats) -> Floats:
    """The sum of the outer products of every class's score gradient at every row."""
    fit, apart = Ridge.learn(rows, targets, np.array(RIDGES[:1])), distances(rows, rows)
    slopes = np.exp(-apart / fit.width) / np.where(apart > 1e-5 * fit.width, apart, np.inf)
    scatter = np.zeros((rows.shape[1], rows.shape[1]))
    for dual in fit.dual[..., 0].T:
        gradients = slopes @ (dual[:, None] * rows) - (slopes @ dual)[:, None] * rows
        scatter += gradients.T @ gradients
    return scatter / fit.width**2


def _kernel(apart: Floats, width: float) -> Floats:
    apart *= -1 / width
    np.exp(apart, out=apart)
    apart += 1
    return apart
