"""Whether cuts on a value give the classes, for the checks on the label's source."""

import numpy as np
from scipy.special import gammaln

from acs_plugins.audits._shared import Floats, Ints, Mask

_SLIPS = 0.03  # of the rows of the second largest class may lie on the wrong side
_VALLEY = 2.2  # times sparser at a cut than beside it


def is_enough(truth: Ints, tries: int) -> bool:
    """Whether there are too many rows for any of so many values to sort them by chance."""
    counts = np.bincount(truth)[np.bincount(truth) > 0]
    orders = gammaln(len(truth) + 1) - gammaln(counts + 1).sum() - gammaln(len(counts) + 1)
    return len(counts) > 1 and bool(orders > np.log(1000 * tries))


def extra_changes(values: Floats, truth: Ints) -> Ints:
    """How much more often the class changes along each column than if it were sorted."""
    rows = np.random.default_rng(0).permutation(len(truth))  # so that ties are in no order
    along = truth[rows][np.argsort(values[rows], axis=0)]
    known = np.arange(1, len(rows))[:, None] < (~np.isnan(values)).sum(axis=0)
    changes: Ints = ((np.diff(along, axis=0) != 0) & known).sum(axis=0)
    return changes - (len(np.unique(truth)) - 1)


def separates(values: Floats, truth: Ints, extra: Ints) -> Mask:
    """For each column, whether each class has a stretch of it to itself, but for a few slips.
    ``extra`` is from ``extra_changes``."""
    most = 2 * int(_SLIPS * np.sort(np.bincount(truth))[-2])
    found: Mask = (extra >= 0) & (extra <= most) & (np.isnan(values).mean(axis=0) < 0.2)
    return found


def tight_cuts(values: Floats, truth: Ints) -> list[float]:
    """Where the classes meet along values that separate them; nothing if they meet in a valley."""
    order = np.argsort(values)[: (~np.isnan(values)).sum()]
    ordered, along = values[order] / 2, truth[order]
    counts = np.bincount(along)
    by_place = np.argsort(np.bincount(along, np.arange(len(along))) / np.maximum(counts, 1))
    places = np.unique(np.cumsum(counts[by_place]))
    places, sparser = places[(places > 0) & (places < len(along))], []
    for place in places:
        reach = min(place, len(along) - place)
        near, far = min(reach, max(3, reach // 6)), min(reach, max(5, reach * 9 // 10))
        at, beside = (
            (ordered[place + n - 1] - ordered[place - n]) / (2 * n - 1) for n in (near, far)
        )
        rest = (beside * (2 * far - 1) - at * (2 * near - 1)) / max(1, 2 * (far - near))
        sparser.append(at > _VALLEY * rest)
    if not sparser or np.mean(sparser) >= 0.5:
        return []
    return [float(ordered[place - 1] + ordered[place]) for place in places]
