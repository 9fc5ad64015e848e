"""One machine for each pair of classes, voting by confidence."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

import acs_core as acs
from acs_plugins.classifiers._classes import Floats, Ints, softmax

# A row on a machine's margin gives the nearer class 95% of that machine's vote.
CONFIDENCE = 3.0
# A class that leads by one whole vote is about 50 times as probable.
LOG_ODDS_A_VOTE = 4.0
_MARGINS_AT_ONCE = 2**21
PENALTY = acs.Parameter("C", high=1e12)
# With a huge C on classes that overlap, the solver would run for days. Others need far fewer.
_MOST_STEPS = 10_000_000


def fitted_svc(
    features: Floats, classes: Ints, weights: Floats | None = None, **settings: Any
) -> Any:
    """scikit-learn's ``SVC``, or an error if it cannot settle."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import SVC

    machine = SVC(max_iter=_MOST_STEPS, random_state=0, **settings)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        machine.fit(features, classes, sample_weight=weights)
    if machine.fit_status_:
        raise acs.AcsError(
            f"The SVM finds no boundary with C = {machine.C:g}, because the classes overlap. "
            "Give a smaller --parameter."
        )
    return machine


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
