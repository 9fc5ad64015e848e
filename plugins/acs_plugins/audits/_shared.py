"""What several checks need: a few statistics, and words."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrc, chdtrc

import acs_core as acs

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]

FEWEST_ROWS = 8
DATE = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?([ T].*)?|\d\d?([-/.])\d\d?\3(\d\d){1,2}( .*)?")
_NAMED = 3


def numeric(request: acs.AuditRequest) -> Ints:
    """The columns of numbers that still count as measurements."""
    return np.flatnonzero(request.measured & ~request.is_text)


def text_columns(request: acs.AuditRequest) -> Iterator[tuple[int, list[str]]]:
    """The columns of text that still count as measurements, each with its cells."""
    for column in np.flatnonzero(request.measured & request.is_text).tolist():
        cells = request.data.features[:, column]
        yield column, [cell if isinstance(cell, str) else "" for cell in cells]


def numbered(cells: Iterable[object] | Floats) -> Ints:
    """Equal cells get equal numbers, from 0 in rising order."""
    return np.unique(np.asarray(cells), return_inverse=True)[1]


def distinct(values: Floats) -> Ints:
    """How many different values each column has, gaps aside."""
    steps = np.diff(np.sort(values, axis=0), axis=0)
    counts: Ints = (steps > 0).sum(axis=0) + (~np.isnan(values)).any(axis=0)
    return counts


def are_whole(values: Floats) -> Mask:
    """The columns with no fraction in them."""
    return np.asarray(~(values > np.floor(values)).any(axis=0))


def between_classes(values: Floats, truth: Ints) -> Floats:
    """The share of each column's variance that lies between the classes. Each must vary."""
    classes = numbered(truth)
    sums = np.eye(classes.max() + 1)[classes].T @ standardised(values)
    shares: Floats = (sums**2 / np.bincount(classes)[:, None]).sum(axis=0) / len(truth)
    return shares


def class_and_block(request: acs.AuditRequest) -> Ints:
    """A number for each class in each block or round. Such rows are known to be alike."""
    data = request.data
    blocks = data.rounds if data.blocks is None else data.blocks
    if blocks is None:
        return request.truth
    return numbered(request.truth * len(data) + numbered(blocks))


def crossed(keys: Ints, truth: Ints) -> Ints:
    """The number of rows of each key (down) and class (across)."""
    width = truth.max() + 1
    return np.bincount(keys * width + truth, minlength=(keys.max() + 1) * width).reshape(-1, width)


def is_given_by(values: Floats, keys: Ints) -> bool:
    """Whether rows with the same key always have the same value."""
    return bool(len(np.unique(numbered(values) * len(keys) + keys)) == keys.max() + 1)


def chance_of_a_match(truth: Ints) -> float:
    """The chance that two different rows have the same class."""
    counts = np.bincount(truth)
    return float(counts @ (counts - 1) / max(1, len(truth) * (len(truth) - 1)))


def tail(successes: int, trials: int, chance: float) -> float:
    """The binomial chance of that many successes or more."""
    return float(bdtrc(successes - 1, trials, chance)) if successes > 0 else 1.0


def follows_class(values: Floats, truth: Ints) -> bool:
    """Whether a column alone tells something of the class: along it the classes come in runs,
    or their mean ranks differ (Kruskal and Wallis)."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(values)))  # for ties
    along = numbered(truth[rows[np.argsort(values[rows], kind="stable")]])
    if len(along) < 2 or not along.any():
        return False
    total, counts = len(along), np.bincount(along)
    ranks = np.bincount(along, np.arange(total) - (total - 1) / 2)
    spread = 12 / (total * (total + 1)) * (ranks**2 / counts).sum()
    runs = tail(int((along[1:] == along[:-1]).sum()), total - 1, chance_of_a_match(along))
    return bool(min(runs, chdtrc(len(counts) - 1, spread)) < 0.005)


def standardised(values: Floats) -> Floats:
    """The columns that vary, as z-scores. A gap is 0."""
    values = values[:, np.fmax.reduce(values) > np.fmin.reduce(values)]
    values = values / np.fmax.reduce(np.abs(values))  # so that no square overflows
    known = ~np.isnan(values)
    centred = np.where(known, values - np.nansum(values, axis=0) / known.sum(axis=0), 0)
    scores: Floats = centred / centred.std(axis=0)
    return scores


def is_flat(values: Floats, thinner: float) -> bool:
    """Whether values are as dense near their ends as in the middle. Readings thin out."""
    gaps = np.diff(np.sort(values[~np.isnan(values)] / 4))
    if len(gaps) < 5:
        return False
    gaps, ends = np.minimum(gaps, 8 * np.median(gaps)), max(2, len(gaps) // 8)  # a night's pause
    return bool(np.r_[gaps[:ends], gaps[-ends:]].mean() < thinner * gaps[ends:-ends].mean())


def quoted(names: Iterable[object]) -> str:
    """Such as 'a', 'b' and 'c'. A long list is cut short."""
    shown = [repr(str(name)) for name in names]
    if len(shown) > _NAMED + 1:
        shown[_NAMED:] = [f"{len(shown) - _NAMED:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def number(value: float) -> str:
    """A cell as it would be typed."""
    return repr(float(value)).removesuffix(".0")


def ignoring(names: Iterable[str]) -> list[str]:
    """The flags that leave these columns out."""
    return [word for name in names for word in ("--ignore", name)]
