"""A second opinion on labels: how well each class's own rows account for a row.

A classifier looks only at boundaries, and is too sure about odd rows that are labelled rightly.
Here each class is a Gaussian process over its rows, and a row's score is the variance that the
process leaves at it: small where the row lies among them, or in line with them.
"""

import numpy as np
from scipy.special import ndtri, softmax
from scipy.stats import rankdata

from acs_core.arrays import Floats, Ints
from acs_core.models.encoding import Encoder

_WIDTH = 3  # of the kernel, in median squared distances
_NOISE = 0.003
_MOST_ROWS = 300  # of a class
_WRONG = 0.03  # the share of labels that may be wrong, when the sharpness is chosen
_SHARPNESS = np.geomspace(0.5, 60, 14)


def class_probabilities(
    features: Floats, truth: Ints, specimens: Ints, classes: int, rng: np.random.Generator
) -> Floats:
    """Shape (rows, classes). A row's own specimen is never among the rows that account for it."""
    encoded = Encoder.learn(features).encode(features)
    points = ndtri(rankdata(encoded, axis=0) / (len(truth) + 1))  # no wild cell has a say
    order, squares = rng.permutation(len(truth)), (points**2).sum(axis=1)

    def distances(rows: Ints | slice, others: Ints) -> Floats:
        apart: Floats = squares[rows, None] - 2 * points[rows] @ points[others].T + squares[others]
        return apart.clip(0)

    some = distances(order[:_MOST_ROWS], order[:_MOST_ROWS])
    width = _WIDTH * (np.median(some[some > 1e-9]) if some.max() > 1e-9 else 1)
    variances = np.full((len(truth), classes), np.inf)
    for each in np.unique(truth):
        rows = order[truth[order] == each][:_MOST_ROWS]
        kernel = np.exp(-distances(slice(None), rows) / width)
        precision = np.linalg.inv(kernel[rows] + _NOISE * np.eye(len(rows)))
        weights = kernel @ precision
        variances[:, each] = 1 + _NOISE - (weights * kernel).sum(axis=1)
        for specimen in np.unique(specimens[rows]):  # what leaving it out gives back
            own, held = np.flatnonzero(specimens == specimen), specimens[rows] == specimen
            part = weights[own][:, held]
            back = np.linalg.solve(precision[np.ix_(held, held)], part.T)
            variances[own, each] += (part * back.T).sum(axis=1)
    scores = -np.log(np.maximum(variances, _NOISE))

    def likelihood(sharpness: float) -> float:
        given = softmax(sharpness * scores, axis=1)[np.arange(len(truth)), truth]
        return float(np.log((1 - _WRONG) * given + _WRONG / classes).sum())

    found: Floats = softmax(max(_SHARPNESS, key=likelihood) * scores, axis=1)
    return found
