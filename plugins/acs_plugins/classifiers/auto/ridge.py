"""Kernel ridge regression with the kernel exp(−distance / width) + 1."""

from collections.abc import Iterator
from typing import Self

import attrs
import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.distance import cdist

from acs_plugins.classifiers._classes import Floats, Ints

_RIDGE = 1e-3
_CELLS_AT_ONCE = 2**19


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
    """A weighted sum of kernels, one on each centre."""

    centres: Floats
    manhattan: bool
    width: float
    dual: Floats

    @classmethod
    def learn(cls, rows: Floats, targets: Floats, centres: Ints, manhattan: bool = False) -> Self:
        """Exact when every row is a centre; otherwise Nyström's approximation."""
        between = distances(rows[centres], rows[centres], manhattan)
        width = 2 * float(between.mean()) or 1.0
        system = _kernel(between, width)
        system.flat[:: len(system) + 1] += _RIDGE
        if len(centres) < len(rows):
            system, sums = system * _RIDGE, np.zeros((len(centres), targets.shape[1]))
            for block in _blocks(len(rows), len(centres)):
                kernel = _kernel(distances(rows[block], rows[centres], manhattan), width)
                system += kernel.T @ kernel
                sums += kernel.T @ targets[block]
            targets = sums
        factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
        return cls(rows[centres], manhattan, width, cho_solve(factor, targets, check_finite=False))

    def scores(self, rows: Floats) -> Floats:
        """Shape (rows, classes)."""
        return np.vstack(
            [
                _kernel(distances(rows[block], self.centres, self.manhattan), self.width)
                @ self.dual
                for block in _blocks(len(rows), len(self.centres))
            ]
        )

    def gradient_scatter(self) -> Floats:
        """The sum of the outer products of every class's score gradient at every centre."""
        rows, apart = self.centres, distances(self.centres, self.centres)
        slopes = np.exp(-apart / self.width) / np.where(apart > 1e-5 * self.width, apart, np.inf)
        scatter = np.zeros((rows.shape[1], rows.shape[1]))
        for dual in self.dual.T:
            gradients = slopes @ (dual[:, None] * rows) - (slopes @ dual)[:, None] * rows
            scatter += gradients.T @ gradients
        return scatter


def _kernel(apart: Floats, width: float) -> Floats:
    apart *= -1 / width
    np.exp(apart, out=apart)
    apart += 1
    return apart


def _blocks(rows: int, centres: int) -> Iterator[slice]:
    step = max(1, _CELLS_AT_ONCE // centres)
    return (slice(start, start + step) for start in range(0, rows, step))
