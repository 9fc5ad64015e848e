"""Linear maps, learned from a sample, under which classmates lie close together.

Each takes centred rows, their classes and the table's number of columns, and returns a matrix.
A shrinkage is the share of a scatter matrix that is replaced by a sphere of the same size.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import solve_triangular

from acs_plugins.classifiers._classes import Floats, Ints, class_means, one_hot
from acs_plugins.classifiers.auto.ridge import distances, gradient_scatter

Metric = Callable[[Floats, Ints, int], Floats]


def learned(metric: Metric, rows: Floats, classes: Ints) -> Floats:
    """The metric's matrix. With more columns than rows, it is found within the rows' span."""
    rows, columns = rows - rows.mean(axis=0), rows.shape[1]
    if columns <= len(rows):
        return metric(rows, classes, columns)
    basis, inside = np.linalg.qr(rows.T)
    matrix: Floats = basis @ metric(inside.T, classes, columns)
    return matrix


def factors(rows: Floats, classes: Ints, columns: int) -> Floats:
    """Keep what many columns have in common, and whiten the classes' spread in that."""
    common = rows.T @ rows
    common /= np.trace(common) + 1e-12
    residuals = (rows - class_means(rows, classes)[classes]) @ common
    return common @ _whitener(residuals.T @ residuals, 0.03, columns)


def sharp(rows: Floats, classes: Ints, columns: int) -> Floats:
    """Whiten the steps between classmates almost fully, which brings out faint contrasts."""
    return _whitener(_steps(rows, classes), 0.01, columns)


def local(rows: Floats, classes: Ints, columns: int) -> Floats:
    """Whiten those steps in part."""
    return _whitener(_steps(rows, classes), 0.3, columns)


def gradients(rows: Floats, classes: Ints, columns: int) -> Floats:
    """Stretch the directions in which a first fit's scores change."""
    first = _whitener(_steps(rows, classes), 0.5, columns)
    scatter = gradient_scatter(rows @ first, one_hot(classes) - 1 / (classes.max() + 1))
    return first @ _root(scatter, 0.1, columns)


def _steps(rows: Floats, classes: Ints) -> Floats:
    """The scatter of each row's differences from its two nearest classmates."""
    apart = np.where(classes[:, None] == classes, distances(rows, rows), np.inf)
    np.fill_diagonal(apart, np.inf)
    scatter, each = np.zeros((rows.shape[1], rows.shape[1])), np.arange(len(rows))
    for _ in range(2):
        nearest = apart.argmin(axis=1)
        steps = (rows - rows[nearest])[np.isfinite(apart[each, nearest])]
        scatter += steps.T @ steps
        apart[each, nearest] = np.inf
    return scatter


def _root(scatter: Floats, shrinkage: float, columns: int) -> Floats:
    shrunk = scatter * ((1 - shrinkage) * columns / (np.trace(scatter) + 1e-12))
    return np.linalg.cholesky(shrunk + shrinkage * np.eye(len(scatter)))


def _whitener(scatter: Floats, shrinkage: float, columns: int) -> Floats:
    root = _root(scatter, shrinkage, columns)
    inverse: Floats = solve_triangular(root, np.eye(len(root)), lower=True, check_finite=False)
    return inverse.T
