"""One machine for each pair of classes, voting by confidence."""

from collections.abc import Callable

import numpy as np

from acs_plugins.classifiers._classes import Floats, softmax

# A row on a machine's margin gives the nearer class 95% of that machine's vote.
CONFIDENCE = 3.0
# A class that leads by one whole vote is about 50 times as probable.
LOG_ODDS_A_VOTE = 4.0
_MARGINS_AT_ONCE = 2**21


def vote(margins_of: Callable[[Floats], Floats], features: Floats, count: int) -> Floats:
    """The probabilities of ``count`` classes.

    ``margins_of`` gives a column for each pair (0, 1), (0, 2), ..., positive for its first class.
    """
    first, second = np.triu_indices(count, 1)
    votes = np.zeros((len(features), count))
    step = max(1, _MARGINS_AT_ONCE // len(first))
    for start in range(0, len(features), step):
        block = slice(start, start + step)
        lead = np.tanh(CONFIDENCE / 2 * margins_of(features[block])).T / 2
        np.add.at(votes[block].T, first, lead)
        np.subtract.at(votes[block].T, second, lead)
    return softmax(LOG_ODDS_A_VOTE * votes)
