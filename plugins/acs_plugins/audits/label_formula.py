"""Columns that together make up the label: a cut on their sum, difference, product or ratio, a rule
with two or three thresholds, the largest of several, or each combination of two categories."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

import acs_core as acs
from acs_plugins.audits import _cuts
from acs_plugins.audits import _shared as shared
from acs_plugins.audits._shared import Floats, Ints

_CANDIDATES = 12
_MOST_PAIRED = 1000
_MOST_TERMS = 8
_MOST_ROWS = 600
_ROWS_A_TERM = 15
_CHANGES_A_TERM = 4


def check(request: acs.AuditRequest) -> Iterator[acs.Finding]:
    if not _cuts.is_enough(request.truth, 1000):
        return
    rows = np.sort(request.rng().permutation(len(request.data))[:_MOST_ROWS])
    truth, columns = shared.numbered(request.truth[rows]), shared.numeric(request)
    values = request.values[rows][:, columns]
    usable = ~np.isnan(values).any(axis=0) & (values.max(axis=0) > values.min(axis=0))
    values, columns = values[:, usable], columns[usable]
    if not truth.any():
        return
    extra = _cuts.extra_changes(values, truth)
    if _cuts.separates(values, truth, extra).any():
        return
    # Any further column may by chance mend the few rows that the best one gets wrong.
    most, best = extra.min(initial=len(truth)) / _CHANGES_A_TERM, _candidates(values, truth)
    found = _categories(request)
    for search in (_largest, _weighted_sum, _thresholds) if len(best) > 1 else ():
        if not found and (hit := search(values[:, best], truth)) and len(hit[0]) <= most:
            found = columns[best[hit[0]]].tolist(), hit[1]
    if found:
        names = [request.data.columns[j] for j in found[0]]
        advice = "If they will not be known for new rows, leave them out."
        yield acs.Finding(
            f"{shared.quoted(names)} together seem to make up the label: it is {found[1]}.",
            columns=names,
            remedy=acs.Remedy(advice=advice, flags=shared.ignoring(names), ignore=names),
        )


def _candidates(values: Floats, truth: Ints) -> Ints:
    """The columns that tell most of the class alone, and the two that tell most together: weights
    before and after tell nothing but by their difference."""
    if values.shape[1] <= _CANDIDATES:
        return np.arange(values.shape[1])
    alone, scores = shared.between_classes(values, truth), shared.standardised(values)
    means = np.eye(truth.max() + 1)[truth].T @ scores / np.sqrt(np.bincount(truth))[:, None]
    first = np.argsort(-alone)[:_MOST_PAIRED]
    related, shared_part = (a[:, first].T @ a[:, first] / len(truth) for a in (scores, means))
    together = alone[first, None] + alone[first] - 2 * related * shared_part
    together /= np.maximum(1 - related**2, 1e-6)
    pair = first[list(np.unravel_index(together.argmax(), together.shape))]
    return np.union1d(first[: _CANDIDATES - 2], pair)


def _categories(request: acs.AuditRequest) -> tuple[list[int], str] | None:
    columns, truth = np.flatnonzero(request.measured), request.truth
    kinds = shared.distinct(request.values[:, columns])
    coarse = columns[(kinds > 1) & (kinds <= len(truth) / 8)][: 2 * _CANDIDATES].tolist()
    keys = {j: shared.numbered(request.values[:, j]) for j in coarse}

    def decides(key: Ints) -> bool:
        together = shared.crossed(shared.numbered(key), truth)
        return len(together) <= len(truth) / 4 and np.count_nonzero(together) == len(together)

    if not any(map(decides, keys.values())):
        for a, b in combinations(coarse, 2):
            if decides(keys[a] * len(truth) + keys[b]):
                return [a, b], "the same wherever both are the same"
    return None


def _largest(values: Floats, truth: Ints) -> tuple[list[int], str] | None:
    scores = np.eye(truth.max() + 1)[truth].T @ shared.standardised(values)
    own = scores.argmax(axis=1)
    if len(set(own)) == len(own) > 2 and (values[:, own].argmax(axis=1) == truth).all():
        return sorted(own.tolist()), "the one of them that is largest"
    return None


def _weighted_sum(values: Floats, truth: Ints) -> tuple[list[int], str] | None:
    """A product or a ratio is a weighted sum of logarithms."""
    positive = np.flatnonzero((values > 0).all(axis=0))
    for columns, terms, words in (
        (np.arange(values.shape[1]), values, "a cut on a weighted sum of them"),
        (positive, np.log(values[:, positive]), "a cut on a product or a ratio of them"),
    ):
        if len(columns) < 2 or (np.ptp(terms, axis=0) == 0).any():
            continue
        terms = shared.standardised(terms)
        # Classes that are stretches of one score have their means on a line.
        means = np.eye(truth.max() + 1)[truth].T @ terms / np.bincount(truth)[:, None]
        ranks = np.argsort(np.argsort(means @ np.linalg.svd(means)[2][0]))[truth]
        kept, needed = np.arange(len(columns)), None
        while len(kept) > 1 and (weights := _sorting_weights(terms[:, kept], ranks)) is not None:
            needed = kept, terms[:, kept] @ weights
            kept = np.delete(kept, np.abs(weights).argmin())
        most = min(_MOST_TERMS, len(truth) / _ROWS_A_TERM)
        if not needed or len(needed[0]) > most or _are_clumps(terms, ranks):
            continue
        if _cuts.tight_cuts(needed[1], truth):
            return columns[needed[0]].tolist(), words
    return None


def _are_clumps(terms: Floats, ranks: Ints) -> bool:
    """Whether the columns explain more of the classes than cuts on an evenly spread score would.
    Such classes lie apart by nature, though a few of the columns may only just part them."""
    centred, classes = ranks - ranks.mean(), ranks.max() + 1
    rest = centred - terms @ np.linalg.lstsq(terms, centred)[0]
    unexplained = rest @ rest / max(1, len(ranks) - terms.shape[1] - 1) / centred.var(ddof=1)
    return bool(unexplained < 0.9 / classes**2)


def _sorting_weights(terms: Floats, ranks: Ints) -> Floats | None:
    """The smallest weights whose sum puts the classes in order with no row astray, if any do."""
    from scipy.optimize import linprog  # here, since every command imports this file

    cuts, width = np.eye(ranks.max()), terms.shape[1]
    below, above = ranks < ranks.max(), ranks > 0
    sides = np.vstack([terms[below], -terms[above]])
    limits = np.vstack([-cuts[ranks[below]], cuts[ranks[above] - 1]])
    solved = linprog(
        np.r_[np.ones(2 * width), np.zeros(len(cuts))],
        np.hstack([sides, -sides, limits]),
        -np.ones(len(sides)),
        bounds=[(0, None)] * (2 * width) + [(None, None)] * len(cuts),
    )
    return solved.x[:width] - solved.x[width : 2 * width] if solved.success else None


def _thresholds(values: Floats, truth: Ints) -> tuple[list[int], str] | None:
    from sklearn.tree import DecisionTreeClassifier

    scores, leaves = shared.standardised(values), min(truth.max() + 3, len(truth) // 10)
    if leaves < 3:
        return None
    tree = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0).fit(scores, truth)
    reached, nodes = tree.decision_path(scores).toarray().T > 0, tree.tree_
    splits = np.flatnonzero(nodes.feature >= 0)
    used = sorted(set(nodes.feature[splits].tolist()))
    along = [scores[reached[node], nodes.feature[node]] for node in splits]
    sides = [(a > nodes.threshold[node]).astype(int) for a, node in zip(along, splits, strict=True)]
    if (
        len(used) < 2
        or tree.score(scores, truth) < 1
        or min(np.bincount(s).min() for s in sides) < 4
    ):
        return None
    is_tight = all(_cuts.tight_cuts(a, side) for a, side in zip(along, sides, strict=True))
    return (used, "given by a threshold on each") if is_tight else None


@acs.hookimpl
def acs_audits() -> list[acs.AuditSpec]:
    summary = "Columns that together make up the label"
    return [acs.AuditSpec("label-formula", summary, check, order=46)]
