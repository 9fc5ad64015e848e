"""Recalls and accuracies, with their 90% intervals."""

import attrs
import numpy as np

from acs_core.arrays import Floats, Ints

Z90 = 1.6448536269514722


@attrs.frozen
class Estimate:
    """An accuracy with its 90% interval, all fractions."""

    accuracy: float
    low: float
    high: float


def wilson(accuracy: float, trials: float) -> Estimate:
    """Wilson's score interval, which stays wide at 10 right of 10."""
    pull = Z90**2 / trials
    centre = (accuracy + pull / 2) / (1 + pull)
    half = np.sqrt(pull * accuracy * (1 - accuracy) + pull**2 / 4) / (1 + pull)
    low, high = np.clip([centre - half, centre + half], [0, accuracy], [accuracy, 1]).tolist()
    return Estimate(float(accuracy), low, high)


def confusion(truth: Ints, predicted: Ints, classes: int, weights: Floats | None = None) -> Floats:
    """The rows of each true class (down) by predicted class (across). -1 is no prediction."""
    scored = predicted >= 0
    cells = truth[scored] * classes + predicted[scored]
    counts = np.bincount(cells, None if weights is None else weights[scored], classes**2)
    return counts.reshape(classes, classes).astype(np.float64)


def recalls(matrix: Floats) -> Floats:
    """Each class's recall from a confusion matrix; NaN for a class with no rows."""
    rows = matrix.sum(axis=1)
    found = np.full(len(rows), np.nan)
    np.divide(matrix.diagonal(), rows, out=found, where=rows > 0)
    return found
