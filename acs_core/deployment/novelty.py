"""How unlike every class a row is. No classifier takes part, so all of them get the same test.

A row is near a class if it is near several of its training rows, each measured against how closely
that row's own classmates lie. The score is the log of that distance, for the nearest class.
"""

from collections import Counter
from typing import Self

import attrs
import numpy as np

from acs_core.arrays import Array, Floats, Ints, Mask
from acs_core.data import Data
from acs_core.evaluation.splitter import specimens

SPACE_WEIGHTS = (0.375, 0.125)
_CLASSMATES = 4  # whose distance is a training row's radius
_RADIUS_POWER = 0.65  # below 1, since a radius from a few classmates is noisy
# A row that is far from every class, but much nearer to one, is most often an extreme of that one.
REMOTENESS_WEIGHT = 0.6
_SHRINKAGE = 0.1  # of the covariance within classes, towards its diagonal
_MOST_ROWS = 1500
_MOST_LEVELS = 20  # of a text column
_CELLS_AT_ONCE = 2**21
_FAR = 6  # times the distance from the middle that 95% of the training rows stay within
_LARGEST = 1e12  # of a scaled value, so that it is finite


@attrs.frozen(eq=False)
class Scaling:
    """Numbers as distances from their median, and text as a 0/1 column for each common value.

    Attributes:
        numeric: The positions of the columns of numbers.
        slopes: One over twice a column's usual spread; 0 for a constant.
    """

    numeric: Ints
    medians: Floats
    slopes: Floats
    levels: dict[int, list[str]]

    @classmethod
    def learn(cls, data: Data) -> Self:
        """From quartiles, which one wild row cannot move."""
        numeric = np.flatnonzero([levels is None for levels in data._levels])
        ordered = np.sort(data._values[:, numeric], axis=0)
        last = np.maximum(np.count_nonzero(ordered == ordered, axis=0) - 1, 0)
        places = np.rint(np.outer([0.25, 0.5, 0.75], last)).astype(np.intp)
        low, medians, high = np.nan_to_num(np.take_along_axis(ordered, places, axis=0))
        mean_step = np.nansum(np.abs(ordered - medians) / (last + 1), axis=0)
        spreads = np.where(high > low, (high - low) / 1.349, 2 * mean_step)
        slopes = np.divide(0.5, spreads, out=np.zeros(len(numeric)), where=spreads > 1e-300)
        levels = {}
        for place in np.delete(np.arange(len(data.columns)), numeric).tolist():
            seen = Counter(cell for cell in data.features[:, place].tolist() if cell == cell)
            levels[place] = [cell for cell, _ in seen.most_common(_MOST_LEVELS)]
        return cls(numeric, medians, slopes, levels)

    def numbers(self, features: Array) -> Floats:
        """The columns of numbers, as they were given."""
        return features[:, self.numeric].astype(np.float64, copy=False)

    def scaled(self, features: Array) -> Floats:
        """Those columns from their medians, and 0 where missing."""
        with np.errstate(over="ignore", invalid="ignore"):
            scaled = (self.numbers(features) - self.medians) * self.slopes
        return np.where(np.isnan(scaled), 0, scaled).clip(-_LARGEST, _LARGEST)

    def coordinates(self, features: Array) -> Floats:
        """The scaled numbers with their tails drawn in, and then the text."""
        flags = [
            features[:, place, None] == np.array(levels, object)
            for place, levels in self.levels.items()
        ]
        return np.hstack([np.arcsinh(self.scaled(features)), *flags])


@attrs.frozen(eq=False)
class Limits:
    """What makes a row plainly foreign, with no need to compare it with any class.

    Attributes:
        blanks: The most cells that a row may lack.
        reach: The greatest sum of a row's scaled numbers, without their signs.
        zeros: Whether a row may have no number but 0.
    """

    blanks: float
    reach: float
    zeros: bool

    @classmethod
    def learn(cls, scaling: Scaling, features: Array) -> Self:
        """Whatever one training row in twenty does is allowed, but for lacking every cell."""
        width = features.shape[1]
        usual_blanks = np.quantile((features != features).sum(axis=1), 0.95, method="higher")
        reach = np.quantile(np.abs(scaling.scaled(features)).sum(axis=1), 0.95)
        return cls(
            float(min(max(width / 2, usual_blanks), width - 1)),
            float(_FAR * max(reach, np.count_nonzero(scaling.slopes) / 2, 1)),
            len(scaling.numeric) < 2 or bool(_all_zero(scaling.numbers(features)).mean() >= 0.05),
        )

    def broken(self, scaling: Scaling, features: Array) -> dict[str, Mask]:
        """The rows that break each limit: "blank", "zero" or "far". A row breaks only the first."""
        blank = (features != features).sum(axis=1) > self.blanks
        zero = _all_zero(scaling.numbers(features)) & ~blank & (not self.zeros)
        far = np.abs(scaling.scaled(features)).sum(axis=1) > self.reach
        return {"blank": blank, "zero": zero, "far": far & ~blank & ~zero}


def _all_zero(numbers: Floats) -> Mask:
    return np.asarray(~(np.abs(numbers) > 0).any(axis=1))


@attrs.frozen(eq=False)
class Space:
    """Where distances are measured, with the training rows in it.

    Attributes:
        axes: Shape (columns, rank). Along each, a row is shortened by that share in ``shrunk``.
        worth: What each training row's squared distance is multiplied by.
        floor: Is added to every squared distance, so that equal rows have a finite score.
    """

    scales: Floats
    axes: Floats
    shrunk: Floats
    centre: Floats
    rows: Floats
    worth: Floats
    floor: float

    @classmethod
    def learn(cls, points: Floats, scales: Floats, whiten: Floats | None, apart: Mask) -> Self:
        """Whiten the steps in ``whiten``, if any. ``apart`` marks pairs that are not classmates."""
        axes, shrunk = np.zeros((len(scales), 0)), np.zeros(0)
        if whiten is not None:
            axes, variances = _principal_axes(whiten * scales)
            shrunk = 1 - np.sqrt(_SHRINKAGE / ((1 - _SHRINKAGE) * variances + _SHRINKAGE))
        size = np.sqrt(points.var(axis=0) @ scales**2) or 1.0
        blank = cls(scales / size, axes, shrunk, points.mean(axis=0), points, np.ones(0), 0)
        rows = blank.place(points)
        squares, count = np.where(apart, np.inf, _squares(rows, rows)), min(_CLASSMATES, len(rows))
        nearest = np.sqrt(np.partition(squares, count - 1)[:, :count])
        found = np.isfinite(nearest)
        radii = np.where(found, nearest, 0).sum(axis=1) / np.maximum(found.sum(axis=1), 1)
        usual = radii[radii > 0].mean() if radii.any() else np.sqrt((rows**2).sum(axis=1).mean())
        floor = (0.1 * usual) ** 2 or 1e-6
        worth = (np.where(found.any(axis=1), radii, usual) ** 2 + floor) ** -_RADIUS_POWER
        return attrs.evolve(blank, rows=rows, worth=worth, floor=float(floor))

    def place(self, points: Floats) -> Floats:
        """Those coordinates in this space."""
        scaled = (points - self.centre) * self.scales
        placed: Floats = scaled - (scaled @ self.axes * self.shrunk) @ self.axes.T
        return placed

    @property
    def spread(self) -> float:
        """With a row's own squared length, its mean squared distance from the training rows."""
        return float((self.rows**2).sum(axis=1).mean()) + self.floor

    def nearness(self, placed: Floats) -> Floats:
        """To each training row. It falls so fast that a sum is ruled by the nearest few."""
        near: Floats = np.square(1 / ((_squares(placed, self.rows) + self.floor) * self.worth))
        return near


@attrs.frozen(eq=False)
class Novelty:
    """It measures in two spaces: one whitened within classes, one where a column counts for as
    much as it tells classes apart.

    Attributes:
        members: Shape (training rows, classes): 1 where the row is of the class.
    """

    scaling: Scaling
    limits: Limits
    spaces: tuple[Space, Space]
    members: Floats

    @classmethod
    def learn(cls, data: Data) -> Self:
        """From rows that all count alike."""
        data = sampled(data)
        scaling = Scaling.learn(data)
        points, codes, owners = scaling.coordinates(data.features), data._codes, specimens(data)
        apart = (codes[:, None] != codes) | (owners[:, None] == owners)
        members = (codes[:, None] == np.unique(codes)).astype(np.float64)
        residuals = points - members @ (members.T @ points / members.sum(axis=0)[:, None])
        within, total = (residuals**2).mean(axis=0), points.var(axis=0)
        scales = (total > 0) / np.sqrt(within + 1e-3)
        explained = np.maximum(1 - within / (total + 1e-12), 0) + 1e-3
        spaces = (
            Space.learn(points, scales, residuals, apart),
            Space.learn(points, scales * explained**2, None, apart),
        )
        return cls(scaling, Limits.learn(scaling, data.features), spaces, members)

    def scores(self, features: Array) -> Floats:
        """Each row's score; infinite for a row that is plainly foreign."""
        step = _CELLS_AT_ONCE // max(len(self.spaces[0].rows), features.shape[1]) + 1
        scores = np.zeros(len(features))
        for start in range(0, len(features), step):
            scores[start : start + step] = self._scores(features[start : start + step])
        scores[np.any(list(self.limits.broken(self.scaling, features).values()), axis=0)] = np.inf
        return scores

    def _scores(self, features: Array) -> Floats:
        points = self.scaling.coordinates(features)
        placed = [space.place(points) for space in self.spaces]
        by_class = sum(
            weight * np.log(space.nearness(rows) @ self.members)
            for weight, space, rows in zip(SPACE_WEIGHTS, self.spaces, placed, strict=True)
        )
        remoteness = np.log((placed[0] ** 2).sum(axis=1) + self.spaces[0].spread)
        scores: Floats = -np.max(by_class, axis=1) - REMOTENESS_WEIGHT * remoteness
        return scores


def sampled(data: Data) -> Data:
    """The rows that the test learns from: of a large table, some of each class."""
    return data.take(evenly(data._codes, _MOST_ROWS))


def evenly(codes: Ints, most: int) -> Ints:
    """The positions of all rows, or of ``most`` that are dropped from the largest classes first."""
    order = np.random.default_rng(0).permutation(len(codes))
    order = order[np.argsort(codes[order], kind="stable")]
    places = np.arange(len(codes)) - codes[order].searchsorted(codes[order])
    return np.sort(order[np.argsort(places, kind="stable")[:most]])


def _squares(rows: Floats, others: Floats) -> Floats:
    squares = rows @ (-2 * others.T)
    squares += (rows**2).sum(axis=1)[:, None]
    squares += (others**2).sum(axis=1)
    return np.maximum(squares, 0, out=squares)


def _principal_axes(steps: Floats) -> tuple[Floats, Floats]:
    """Those with any variance, as columns, and their variances over the mean of a column's."""
    steps = steps / (np.sqrt((steps**2).mean() * len(steps)) or 1.0)
    wide = steps.shape[1] > len(steps)
    variances, axes = np.linalg.eigh(steps @ steps.T if wide else steps.T @ steps)
    variances, axes = variances[variances > 1e-9], axes[:, variances > 1e-9]
    return steps.T @ axes / np.sqrt(variances) if wide else axes, variances
