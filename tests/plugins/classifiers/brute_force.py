"""The 1D rules written out literally, in exact arithmetic, and small tables that are full of ties.

A row is (value, class, weight). ``order`` lists the classes, the winner of a tie first.
"""

import math
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise, product

from hypothesis import strategies as st

WEIGHTS = (1, 1, 1, 2, 3, Fraction(1, 2), Fraction(7, 4))


def size(rows, label):
    return sum(weight for _, each, weight in rows if each == label)


def tie_order(rows):
    return sorted({label for _, label, _ in rows}, key=lambda label: -size(rows, label))


def tables(classes="abc", weights=WEIGHTS):
    """Two values or more, and classes of different sizes, so that the order of ties is plain."""
    row = st.tuples(st.integers(-4, 9), st.sampled_from(classes), st.sampled_from(weights))

    def usable(rows):
        order = tie_order(rows)
        sizes = {size(rows, label) for label in order}
        return len(sizes) == len(order) > 1 and len({value for value, _, _ in rows}) > 1

    return st.lists(row, min_size=3, max_size=30).filter(usable)


def knn(rows, order, query, k):
    def standing(label):
        own = [(abs(value - query), weight) for value, each, weight in rows if each == label]
        for reach, _ in sorted(own):
            if (inside := sum(weight for far, weight in own if far <= reach)) >= k:
                return reach, -inside
        return math.inf, -size(rows, label)

    return min(order, key=standing)


def distance(rows, order, query, n, inverse=False):
    far = [(abs(value - query), label, weight) for value, label, weight in rows]
    enough = (r for r, _, _ in sorted(far) if sum(w for d, _, w in far if d <= r) >= n)
    reach = next(enough, math.inf)
    near = [each for each in far if each[0] <= reach]
    on_a_point = min(near)[0] == 0

    def say(d):
        return d if not inverse else int(d == 0) if on_a_point else 1 / Fraction(d)

    def votes(label):
        return sum(say(d) * w for d, each, w in near if each == label), size(near, label)

    return max(order, key=votes)


def parzen(rows, order, query, smoothing):
    def total(label):
        own = ((value, weight) for value, each, weight in rows if each == label)
        return sum(
            Decimal(float(weight)) * Decimal(-(float(value - query) ** 2) / 2 / smoothing**2).exp()
            for value, weight in own
        )

    sums = {label: total(label) for label in order}
    return next(c for c in order if sums[c] >= max(sums.values()) * (1 - Decimal("1e-10")))


def category(rows, order, query, _=None):
    same = [row for row in rows if row[0] == query] or rows
    return max(order, key=lambda label: size(same, label))


def best_cut(rows, order):
    """(error, cut, class below, class above). Of equal errors, the one that leaves the most values
    to the classes that win ties, and then the one that puts the others higher."""
    values = sorted({value for value, _, _ in rows})
    cuts = [-math.inf, *(Fraction(a + b, 2) for a, b in pairwise(values))]
    found = []
    for cut, below, above in product(cuts, order, order):
        error = sum(w for value, label, w in rows if label != (below if value < cut else above))
        ranks = [order.index(below if value < cut else above) ** 0.5 for value in values]
        price = sum(rank * (1 - 1e-6 * place) for place, rank in enumerate(ranks))
        found.append((error, price, cut, below, above))
    error, _, cut, below, above = min(found)
    return error, cut, below, above


def linear(rows, order):
    _, cut, below, above = best_cut(rows, order)
    tie = min(below, above, key=order.index)
    return lambda query: tie if query == cut else below if query < cut else above


def adaboost(rows, order, rounds):
    stumps, others = [], len(order) - 1
    for _ in range(rounds):
        error, cut, below, above = best_cut(rows, order)
        error = Fraction(error) / sum(weight for _, _, weight in rows)
        if error >= Fraction(others, others + 1):
            break
        odds = (1 / error - 1) * others if error else 10**12
        stumps.append((cut, below, above, math.log(odds)))
        if not error:
            break
        rows = [(x, c, w if c == (below if x < cut else above) else w * odds) for x, c, w in rows]

    def side(query):
        votes = dict.fromkeys(order, 0)
        for cut, below, above, say in stumps:
            votes[below if query < cut else above] += say
        return next(label for label in order if votes[label] >= max(votes.values()) - 1e-9)

    nudge = Fraction(1, 1000)
    return lambda query: min(side(query - nudge), side(query + nudge), key=order.index)
