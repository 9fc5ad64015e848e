"""Keeping a batch from tying a class to a block."""

from collections.abc import Callable, Sequence

import numpy as np

import acs_core as acs
from acs_plugins.samplers._votes import Floats, Ints

# Where blocks matter, a class that is thin in a block learns that block less well than the others
# do, and no later block makes up for it. So this much of each batch is shared evenly.
_EVEN_PART = 0.5


def across_blocks(
    request: acs.Request, rows: Floats, explain: Callable[[Ints], Sequence[str]]
) -> acs.Advice:
    """Advice for about these ``rows`` of each class, as ``request.towards`` gives them.

    Where blocks matter, every available class goes into each new block. While that cannot be told,
    the batch has at least two classes.
    """
    available = request.most > 0
    if request.blocks_matter is False or available.sum() < 2 or rows.sum() < 1:
        return acs.Advice(rows, explain=explain)
    even = float(request.spend or request.batch) / (request.costs @ available)
    if request.blocks_matter or request.new_blocks > 1:
        least = available * request.new_blocks
        part = min(1, max(_EVEN_PART, request.new_blocks / even))
        added, mixed = part * even * available, "some in each block"
    else:
        second = np.lexsort((request.worth / request.priors, -rows, ~available))[1]
        least = (np.arange(len(rows)) == second) * 1
        added, mixed = least * max(1, even / 2), "a second class"
        if rows[second] >= added[second]:
            return acs.Advice(rows, explain=explain, least=least)
        part = min(1, added @ request.costs / (rows @ request.costs))

    def explained(counts: Ints) -> list[str]:
        only_added = (rows < 0.5) & (counts > 0) & (counts < counts[available].mean())
        reasons: list[str] = np.where(only_added, mixed, explain(counts)).tolist()
        return reasons

    return acs.Advice(added + (1 - part) * rows, explain=explained, least=least)
