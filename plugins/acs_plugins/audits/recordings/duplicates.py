"""One run that is there twice: as a copy, or as an earlier save of the same log."""

from collections import defaultdict
from collections.abc import Iterator
from hashlib import blake2b

import numpy as np

import acs_core as acs
from acs_plugins.audits.recordings._wording import named

_FEWEST_VALUES = 8  # short or flat recordings may be equal by chance
_STEPS_COMPARED_FIRST = 2000


def check(request: acs.AuditRequest) -> Iterator[acs.Finding]:
    data, recordings = request.data, request.data.recordings
    assert recordings is not None
    steps = min(_STEPS_COMPARED_FIRST, *map(len, recordings))
    original = np.arange(len(data))
    alike: dict[bytes, list[int]] = defaultdict(list)
    for row, each in enumerate(recordings):
        earlier = alike[blake2b(each.values[:, :steps].astype(np.float64).tobytes()).digest()]
        original[row] = next((r for r in earlier if _is_copy(each, recordings[r])), row)
        if original[row] == row:
            earlier.append(row)
    is_copy, truth = original != np.arange(len(data)), request.truth
    differs = is_copy & (truth != truth[original])
    is_known = False if data.groups is None else data.groups == data.groups[original]
    if len(rows := np.flatnonzero(differs)):
        pair = original[rows[0]], rows[0]
        yield acs.Finding(
            f"{_count(len(rows))} the samples of one in another class: {named(request, pair)} "
            f"are equal, but labelled {' and '.join(repr(str(data.labels[r])) for r in pair)}.",
            rows=np.union1d(rows, original[rows]),
            remedy=acs.Remedy(advice="Keep the one whose class is right."),
        )
    if len(rows := np.flatnonzero(is_copy & ~differs & ~np.asarray(is_known))):
        yield acs.Finding(
            f"{_count(len(rows))} the samples of another, as "
            f"{named(request, (original[rows[0]], rows[0]))} do. Holding out a copy tests nothing.",
            rows=np.union1d(rows, original[rows]),
            may_inflate=True,
            sets_aside=data.groups is None,
            remedy=acs.Remedy(
                advice="Remove the copies.",
                drop=rows,
                together=original if data.groups is None else None,
            ),
        )


def _is_copy(one: acs.Recording, other: acs.Recording) -> bool:
    shared = one.values[:, : len(other)]
    is_equal = np.array_equal(shared, other.values[:, : len(one)], equal_nan=True)
    return is_equal and len(np.unique(shared - shared[:, :1])) >= _FEWEST_VALUES


def _count(copies: int) -> str:
    return "One recording has" if copies == 1 else f"{copies:,} recordings have"
