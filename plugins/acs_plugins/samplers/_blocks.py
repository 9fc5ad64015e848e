"""What changes for a sampler where rows come in blocks."""

from collections.abc import Callable, Sequence

import numpy as np

import acs_core as acs
from acs_plugins.samplers._votes import Floats, Ints, Mask, Votes

# Where blocks matter, a class that is thin in a block learns that block less well than the others
# do, and no later block makes up for it. So this much of each batch is shared evenly.
_EVEN_PART = 0.5
_FAR = 5  # standard deviations between two classes' means, the blocks' own spread included
_FEWEST_SCORED = 4  # specimens of a class, on new blocks
_SMALL_START = 8  # rows a class, up to which following the errors gains next to nothing


def may_mislead(request: acs.Request) -> bool:
    """Whether the errors within the blocks held are a poor guide to those in the next one.

    So it is where blocks matter, and must be feared of a single declared block or a small first
    round.
    """
    if request.blocks_matter is not None:
        return request.blocks_matter
    history = request.history
    if history.data.blocks is not None:
        return len(set(history.data.blocks)) == 1
    return history.rounds == 1 and bool(history.counts().mean() <= _SMALL_START)


def far_from_all(request: acs.Request, votes: Votes) -> Mask:
    """The classes that no new block is likely to mix up with another: they never were, and their
    means lie far from every other. To have made no mistake in a few blocks is not enough."""
    from scipy.spatial.distance import cdist

    history = request.history
    features, held, truth = history.scaled(), history.counts(), history.truth
    members = truth == np.arange(len(held))[:, None]
    means = members @ features / np.maximum(held, 1)[:, None]
    residuals, spread = features - means[truth], members / np.maximum(held - 1, 1)[:, None]
    lengths = cdist(means, means) + 1e-12
    # Each class's variance along the line to each other's mean.
    along = residuals @ means.T
    variances = spread @ (along - along[np.arange(len(truth)), truth, None]) ** 2 / lengths**2
    luck = spread @ (residuals**2).sum(axis=1) / np.maximum(held, 1)  # in a mean's squared place
    gaps = lengths**2 - luck - luck[:, None]
    apart = (gaps > _FAR**2 * (variances + variances.T) / 2) & (votes.rates + votes.rates.T == 0)
    far: Mask = (apart | np.eye(len(held), dtype=bool) | (held == 0)).all(axis=1)
    return far & (votes.scored >= _FEWEST_SCORED)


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
    even = float(request.spend or request.batch) / float(request.costs @ available)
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
        part = min(1, float(added @ request.costs / (rows @ request.costs)))

    def explained(counts: Ints) -> list[str]:
        only_added = (rows < 0.5) & (counts > 0) & (counts < counts[available].mean())
        reasons: list[str] = np.where(only_added, mixed, explain(counts)).tolist()
        return reasons

    return acs.Advice(added + (1 - part) * rows, explain=explained, least=least)
