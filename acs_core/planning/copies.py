"""Finds repeated readings of one specimen, which flatter held-out scores unless grouped."""

import numpy as np

from acs_core.data import Data
from acs_core.history import Collection
from acs_core.models.encoding import Encoder

_PROBES = 200
_MOST_COPIES = 30
_BY_CHANCE = 0.03  # of independent rows look like copies
_SHARE_TO_WARN = 0.25


def copy_warnings(history: Collection) -> tuple[str, ...]:
    """A warning if many rows have near-copies and no groups or folds say what to do with them."""
    if history.data.folds is not None or not history.assessable().any():
        return ()
    return ungrouped_copies(history.data)


def ungrouped_copies(data: Data) -> tuple[str, ...]:
    """The same warning, for rows of two classes or more, whatever their folds."""
    share = _share_with_copies(data) if data.groups is None else 0
    if share < _SHARE_TO_WARN:
        return ()
    return (
        f"About {share:.0%} of the rows have near-duplicates, which make held-out scores too "
        "high. If they are repeated readings of one specimen, name its column with --group.",
    )


def _share_with_copies(data: Data) -> float:
    """A row has copies if a few classmates are far closer to it than every other row is."""
    rows, truth = Encoder.learn(data.features).encode(data.features), data._codes
    squares = np.einsum("ij,ij->i", rows, rows)
    varying = max(1, int(rows.any(axis=0).sum()))
    closer = min(0.3, _BY_CHANCE ** (1 / varying))  # by chance, P(d1 / d2 < r) = r ** dimensions
    probes = np.random.default_rng(0).permutation(len(rows))[:_PROBES]
    found = 0
    for probe in probes:
        distances = (squares - 2 * rows @ rows[probe] + squares[probe]).round(12)
        mates = truth == truth[probe]
        near = np.sort(distances[mates])[1 : _MOST_COPIES + 2]
        others = np.minimum(near[1:], distances[~mates].min())
        gaps = near[:-1] < closer**2 * others
        found += gaps[: mates.sum() // 4 + 1].any()  # much of a class is a mode, not a specimen
    return found / len(probes)
