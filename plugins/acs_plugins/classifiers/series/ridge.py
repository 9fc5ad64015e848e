"""Kernel ridge on one view. Its leave-one-out scores come with the fit, in closed form."""

from typing import Literal, Self

import attrs
import numpy as np
from scipy.linalg import lapack
from scipy.spatial.distance import cdist

from acs_plugins.classifiers._classes import Floats, Ints
from acs_plugins.features._signals import Samples

Kernel = Literal["linear", "euclidean", "cityblock"]

_ROWS_FOR_QUARTILES = 33
_WILDEST = 2.5  # spreads, which a softened value nears and never passes


@attrs.frozen(eq=False)
class Softening:
    """Each column in units of its spread, with its tails drawn in so that no wild row rules."""

    centre: Samples
    inverse_spread: Samples

    @classmethod
    def learn(cls, rows: Samples) -> Self:
        picks = np.linspace(0, len(rows) - 1, min(len(rows), _ROWS_FOR_QUARTILES)).astype(np.intp)
        ordered, last = np.sort(np.ascontiguousarray(rows[picks].T)), len(picks) - 1
        centre = (ordered[:, last // 2] + ordered[:, -(-last // 2)]) / 2
        middle = ordered[:, last - last // 8] - ordered[:, last // 8]
        apart = rows - centre
        spread = np.sqrt(np.einsum("ij,ij->j", apart, apart) / len(rows))
        spread = np.where(middle > 0, np.minimum(spread, 2 * middle), spread)
        return cls(centre, 1 / np.where(spread > 1e-15, spread, np.inf))

    def __call__(self, rows: Samples) -> Samples:
        soft: Samples = rows - self.centre
        soft *= self.inverse_spread
        size = np.square(soft.clip(-1e9, 1e9, out=soft))
        size *= _WILDEST**-2
        size += 1
        soft /= np.sqrt(size, out=size)
        return soft


@attrs.frozen(eq=False)
class KernelFit:
    """Scores as a weighted sum of kernels and a free constant, with every class weighing the same.

    Attributes:
        rows: The training rows, or None for the linear kernel, whose ``weights`` are a column's.
        held_out: Each training row's scores, had it been left out, or its whole fold if given.
    """

    kernel: Kernel
    rows: Samples | None
    width: float
    weights: Samples
    constant: Floats
    held_out: Floats

    @classmethod
    def learn(
        cls, rows: Samples, classes: Ints, kernel: Kernel, ridge: float, folds: Ints | None = None
    ) -> Self:
        counts = np.bincount(classes)
        targets, centre = np.eye(len(counts))[classes], rows.mean(axis=0)
        if kernel == "linear":
            rows = rows - centre
            gram = (rows @ rows.T).astype(np.float64)
            width = float(gram.trace()) / len(rows) or 1.0
            gram /= width
        else:
            gram = _distances(rows, rows, kernel)
            np.fill_diagonal(gram, 0)
            width = 2 * float(gram.mean()) or 1.0
            gram = np.exp(gram / -width)
        gram.flat[:: len(rows) + 1] += ridge * counts[classes] / counts.mean()
        inverse = _inverse(gram)
        sums = inverse.sum(axis=1)
        inverse -= np.outer(sums, sums / sums.sum())
        dual, constant = inverse @ targets, sums @ targets / sums.sum()
        held_out = targets - dual / inverse.diagonal()[:, None]
        for fold in () if folds is None else np.unique(folds):
            if not (out := folds == fold).all():
                held_out[out] = targets[out] - np.linalg.solve(inverse[np.ix_(out, out)], dual[out])
        if kernel != "linear":
            return cls(kernel, rows, width, dual, constant, held_out)
        weights = rows.T @ (dual / width).astype(np.float32)
        return cls(kernel, None, width, weights, constant - centre @ weights, held_out)

    def scores(self, rows: Samples) -> Floats:
        """Shape (rows, classes)."""
        if self.rows is not None:
            rows = np.exp(_distances(rows, self.rows, self.kernel) / -self.width)
        scores: Floats = rows @ self.weights + self.constant
        return scores


def _distances(rows: Samples, others: Samples, kernel: Kernel) -> Floats:
    found: Floats
    if kernel == "cityblock":
        found = cdist(rows, others, kernel)
        return found
    rows, others = rows.astype(np.float64), others.astype(np.float64)
    found = (rows**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * rows @ others.T
    distances: Floats = np.sqrt(found.clip(0), out=found)
    return distances


def _inverse(gram: Floats) -> Floats:
    """By Cholesky's factors, which a ridge makes sure of."""
    half = np.triu(lapack.dpotri(lapack.dpotrf(gram)[0])[0])
    inverse: Floats = half + np.triu(half, 1).T
    return inverse
