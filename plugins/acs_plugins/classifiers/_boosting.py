"""AdaBoost's rounds, for several tallies side by side: a round of 15 costs little more than one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeAlias

import attrs
import numpy as np

import acs_core as acs
from acs_plugins.classifiers._cuts import best_cuts, reluctances
from acs_plugins.classifiers._line import Floats, Ints, Mask, first_best, running

_Block: TypeAlias = tuple[Ints, Ints, Ints, Floats]
"""Cuts, the classes below and above them, and their errors, each of shape (rounds, tallies)."""

_BLOCK = 50  # rounds between looks at whether to stop
_PERFECT = 1e-12
_LEAST_EDGE = 1e-7  # over guessing


@attrs.frozen(eq=False)
class Rounds:
    """Each round's cut, the classes below and above it, and its say in the vote.

    Each has shape (tallies, rounds). Once a tally has stopped, its rounds have no say.

    Attributes:
        counts: How many rounds each tally ran.
        perfect: Whether it stopped at a cut that made no error.
    """

    cuts: Ints
    below: Ints
    above: Ints
    says: Floats
    counts: Ints
    perfect: Mask


def stacked(tallies: Sequence[acs.Tally]) -> acs.TallyStack:
    """The tallies, filled up to one shape."""
    classes, lengths = np.transpose([tally.weights.shape for tally in tallies])
    values = np.full((len(tallies), lengths.max()), np.inf)
    weights = np.zeros((len(tallies), classes.max(), lengths.max()))
    for place, tally in enumerate(tallies):
        values[place, : lengths[place]] = tally.values
        weights[place, : classes[place], : lengths[place]] = tally.weights
    return acs.TallyStack(values, weights, lengths)


def boost(
    stack: acs.TallyStack, rounds: int, track: Callable[[range, str], Iterable[int]]
) -> Rounds:
    """Up to ``rounds`` rounds for each tally. One stops at a perfect cut, or at a useless one."""
    starts, weights, prices = _runs(stack)
    present = stack.weights.any(axis=2)
    prices[~present] = 1
    classes, step = present.sum(axis=1), min(_BLOCK, rounds)
    source = _two(weights, prices, step) if present.shape[1] == 2 else _many(weights, prices, step)
    useless = 1 - 1 / classes - _LEAST_EDGE
    blocks, done = [], np.zeros(len(classes), bool)
    # A tally that has stopped runs on with the rest, on nonsense that is cut off below.
    with np.errstate(all="ignore"):
        for _ in track(range(0, rounds, step), "Boosting"):
            blocks.append(next(source))
            done |= ((blocks[-1][3] < _PERFECT) | (blocks[-1][3] > useless)).any(axis=0)
            if done.all():
                break
        cuts, below, above, errors = (
            np.concatenate(each)[:rounds].T for each in zip(*blocks, strict=True)
        )
        says = np.log((1 / errors.clip(_PERFECT) - 1) * (classes[:, None] - 1))
    stops = (errors < _PERFECT) | (errors > useless[:, None])
    each, last = np.arange(len(errors)), stops.argmax(axis=1)
    perfect = errors[each, last] < _PERFECT
    counts = np.where(stops[each, last], last + perfect, errors.shape[1])
    says[np.arange(errors.shape[1]) >= counts[:, None]] = 0
    return Rounds(starts[each[:, None], cuts], below, above, says, counts, perfect)


def _runs(stack: acs.TallyStack) -> tuple[Ints, Floats, Floats]:
    """No best cut lies between two values of one and the same class, so such runs are merged.

    Returns where each run starts, and then the last one ends; its share of the rows; its price.
    """
    weights = stack.weights
    alone = np.where(
        np.count_nonzero(weights, axis=1) == 1, first_best(weights.swapaxes(0, 1), 0), -1
    )
    new = np.arange(alone.shape[1]) < stack.lengths[:, None]
    new[:, 1:] &= (alone[:, 1:] != alone[:, :-1]) | (alone[:, 1:] < 0)
    counts = new.sum(axis=1)
    own = np.arange(counts.max() + 1) < counts[:, None]
    starts = stack.lengths[:, None].repeat(own.shape[1], axis=1)
    starts[own] = np.nonzero(new)[1]
    merged = np.zeros((2, *weights.shape[:2], own.shape[1] - 1))
    firsts = np.flatnonzero(np.broadcast_to(new[:, None], weights.shape))
    places = np.broadcast_to(own[:, None, :-1], merged[0].shape)
    merged[0][places] = np.add.reduceat(weights.ravel(), firsts)
    merged[1][places] = np.add.reduceat(reluctances(stack).ravel(), firsts)
    return starts, merged[0] / weights.sum(axis=(1, 2), keepdims=True), merged[1]


def _two(weights: Floats, prices: Floats, step: int) -> Iterator[_Block]:
    """Two classes. "Positive above cut i" gets wrong all of the negative weight, and the positive
    weight's excess over it below i. The rest is what "positive below" gets wrong."""
    tallies, _, values = weights.shape
    weights, each, ones = weights.swapaxes(0, 1).copy(), np.arange(tallies), np.ones(values)
    negative, positive = weights
    paid = running(prices[:, 1])
    even = 0.5 + paid - paid[:, -1:] / 2
    lengths, factors = np.empty((2, tallies, 2), np.intp), np.empty((2, tallies, 2))
    excess, sums, edges = np.empty_like(negative), np.zeros_like(even), np.empty_like(even)
    while True:
        cuts, wrong = np.empty((step, tallies), np.intp), np.empty((step, 2, tallies))
        for cut, halves in zip(cuts, wrong, strict=True):
            np.add.accumulate(np.subtract(positive, negative, out=excess), axis=1, out=sums[:, 1:])
            totals = weights @ ones
            np.subtract(sums, even, out=edges)
            edges += totals[0, :, None]
            np.abs(edges, out=edges).argmax(axis=1, out=cut)
            below = sums[each, cut]
            halves[0], halves[1] = totals[0] + below, totals[1] - below
            lengths[..., 0], lengths[..., 1] = cut, values - cut
            factors[1] = 0.5 / halves.T
            factors[0] = factors[1, :, ::-1]
            weights *= factors.repeat(lengths.ravel()).reshape(weights.shape)
        above = (wrong[:, 0] < wrong[:, 1]).astype(np.intp)
        yield cuts, 1 - above, above, wrong.min(axis=1)


def _many(weights: Floats, prices: Floats, step: int) -> Iterator[_Block]:
    """SAMME (Zhu et al. 2009): a round leaves the rows it got right 1 / classes of the weight."""
    classes = np.count_nonzero(weights.any(axis=2), axis=1)
    each, wrong = np.arange(len(weights)), np.empty_like(weights)
    lengths = np.empty((*weights.shape[:2], 2), np.intp)  # below the cut and above it
    while True:
        block = []
        for _ in range(step):
            cuts, below, above = best_cuts(np.subtract(weights, prices, out=wrong))
            missed = np.ones(lengths.shape)
            missed[each, below, 0] = missed[each, above, 1] = 0
            lengths[..., 0], lengths[..., 1] = cuts[:, None], weights.shape[2] - cuts[:, None]
            np.multiply(weights, missed.repeat(lengths.ravel()).reshape(weights.shape), out=wrong)
            errors = wrong.sum(axis=(1, 2))
            wrong *= ((1 / errors - 1) * (classes - 1) - 1)[:, None, None]
            weights += wrong
            weights /= weights.sum(axis=(1, 2), keepdims=True)
            block.append((cuts, below, above, errors))
        cuts, below, above, errors = map(np.array, zip(*block, strict=True))
        yield cuts, below, above, errors
