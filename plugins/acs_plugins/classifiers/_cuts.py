"""The best single cut of a column, for ``linear`` and for each round of ``adaboost``.

Cut number i has i values below it, so cut 0 is no cut at all.
"""

import numpy as np

from acs_plugins.classifiers._line import Floats, Ints, running, slack

_RELUCTANCE = 1e-9  # of the total weight: above rounding, and below any real difference in error


def reluctance(classes: int, values: int) -> Floats:
    """A tiny price for giving each class to each value, shape (classes, values).

    Of cuts with equal error it prefers the one that leaves the most values to the negative
    class, and then the one that puts the positive class higher.
    """
    places = np.linspace(0, -0.001, values)
    return np.outer(
        np.sqrt(np.arange(classes)) * (_RELUCTANCE / values), np.exp(places, out=places)
    )


def best_cuts(worth: Floats) -> tuple[Ints, Ints, Ints]:
    """For each table of shape (classes, values): the cut, and the class below and above it, that
    collect the most worth."""
    sums = running(worth)
    totals, scores = sums[..., -1].copy(), sums.max(axis=1)
    scores += np.subtract(totals[..., None], sums, out=sums).max(axis=1)
    cuts = scores.argmax(axis=1)
    above = sums[np.arange(len(worth)), :, cuts]
    return cuts, (totals - above).argmax(axis=1), above.argmax(axis=1)


def sides(values: Floats, cuts: Ints, classes: Ints, queries: Floats) -> Ints:
    """Each query's class. The last axis of ``classes`` has one for each stretch between the cuts.

    A cut lies midway between two values. A query right on it goes to the lower class number.
    """
    low, high = values[cuts - 1], values[cuts]
    margins = np.minimum(slack(low, np.abs(high)) / 2, high / 4 - low / 4)
    middles, last = low / 2 + high / 2, np.nextafter(high, low)
    either = [
        (middles + each).clip(low, last).searchsorted(queries) for each in (margins, -margins)
    ]
    return np.minimum(classes[..., either[0]], classes[..., either[1]])
