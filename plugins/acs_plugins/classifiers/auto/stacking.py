"""The members' weights, from their scores on rows that they have not seen."""

import numpy as np
from scipy.optimize import minimize

from acs_plugins.classifiers._classes import Floats, Ints, one_hot, softmax, thinned
from acs_plugins.classifiers.auto.committee import MEMBERS, Committee

_FOLDS = 5
_MOST_ROWS = 2000
_ENOUGH_HELD_OUT = 400


def member_weights(features: Floats, classes: Ints) -> Floats:
    """Non-negative weights that minimise the class-balanced log-loss of held-out rows."""
    rows = thinned(classes, _MOST_ROWS, np.random.default_rng(0))
    rows = rows[np.argsort(classes[rows], kind="stable")]
    features, classes = features[rows], classes[rows]
    folds = np.where(np.bincount(classes)[classes] > 1, np.arange(len(rows)) % _FOLDS, -1)
    scores, truth = [], []
    for fold in np.unique(folds[folds >= 0]):
        held = folds == fold
        scores.append(Committee.learn(features[~held], classes[~held]).scores(features[held]))
        truth.append(one_hot(classes)[held])
        if sum(map(len, truth)) >= _ENOUGH_HELD_OUT:
            break
    return _fitted(np.vstack(scores), np.vstack(truth)) if scores else np.ones(MEMBERS)


def _fitted(scores: Floats, truth: Floats) -> Floats:
    worth = truth @ (1 / np.maximum(truth.sum(axis=0), 1))
    worth /= worth.mean()

    def loss(weights: Floats) -> tuple[float, Floats]:
        said, uneven = softmax(scores @ weights), weights - weights.mean()
        value = -worth @ np.log((said * truth).sum(axis=1) + 1e-300)
        slope = np.tensordot(worth[:, None] * (said - truth), scores)
        value += 0.1 * uneven @ uneven + 0.01 * weights.sum() ** 2
        return value, slope + 0.2 * uneven + 0.02 * weights.sum()

    found: Floats = minimize(loss, np.ones(MEMBERS), jac=True, bounds=[(0.01, None)] * MEMBERS).x
    return found
