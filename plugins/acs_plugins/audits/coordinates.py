"""Two columns that say where a row was taken. Neighbours are alike, and often of one class.

Degrees have many decimals, and metres on a map's grid are large. Either way the pair varies little
beside its size, and is unlike every other column.
"""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

import acs_core as acs
from acs_plugins.audits import _shared as shared
from acs_plugins.audits._shared import Floats

_EAST = r"lon|long|lng|longitud\w*|längengrad|easting|utm ?[ex]|x ?coord\w*|coord\w* x|point x|经度"
_NORTH = r"lat|latitud\w*|breitengrad|northing|utm ?[ny]|y ?coord\w*|coord\w* y|point y|纬度"
_DECIMALS = 4  # about ten metres


def check(request: acs.AuditRequest) -> Iterator[acs.Finding]:
    columns = shared.numeric(request)
    if len(columns) < 2 or len(request.data) < shared.FEWEST_ROWS:
        return
    values, names = request.values[:, columns], [request.data.columns[j] for j in columns]
    pair = _by_name(values, names) or _by_values(values)
    if not pair:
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
    east, north = ([j for j in hinted if shared.is_named(names[j], w)] for w in (_EAST, _NORTH))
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


def _by_values(values: Floats) -> list[int]:
    low, high = np.fmin.reduce(np.abs(values)), np.fmax.reduce(np.abs(values))
    span = np.fmax.reduce(values / 2) - np.fmin.reduce(values / 2)
    is_local = (span > 0) & (span < high / 3)
    if values.shape[1] < 3 or not is_local.any():
        return []
    decimals = _decimals(values)
    is_fine = (high <= 180) & (decimals >= _DECIMALS)
    degrees = np.flatnonzero(is_fine & (high > 2))
    others = (decimals >= _DECIMALS) & ~np.isin(np.arange(len(high)), degrees)
    are_bands = others.sum() >= 4 and high[others].max() <= 1.5  # reflectances and indices
    if len(degrees) > 2 or (others.any() and not are_bands) or (decimals[degrees] > 7).any():
        # The readings have many decimals too, so only a very narrow span tells.
        degrees = np.flatnonzero(is_fine & (high > 2) & (span < high / 40))
    metres = np.flatnonzero(is_local & (low > 1e5) & (high < 1e7))
    for pair in (degrees, metres):
        if len(pair) != 2 or pair[1] - pair[0] != 1 or span[pair].max() > 10 * span[pair].min():
            continue
        if pair is metres and high[pair].min() < 1e6 < high[pair].max():
            return [int(j) for j in pair[np.argsort(high[pair])]]
        is_alike = decimals[pair[0]] == decimals[pair[1]] and is_local[pair].any()
        if pair is degrees and is_alike and high[pair].min() <= 90:
            return [int(j) for j in (pair[::-1] if high[pair[1]] > 90 else pair)]
    return []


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
