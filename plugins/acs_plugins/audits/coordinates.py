"""Two columns that say where a row was taken. Neighbours are alike, and often of one class.

Degrees have many decimals, and metres on a map's grid are large. Either way the pair varies little
beside its size, and is unlike every other column.
"""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

import acs_core as acs
from acs_plugins.audits import _shared as shared
from acs_plugins.audits._names import EAST, NORTH, ROOM, is_named
from acs_plugins.audits._shared import Floats

_DECIMALS = 4  # about ten metres


def check(request: acs.AuditRequest) -> Iterator[acs.Finding]:
    columns = shared.numeric(request)
    if len(columns) < 2 or len(request.data) < shared.FEWEST_ROWS:
        return
    values, names = request.values[:, columns], [request.data.columns[j] for j in columns]
    pair = _by_name(values, names) or _as_x_and_y(values, names) or _by_values(values)
    if not pair or any(is_named(names[j], ROOM) for j in pair):
        return
    east, north = (names[j] for j in pair)
    leaks = _neighbours_agree(values[:, pair], request.truth)
    yield acs.Finding(
        f"{east!r} and {north!r} look like coordinates, but are used as features."
        + " Rows that lie close together have the same class, so the place gives it away." * leaks,
        columns=[east, north],
        remedy=acs.Remedy(flags=["--coordinates", f"{east},{north}"], ignore=[east, north]),
        may_inflate=leaks,
        sets_aside=True,
    )


def _by_name(values: Floats, names: list[str]) -> list[int]:
    """A column with such a name, and another, or else the next column if it has the same form."""
    hinted = [j for j, name in enumerate(names) if not name[-1:].isdigit()]
    east, north = ([j for j in hinted if is_named(names[j], w)] for w in (EAST, NORTH))
    if east and north and east[0] != north[0]:
        return [east[0], north[0]]
    for named in east + north:
        decimals = _decimals(values)
        for other in (named + 1, named - 1) if east else (named - 1, named + 1):
            if 0 <= other < len(names) and decimals[named] == decimals[other] >= _DECIMALS:
                pair = [named, other] if east else [other, named]
                if (np.fmax.reduce(np.abs(values[:, pair])) <= (180, 90)).all():
                    return pair
    return []


def _as_x_and_y(values: Floats, names: list[str]) -> list[int]:
    """Pixels, or a map's export. With a z, or around zero, they are more likely a sensor's axes."""
    places = {name.casefold(): j for j, name in enumerate(names)}
    if len(names) < 3 or "z" in places or not {"x", "y"} <= places.keys():
        return []
    pair = [places["x"], places["y"]]
    low, high = np.fmin.reduce(values[:, pair]), np.fmax.reduce(values[:, pair])
    is_far = (np.abs(low / 2 + high / 2) > 3 * (high / 2 - low / 2)).any() and high.max() > 5
    are_pixels = shared.are_whole(values[:, pair]).all() and low.min() >= 0 and high.min() > 20
    return pair if is_far or are_pixels else []


def _by_values(values: Floats) -> list[int]:
    low, high = np.fmin.reduce(np.abs(values)), np.fmax.reduce(np.abs(values))
    span = np.fmax.reduce(values / 2) - np.fmin.reduce(values / 2)
    is_local = (span > 0) & (span < high / 3)
    if values.shape[1] < 3 or not is_local.any():
        return []

    def is_pair(found: shared.Ints) -> bool:
        """Two columns, near each other, that span a similar distance around different values."""
        if len(found) != 2 or found[1] - found[0] > 2 or span[found].max() > 10 * span[found].min():
            return False
        return bool(is_local[found].any() and high[found].min() < 0.97 * high[found].max())

    metres = np.flatnonzero(is_local & (low > 5e4) & (high < 2.1e7))
    # Among other large numbers only the grid of UTM is sure: it has six digits, and then seven.
    if is_pair(metres) and high[metres].min() < 1e6 < high[metres].max() < 1e7:
        return sorted(metres.tolist(), key=high.__getitem__)
    if is_pair(metres) and (high > 5e4).sum() == 2 and (span < high / 40)[metres].all():
        return metres.tolist()
    decimals = _decimals(values)
    is_fine = (high <= 180) & (decimals >= _DECIMALS)
    degrees = np.flatnonzero(is_fine & (high > 2 if is_fine.sum() > 2 else True))
    others = (decimals >= _DECIMALS) & ~np.isin(np.arange(len(high)), degrees)
    are_bands = others.sum() >= 4 and high[others].max() <= 1.5  # reflectances and indices
    if len(degrees) > 2 or (others.any() and not are_bands) or (decimals[degrees] > 7).any():
        # The readings have many decimals too, so only a very narrow span tells.
        degrees = np.flatnonzero(is_fine & (high > 2) & (span < high / 40))
    if not is_pair(degrees) or np.ptp(decimals[degrees]) or high[degrees].max() < 5:
        return []
    if high[degrees].min() > 90:
        return []
    first, second = degrees.tolist()
    return [second, first] if high[second] > 90 else [first, second]


def _decimals(values: Floats) -> shared.Ints:
    """How many decimals each column is written with, up to 8."""
    first = np.nan_to_num(values[:30]).clip(-1e6, 1e6)
    counts: shared.Ints = np.sum([(first.round(n) != first).any(axis=0) for n in range(8)], axis=0)
    return counts


def _neighbours_agree(places: Floats, truth: shared.Ints) -> bool:
    known = ~np.isnan(places).any(axis=1)
    places, truth = places[known], truth[known]
    if len(truth) < shared.FEWEST_ROWS:
        return False
    two = KDTree(places).query(places, 2)[1]
    nearest = np.where(two[:, 0] == np.arange(len(two)), two[:, 1], two[:, 0])
    agree = int((truth[nearest] == truth).sum())
    return shared.tail(agree, len(truth), shared.chance_of_a_match(truth)) < 0.01 or any(
        shared.follows_class(axis, truth) for axis in places.T
    )


@acs.hookimpl
def acs_audits() -> list[acs.AuditSpec]:
    summary = "Two columns that say where a row was taken"
    return [acs.AuditSpec("coordinates", summary, check, cheap=True, order=22)]
