"""AdaBoost's rounds, for several tallies side by side: a round of 15 costs little more than one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeAlias

import attrs
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import acs_core as acs
from acs_plugins.classifiers._cuts import best_cuts, reluctance
from acs_plugins.classifiers._line import Floats, Ints, running

_Block: TypeAlias = tuple[Ints, Ints, Ints, Floats]
"""Cuts, the classes below and above them, and their errors, each of shape (rounds, tallies)."""

_BLOCK = 50  # rounds between looks at whether to stop
_PERFECT = 1e-12
_LEAST_EDGE = 1e-7  # over guessing


@attrs.frozen(eq=False)
class Rounds:
    """Each round's cut, the classes below and above it, and its say in the vote."""

    cuts: Ints
    below: Ints
    above: Ints
    says: Floats
    perfect: bool


def boost(
    tallies: Sequence[acs.Tally], rounds: int, track: Callable[[range, str], Iterable[int]]
) -> list[Rounds]:
    """Up to ``rounds`` rounds for each tally. One stops at a perfect cut, or at a useless one."""
    starts = [_run_starts(tally.weights) for tally in tallies]
    classes = np.array([len(tally.weights) for tally in tallies])
    weights, prices = np.zeros((2, len(tallies), classes.max(), max(map(len, starts))))
    for place, (tally, start) in enumerate(zip(tallies, starts, strict=True)):
        used = place, slice(len(tally.weights)), slice(len(start))
        weights[used] = np.add.reduceat(tally.weights, start, axis=1) / tally.rows
        prices[used] = np.add.reduceat(reluctance(*tally.weights.shape), start, axis=1)
        prices[place, len(tally.weights) :] = 1  # a class that only other tallies have
    step = min(_BLOCK, rounds)
    source = _two(weights, prices, step) if classes.max() == 2 else _many(weights, prices, step)
    useless = 1 - 1 / classes - _LEAST_EDGE
    blocks, done = [], np.zeros(len(tallies), bool)
    # A tally that has stopped runs on with the rest, on nonsense that is cut off below.
    with np.errstate(all="ignore"):
        for _ in track(range(0, rounds, step), "Boosting"):
            blocks.append(next(source))
            done |= ((blocks[-1][3] < _PERFECT) | (blocks[-1][3] > useless)).any(axis=0)
            if done.all():
                break
    cuts, below, above, errors = (np.concatenate(f)[:rounds].T for f in zip(*blocks, strict=True))
    results = []
    for place, error in enumerate(errors):
        last = np.append((error < _PERFECT) | (error > useless[place]), True).argmax()
        perfect = bool(last < len(error) and error[last] < _PERFECT)
        kept, odds = slice(last + perfect), 1 / error[: last + perfect].clip(_PERFECT) - 1
        places = np.append(starts[place], len(tallies[place].values))
        cut = places.take(cuts[place, kept], mode="clip")
        says = np.log(odds * (classes[place] - 1))
        results.append(Rounds(cut, below[place, kept], above[place, kept], says, perfect))
    return results


def _run_starts(weights: Floats) -> Ints:
    """No best cut lies between two values of one and the same class, so such runs are merged."""
    alone = np.where(np.count_nonzero(weights, axis=0) == 1, weights.argmax(axis=0), -1)
    return np.flatnonzero(np.append(True, (alone[1:] != alone[:-1]) | (alone[1:] < 0)))


def _two(weights: Floats, prices: Floats, step: int) -> Iterator[_Block]:
    """Two classes. With the negative weights followed by the positive ones, the rows that "positive
    above cut i" gets wrong are the one slice [i : i + values], and the rest are those that
    "positive below" gets wrong."""
    tallies, _, values = weights.shape
    weights, each = weights.reshape(tallies, -1), np.arange(tallies)
    paid = running(prices[:, 1])
    even = 0.5 + paid - paid[:, -1:] / 2
    slices = sliding_window_view(np.repeat([False, True, False], values), 2 * values)[::-1]
    sums, errors, edges = running(weights), np.empty_like(even), np.empty_like(even)
    tail, ends, begins, total = sums[:, 1:], sums[:, values:], sums[:, : values + 1], sums[:, -1]
    while True:
        cuts, wrong = np.empty((step, tallies), np.intp), np.empty((step, 2, tallies))
        for cut, halves in zip(cuts, wrong, strict=True):
            np.add.accumulate(weights, axis=1, out=tail)
            np.subtract(ends, begins, out=errors)
            np.abs(np.subtract(errors, even, out=edges), out=edges).argmax(axis=1, out=cut)
            halves[0] = errors[each, cut]
            halves[1] = total - halves[0]
            factors = (0.5 / halves)[..., None]
            weights *= np.where(slices[cut], factors[0], factors[1])
        above = (wrong[:, 0] < wrong[:, 1]).astype(np.intp)
        yield cuts, 1 - above, above, wrong.min(axis=1)


def _many(weights: Floats, prices: Floats, step: int) -> Iterator[_Block]:
    """SAMME (Zhu et al. 2009): a round leaves the rows it got right 1 / classes of the weight."""
    classes = np.count_nonzero(weights.any(axis=2), axis=1)
    numbers, places = np.arange(weights.shape[1])[:, None], np.arange(weights.shape[2])
    while True:
        block = []
        for _ in range(step):
            cuts, below, above = best_cuts(weights - prices)
            said = np.where(places < cuts[:, None], below[:, None], above[:, None])
            wrong = weights * (said[:, None] != numbers)
            errors = wrong.sum(axis=(1, 2))
            wrong *= ((1 / errors - 1) * (classes - 1) - 1)[:, None, None]
            weights += wrong
            weights /= weights.sum(axis=(1, 2), keepdims=True)
            block.append((cuts, below, above, errors))
        cuts, below, above, errors = map(np.array, zip(*block, strict=True))
        yield cuts, below, above, errors
