"""The members' weights, from their scores on rows that they have not seen."""

import numpy as np
from scipy.optimize import minimize

from acs_plugins.classifiers._classes import Floats, Ints, Reals, softmax, thinned
from acs_plugins.classifiers.auto.committee import Committee
from acs_plugins.classifiers.auto.members import MEMBERS, expected_odds
from acs_plugins.classifiers.auto.views import Viewed

_FOLDS = 5
_LONGEST_RUN = 10
# The weights are well settled by this many rows, so a large table is tuned on a sample.
_MOST_TRAINED, _MOST_HELD_OUT, _ENOUGH_HELD_OUT = 700, 1000, 250
_ENOUGH_A_CLASS = 4  # of those trained on, where there are very many classes
# How far a member's held-out log-loss, and its scores' correlation with the truth, move its odds.
_BY_LOSS, _BY_CORRELATION = 0.75, 8.8
_SHARPNESSES = (0.5, 1, 2, 3.5, 6, 10)
# The price of straying from the members' shares, which steadies a few dozen held-out rows and
# gives way to hundreds; and the price of confidence.
_TRUST = 200
_MODESTY = 0.008
# A member with a smaller share is not worth its time, of which it takes more on a large table.
_LEAST_SHARE, _LEAST_SHARE_IF_LARGE = 0.02, 0.08


def member_weights(viewed: Viewed, classes: Ints, given: Ints | None) -> Floats:
    """Non-negative weights for the members' scores. Rows of a ``given`` fold stay together.

    Each member's share follows from what is expected of it and how it does alone. The weights then
    minimise the class-balanced log-loss of the mix, at a price for leaving those shares.
    """
    folds = _folds(classes) if given is None else _merged(given, classes)
    shape, everyone = (viewed.plain.shape[1], int(classes.max()) + 1), np.ones(MEMBERS, bool)
    most_trained = max(_MOST_TRAINED, _ENOUGH_A_CLASS * shape[1])
    scores, truth, shrinkages = [], [], []
    for fold in np.unique(folds[folds >= 0]):
        trained = _at_most(most_trained, np.flatnonzero(folds != fold), classes)
        held = _at_most(_MOST_HELD_OUT, np.flatnonzero(folds == fold), classes)
        committee = Committee.learn(viewed[trained], classes[trained], everyone)
        scores.append(committee.scores(viewed[held]))
        truth.append(classes[held])
        shrinkages.append(committee.discriminant.shrinkage if committee.discriminant else 1)
        if sum(map(len, truth)) >= _ENOUGH_HELD_OUT:
            break
    if not scores:
        return _shares(expected_odds(1, *shape))
    said, right = np.concatenate(scores, axis=1), np.concatenate(truth)
    said -= said.mean(axis=2, keepdims=True)
    worth = 1 / np.bincount(right)[right]
    worth /= worth.sum()
    odds = expected_odds(float(np.mean(shrinkages)), *shape) + _merit(said, right, worth)
    weights = _fitted(said.astype(np.float64), right, worth * len(worth), _shares(odds))
    least = _LEAST_SHARE if len(classes) <= most_trained else _LEAST_SHARE_IF_LARGE
    kept: Floats = np.where(weights > least * weights.sum(), weights, 0)
    return kept * float(weights.sum() / kept.sum())


def _at_most(most: int, rows: Ints, classes: Ints) -> Ints:
    return rows[thinned(classes[rows], most, np.random.default_rng(0))]


def _folds(classes: Ints) -> Ints:
    """Deal each class in short runs. A class's only row gets −1.

    Repeated readings of a specimen are usually adjacent, and a run keeps most of them together.
    Longer runs would make every fold an extrapolation in a table that is sorted by a column.
    """
    counts = np.bincount(classes)
    places = np.argsort(np.argsort(classes, kind="stable")) - (counts.cumsum() - counts)[classes]
    runs = _FOLDS * -(-counts // (_FOLDS * _LONGEST_RUN))
    return np.where(counts[classes] > 1, places * runs[classes] // counts[classes] % _FOLDS, -1)


def _merged(given: Ints, classes: Ints) -> Ints:
    """The given folds, joined into five. A class that lies in only one of those gets −1."""
    folds = np.unique(given, return_inverse=True)[1] % _FOLDS
    present = np.zeros((classes.max() + 1, _FOLDS), bool)
    present[classes, folds] = True
    return np.where(present.sum(axis=1)[classes] > 1, folds, -1)


def _shares(odds: Floats) -> Floats:
    shares: Floats = softmax(odds[None])[0]
    return shares


def _merit(scores: Reals, classes: Ints, worth: Floats) -> Floats:
    """What each member adds to its log-odds. ``scores`` is (members, rows, classes), centred."""
    true, top = scores[:, np.arange(len(classes)), classes], scores.max(axis=2)
    below = scores - top[..., None]
    losses = [
        (np.log(np.exp(sharpness * below).sum(axis=2)) + sharpness * (top - true)) @ worth
        for sharpness in _SHARPNESSES
    ]
    sizes = np.einsum("mik,mik->mi", scores, scores) @ worth * (1 - 1 / scores.shape[2])
    merit: Floats = _BY_CORRELATION * (true @ worth) / np.sqrt(sizes + 1e-12)
    merit -= _BY_LOSS * np.sqrt(len(classes)) * np.log(np.min(losses, axis=0) + 0.05)
    return merit


def _fitted(scores: Floats, classes: Ints, worth: Floats, shares: Floats) -> Floats:
    flat, trust, true = scores.reshape(MEMBERS, -1), _TRUST / len(classes), np.arange(len(classes))

    def loss(weights: Floats) -> tuple[float, Floats]:
        said, total = softmax((weights @ flat).reshape(scores.shape[1:])), weights.sum()
        astray = weights - shares * total
        value = -float(worth @ np.log(said[true, classes] + 1e-300))
        value += float(trust * astray @ astray + _MODESTY * total**2)
        said[true, classes] -= 1
        slope = flat @ (worth[:, None] * said).ravel()
        return value, slope + 2 * (trust * (astray - astray @ shares) + _MODESTY * total)

    found: Floats = minimize(loss, 5 * shares, jac=True, bounds=[(0, None)] * MEMBERS, tol=1e-6).x
    # Where, by luck, no member beats chance, still guess rather than name the first class.
    found += max(0.0, 1 - float(found.sum())) * shares
    return found
