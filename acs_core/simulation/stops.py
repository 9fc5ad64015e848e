"""Where a stopping rule would have ended each repeat, judged by the test set."""

from collections.abc import Sequence

import attrs
import numpy as np

from acs_core.arrays import Floats
from acs_core.simulation.replay import MethodRun

_STOPS = ("target reached", "plateau")


@attrs.frozen(kw_only=True)
class Stop:
    """The repeats that first stopped with one verdict.

    Attributes:
        repeats: How many did.
        size: The median size at which they stopped.
        accuracy: Their mean test accuracy there.
        forgone: The mean test accuracy that the remaining rounds went on to add.
        under_target: How many of them had a test accuracy under the target, if there was one.
    """

    verdict: str
    repeats: int
    size: float
    accuracy: float
    forgone: float
    under_target: int | None


def stops(runs: Sequence[MethodRun], sizes: Floats, target: float | None) -> tuple[Stop, ...]:
    """A record for each verdict that stopped any repeat."""
    ends: dict[str, list[tuple[float, float, float]]] = {verdict: [] for verdict in _STOPS}
    for run in runs:
        for round in np.flatnonzero(np.isin(run.verdicts, _STOPS))[:1]:
            ends[run.verdicts[round]].append((sizes[round], run.accuracy[round], run.accuracy[-1]))
    return tuple(_stop(verdict, np.array(end), target) for verdict, end in ends.items() if end)


def _stop(verdict: str, ends: Floats, target: float | None) -> Stop:
    size, accuracy, final = ends.T
    return Stop(
        verdict=verdict,
        repeats=len(ends),
        size=float(np.median(size)),
        accuracy=float(accuracy.mean()),
        forgone=float((final - accuracy).mean()),
        under_target=None if target is None else int((accuracy < target).sum()),
    )
