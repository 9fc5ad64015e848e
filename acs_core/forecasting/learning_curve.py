"""The measured points of a learning curve: the costly part of a forecast."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, Self

import attrs
import numpy as np
from joblib import Parallel, delayed

from acs_core.arrays import Floats, Ints, Mask
from acs_core.data import Data
from acs_core.errors import whole
from acs_core.evaluation.objective import confusion
from acs_core.evaluation.splitter import numbered
from acs_core.models.model import Model, on_subsample
from acs_core.planning.history import History
from acs_core.progress import track

# Of the rows that cross-validation trains on: with ten folds, 30%, 50% and 70% of each class.
_FRACTIONS = (3 / 9, 5 / 9, 7 / 9)
_DRAWS = 5  # at each size
_FEWEST_TRAINED = 2  # of a class: from one row, no classifier can learn its spread
_ENOUGH_SCORED = 5000  # rows, whose accuracy is then known to about half a point


@attrs.frozen(eq=False)
class LearningCurve:
    """Held-out results at a few training sizes. It depends on no target, rule or batch.

    Attributes:
        trained: Shape (points, classes): the mean rows learned from, smallest first. The last
            point is the cross-validation. There is none until two classes can be assessed.
        confusions: Shape (points, classes, classes): scored rows by true class and prediction.
    """

    trained: Floats
    confusions: Floats

    def rates(self) -> Floats:
        """``confusions`` as shares of each class's rows; zeros for a class that was never scored.

        A class too small to be scored at some size has its cross-validated shares there.
        """
        scored = self.confusions.sum(axis=2, keepdims=True)
        filled = np.where((scored > 0) & (scored[-1] > 0), self.confusions, self.confusions[-1])
        totals = filled.sum(axis=2, keepdims=True)
        shares: Floats = filled / np.where(totals > 0, totals, 1)
        return shares

    def to_dict(self) -> dict[str, Any]:
        """Plain numbers, for JSON."""
        return {"trained": self.trained.tolist(), "confusions": self.confusions.tolist()}

    @classmethod
    def from_dict(cls, plain: Mapping[str, Any]) -> Self:
        """The curve that ``to_dict`` wrote."""
        return cls(np.array(plain["trained"], float), np.array(plain["confusions"], float))


def measure(history: History, seed: int) -> LearningCurve:
    """Train on parts of each class and score on the rest; then add the cross-validation."""
    rng = np.random.default_rng([whole("The seed", seed, 0), len(history.data)])
    if not history.assessable().any():
        return LearningCurve(np.zeros(0), np.zeros(0))
    held, classes = history.counts(), len(history.classes)
    in_folds = held * (1 - (np.bincount(history.folds) ** 2).sum() / held.sum() ** 2)
    least = np.minimum(_FEWEST_TRAINED, np.ceil(in_folds / 2))
    sizes = [np.maximum(np.round(part * in_folds), least) for part in _FRACTIONS]
    draws = min(_DRAWS, math.ceil(2 * _ENOUGH_SCORED / held.sum()))
    splits = list(_splits(history, sizes, draws, rng))
    work = (delayed(_score)(history.model, history.data, *split) for split in splits)
    results = Parallel(history.jobs, return_as="generator")(work)
    scored = list(track(results, "Measuring the learning curve", len(splits)))
    trained = [np.bincount(history.truth[train], minlength=classes) for train, _ in splits]
    return LearningCurve(
        np.vstack([np.reshape(trained, (draws, -1, classes)).mean(axis=0), in_folds]),
        np.array([*np.reshape(scored, (draws, -1, classes, classes)).sum(0), history.confusion()]),
    )


def _splits(
    history: History, sizes: list[Floats], draws: int, rng: np.random.Generator
) -> Iterator[tuple[Mask, Ints]]:
    """Rows to train on and rows to score, for each draw at each size.

    A draw takes each class's rows fold by fold, each draw from another first fold, so that every
    row is scored about equally often. No row is scored once a classmate in its fold, or a reading
    of its specimen, is trained on: the user's own folds may stand for days or sites.
    """
    truth, groups, rows = history.truth, history.data.groups, len(history.data)
    specimen = np.arange(rows) if groups is None else numbered(groups, rows)
    folds = numbered(history.folds, rows)
    width = folds.max() + 1
    folds = rng.permutation(width)[folds]
    cell = truth * width + folds
    for draw in range(draws):
        turn = (folds - draw * width // draws) % width
        order = np.lexsort((rng.random(rows)[specimen], turn, truth))
        place = np.arange(rows) - np.searchsorted(truth[order], truth[order])
        for size in sizes:
            train = np.isin(specimen, specimen[order[place < size[truth[order]]]])
            rest = rng.permutation(np.flatnonzero(~np.isin(cell, cell[train])))
            yield train, _first_of_each_class(rest, truth, _ENOUGH_SCORED)


def _first_of_each_class(rows: Ints, truth: Ints, most: int) -> Ints:
    return np.concatenate([rows[truth[rows] == c][:most] for c in range(truth.max() + 1)])


def _score(model: Model, data: Data, train: Mask, test: Ints) -> Floats:
    with on_subsample(data._codes[train], "the forecast"):
        predicted = model.fit_predict(data, train, test)
    return confusion(data._codes[test], predicted, len(data.classes), data.weights[test])
