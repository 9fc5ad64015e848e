"""The members' weights, from their scores on rows that they have not seen."""

import numpy as np
from scipy.optimize import minimize

from acs_plugins.classifiers._classes import Floats, Ints, softmax, thinned
from acs_plugins.classifiers.auto.committee import ALL_ALIKE, MEMBERS, SIMPLEST, Committee
from acs_plugins.classifiers.lda import LdaFit

_FOLDS = 5
_LONGEST_RUN = 10
# Fifteen weights are well settled by this many rows, so a large table is tuned on a sample.
_MOST_ROWS = 1500
_ENOUGH_HELD_OUT = 500
# The price of straying from the expected shares, and of confidence. Both are fixed, so they
# steady a few dozen held-out rows and give way to hundreds.
_LEAST_TRUST = 0.3
_TRUST_IN_THE_SIMPLEST = 4  # more would help with wrong labels, and harm on curved boundaries
_MODESTY = 0.003


def member_weights(features: Floats, classes: Ints, zero: Floats, given: Ints | None) -> Floats:
    """Non-negative weights that minimise the class-balanced log-loss of held-out rows.

    Where the columns' correlations look like chance, a learned metric is mostly noise, and the
    simplest members are expected to win. That shows long before held-out accuracy can show it.
    """
    rows = thinned(classes, _MOST_ROWS, np.random.default_rng(0))
    rows = rows[np.argsort(classes[rows], kind="stable")]
    features, classes = features[rows], classes[rows]
    folds = _folds(classes) if given is None else _merged(given[rows], classes)
    everyone = np.ones(MEMBERS, bool)
    scores, truth = [], []
    for fold in np.unique(folds[folds >= 0]):
        held = folds == fold
        committee = Committee.learn(features[~held], classes[~held], zero, everyone)
        scores.append(committee.scores(features[held]))
        truth.append(classes[held])
        if sum(map(len, truth)) >= _ENOUGH_HELD_OUT:
            break
    doubt = LdaFit.learn(features, classes).shrinkage ** 2
    shares: Floats = (1 - doubt) * ALL_ALIKE + doubt * SIMPLEST
    if not scores:
        return shares
    trust = _LEAST_TRUST + _TRUST_IN_THE_SIMPLEST * doubt
    return _fitted(np.vstack(scores), np.concatenate(truth), shares, trust)


def _folds(classes: Ints) -> Ints:
    """Deal each class in short runs. ``classes`` is sorted; a class's only row gets −1.

    Repeated readings of a specimen are usually adjacent, and a run keeps most of them together.
    Longer runs would make every fold an extrapolation in a table that is sorted by a column.
    """
    counts = np.bincount(classes)
    places = np.arange(len(classes)) - (counts.cumsum() - counts)[classes]
    runs = _FOLDS * -(-counts // (_FOLDS * _LONGEST_RUN))
    return np.where(counts[classes] > 1, places * runs[classes] // counts[classes] % _FOLDS, -1)


def _merged(given: Ints, classes: Ints) -> Ints:
    """The given folds, joined into five. A class that lies in only one of those gets −1."""
    folds = np.unique(given, return_inverse=True)[1] % _FOLDS
    present = np.zeros((classes.max() + 1, _FOLDS), bool)
    present[classes, folds] = True
    return np.where(present.sum(axis=1)[classes] > 1, folds, -1)


def _fitted(scores: Floats, classes: Ints, shares: Floats, trust: float) -> Floats:
    worth = 1 / np.bincount(classes)[classes]
    worth /= worth.mean()
    truth, flat = np.eye(scores.shape[1])[classes], scores.reshape(-1, MEMBERS)

    def loss(weights: Floats) -> tuple[float, Floats]:
        said, total = softmax((flat @ weights).reshape(truth.shape)), weights.sum()
        astray = weights - shares * total
        value = -worth @ np.log((said * truth).sum(axis=1) + 1e-300)
        value += trust * astray @ astray + _MODESTY * total**2
        slope = (worth[:, None] * (said - truth)).ravel() @ flat
        return value, slope + 2 * (trust * (astray - astray @ shares) + _MODESTY * total)

    found: Floats = minimize(loss, 5 * shares, jac=True, bounds=[(0, None)] * MEMBERS, tol=1e-6).x
    # Where, by luck, no member beats chance, still guess rather than name the first class.
    return found + max(0.0, 1 - float(found.sum())) * shares
