"""How much each round of a simulation collects."""

from collections.abc import Sequence
from itertools import chain, repeat
from typing import Self

import attrs
import numpy as np

from acs_core.arrays import Floats, Ints
from acs_core.constraints import Constraints
from acs_core.errors import AcsError, unknown, whole
from acs_core.options import MOST_BATCH
from acs_core.planning.allocation import allocate

_ROWS_A_CLASS = 5  # at the start, and in a batch
_BATCHES = 7  # which brings a class to 40 rows
_MOST_ROUNDS = 10_000
_MIXES = ("uniform", "proportional")


@attrs.frozen(eq=False, kw_only=True)
class Schedule:
    """The start, in rows of each class, and then each round's batch, in rows or in money."""

    start: Ints
    batches: tuple[float, ...]
    by_money: bool
    costs: Floats

    @classmethod
    def of(
        cls,
        limits: Constraints,
        sizes: Floats,
        *,
        start: int | None,
        start_mix: str,
        batch: int | Sequence[int] | None,
        spend: float | None,
    ) -> Self:
        """From ``simulate``'s arguments. ``sizes`` has the classes' sizes in the data set."""
        if batch is not None and spend is not None:
            raise AcsError("Give --batch, a number of rows, or --spend, a sum of money; not both.")
        by_money = spend is not None or (batch is None and limits.prices is not None)
        costs = limits.costs(by_money)
        first = _start(sizes, start, start_mix)
        steps: list[float] = [spend or _usual_batch(limits, costs)]
        if batch is not None:
            given = np.atleast_1d(np.array(batch, object)).tolist() or [batch]
            steps = [whole("The batch", each, 1, MOST_BATCH) for each in given]
        for step in steps:
            limits.check(step, by_money)
        used = float(first @ costs)
        budget = limits.budget or used + (sum(steps) if len(steps) > 1 else _BATCHES * steps[0])
        room = budget - used if by_money else (budget - used) // limits.multiple * limits.multiple
        if room < limits.multiple * costs.min():
            raise AcsError(
                f"The start already comes to {used:g}, which leaves no room under a budget of "
                f"{budget:g}. The budget is the total, start included: raise it."
            )
        return cls(start=first, batches=_cut(steps, room), by_money=by_money, costs=costs)

    @property
    def sizes(self) -> Floats:
        """The total after the start and after each round."""
        return np.cumsum([self.start @ self.costs, *self.batches])

    def most_held(self, pools: Ints, limits: Constraints) -> int:
        """The rows that pools of those sizes can give, where a class may be unavailable."""
        start = np.minimum(self.start, pools)
        later = (pools - start) // limits.multiple * limits.multiple
        return int(start.sum() + later[limits.most > 0].sum())


def _usual_batch(limits: Constraints, costs: Floats) -> float:
    """Five rows a class, or the nearest that the limits allow."""
    rows = np.ceil(_ROWS_A_CLASS / limits.multiple) * limits.multiple
    return float(np.clip(rows, limits.least, limits.most) @ costs)


def _start(sizes: Floats, rows: int | None, mix: str) -> Ints:
    if mix not in _MIXES:
        raise unknown("start mix", mix, _MIXES)
    ones = np.ones(len(sizes))
    rows = _ROWS_A_CLASS * len(sizes) if rows is None else rows
    whole("The start, which needs a row of every class,", rows, len(sizes), MOST_BATCH)
    shares = ones if mix == "uniform" else sizes
    nothing = np.zeros(len(sizes), np.intp)
    return allocate(shares, nothing, rows, costs=ones, least=ones, most=ones * np.inf)


def _cut(steps: Sequence[float], room: float) -> tuple[float, ...]:
    """The steps, the last one again and again, until they fill the room."""
    if (room - sum(steps)) / steps[-1] > _MOST_ROUNDS:
        raise AcsError(
            f"That is over {_MOST_ROUNDS:,} rounds. Use larger batches or a smaller budget."
        )
    batches = []
    for step in chain(steps, repeat(steps[-1])):
        if room < 1e-9:
            break
        batches.append(min(step, room))
        room -= step
    return tuple(batches)
