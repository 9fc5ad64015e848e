"""Reasons that are chosen from what a plan's line shows, so that they cannot contradict it."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

import acs_core as acs
from acs_plugins.samplers._votes import Floats, Ints

Mask = NDArray[np.bool_]

_NOTABLY = 0.15  # of the mean count
_OFTEN = 0.1  # of a class's rows that are missed
_DEAR = 1.5  # times the cheapest price; likewise for the shares in use


def worded(
    request: acs.Request, counts: Ints, more: Mapping[str, Mask], fewer: Mapping[str, Mask]
) -> list[str]:
    """For each class the first reason that holds: from ``more`` where its count is above the
    mean, and from ``fewer`` where it is below."""
    even = counts[request.most > 0].mean()
    margin = max(_NOTABLY * even, 0.99)
    above, below = counts > even + margin, (counts < even - margin) | (counts == 0)
    holds = {
        **{reason: above & where for reason, where in more.items()},
        "fills the batch": above,
        **{reason: below & where for reason, where in fewer.items()},
        "others gain more": below,
    }
    reasons: list[str] = np.select(list(holds.values()), list(holds), "an even share").tolist()
    return reasons


def by_confusion(request: acs.Request, over_even: Floats, mixed: Mask, counts: Ints) -> list[str]:
    """Why ``boundary`` gave these counts.

    Args:
        over_even: Each class's part of the best mix, over its part of an even one.
        mixed: The classes that are not told from another better than by chance.
    """
    history, costs, priors = request.history, request.costs, request.priors
    missed, held, said = np.round(1 - history.recalls(), 9), history.counts(), history.predictions()
    called = np.isin(np.arange(len(held)), said[said != history.truth])
    wanted, unwanted = over_even > 1.1, over_even < 0.9
    more = {
        "often confused": wanted & (missed > _OFTEN),
        "low cost": _DEAR * costs < costs.max(),
        "common in use": priors > _DEAR * priors.min(),
        "has few rows": held < held.mean(),
        "sometimes confused": wanted & (missed > 0),
        "others taken for it": wanted & called,
        "near another class": wanted,
    }
    fewer = {
        "rarely confused": unwanted & (missed <= _OFTEN),
        "high cost": costs > _DEAR * costs.min(),
        "rare in use": _DEAR * priors < priors.max(),
        "has many rows": held > 1.1 * held.mean(),
        "rows would not help": mixed & (missed > 0.25),
    }
    return worded(request, counts, more, fewer)
