"""The members' weights, from their scores on rows that they have not seen."""

import numpy as np
from scipy.optimize import minimize

from acs_plugins.classifiers._classes import Floats, Ints, softmax, thinned
from acs_plugins.classifiers.auto.committee import MEMBERS, Committee

_FOLDS = 5
# Fifteen weights are well settled by this many rows, so a large table is tuned on a sample.
_MOST_ROWS = 1500
_ENOUGH_HELD_OUT = 500
# A few dozen held-out rows say little: these pull the weights together, and their sum down.
_EVENNESS = 0.3
_MODESTY = 0.003
_UNTRIED = np.full(MEMBERS, 0.2)


def member_weights(features: Floats, classes: Ints, zero: Floats) -> Floats:
    """Non-negative weights that minimise the class-balanced log-loss of held-out rows."""
    rows = thinned(classes, _MOST_ROWS, np.random.default_rng(0))
    rows = rows[np.argsort(classes[rows], kind="stable")]
    features, classes = features[rows], classes[rows]
    folds, everyone = _folds(classes), np.ones(MEMBERS, bool)
    scores, truth = [], []
    for fold in np.unique(folds[folds >= 0]):
        held = folds == fold
        committee = Committee.learn(features[~held], classes[~held], zero, everyone)
        scores.append(committee.scores(features[held]))
        truth.append(classes[held])
        if sum(map(len, truth)) >= _ENOUGH_HELD_OUT:
            break
    return _fitted(np.vstack(scores), np.concatenate(truth)) if scores else _UNTRIED


def _folds(classes: Ints) -> Ints:
    """Runs of each class's rows, so that repeated readings, which are usually adjacent, stay
    together. ``classes`` is sorted. A class's only row is never held out, and gets −1."""
    counts = np.bincount(classes)
    places = np.arange(len(classes)) - (counts.cumsum() - counts)[classes]
    return np.where(counts[classes] > 1, places * _FOLDS // counts[classes], -1)


def _fitted(scores: Floats, classes: Ints) -> Floats:
    worth = 1 / np.bincount(classes)[classes]
    worth /= worth.mean()
    truth, flat = np.eye(scores.shape[1])[classes], scores.reshape(-1, scores.shape[2])

    def loss(weights: Floats) -> tuple[float, Floats]:
        said, uneven = softmax((flat @ weights).reshape(truth.shape)), weights - weights.mean()
        value = -worth @ np.log((said * truth).sum(axis=1) + 1e-300)
        value += _EVENNESS * uneven @ uneven + _MODESTY * weights.sum() ** 2
        slope = (worth[:, None] * (said - truth)).ravel() @ flat
        return value, slope + 2 * (_EVENNESS * uneven + _MODESTY * weights.sum())

    found: Floats = minimize(loss, _UNTRIED, jac=True, bounds=[(0, None)] * MEMBERS, tol=1e-6).x
    # Where no member beats chance, guess with them all, rather than always the first class.
    return found if found.any() else _UNTRIED / 100
