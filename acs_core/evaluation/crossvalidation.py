"""Fitting and cross-validating any classifier, with its parameter found inside each fold."""

from typing import Any

import attrs
import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone

from acs_core.arrays import Floats, Ints, Mask
from acs_core.data import Data
from acs_core.errors import AcsError, listed, whole
from acs_core.evaluation import objective as scores
from acs_core.evaluation.records import CrossValidation, Setup, class_scores
from acs_core.evaluation.splitter import folds_of, numbered
from acs_core.models.model import Model, checked_jobs
from acs_core.progress import track
from acs_core.univariate.column_estimator import ColumnEstimator
from acs_core.univariate.sweeps import FOLDS


def has_value(data: Data) -> Mask:
    """The rows that are not missing in every column."""
    return np.asarray(~np.isnan(data._values).all(axis=1))


def skips_gaps(model: Model) -> bool:
    """Whether it is a classifier of one column, which is scored only where that has a value."""
    return is_1d(model) or (model.spec is not None and model.spec.takes != "table")


def scorable(model: Model, data: Data) -> Mask:
    """The rows that count."""
    return (data.weights > 0) & (has_value(data) if skips_gaps(model) else True)


def is_1d(model: Model) -> bool:
    """Whether the classifier is built on the 1D base."""
    return isinstance(model.prototype, ColumnEstimator)


def finds_parameter(model: Model) -> bool:
    """Whether each fit begins by finding its parameter."""
    return is_1d(model) and model.prototype.parameter is None and model.prototype._has_parameter()


def search_folds(data: Data, seed: int = 0) -> Ints | None:
    """The folds that a search must respect; None where it may deal its own."""
    return None if data.groups is None and data.folds is None else folds_of(data, FOLDS, seed)


def fit(model: Model, data: Data) -> Any:
    """As ``Model.fit``, but a search keeps specimens and given folds together."""
    if not finds_parameter(model):
        return model.fit(data)
    labels, folds = model.targets[data._codes], search_folds(data)
    with model._blamed():
        return clone(model.prototype).fit(data.features, labels, data.weights, folds)


def specimens(data: Data) -> Ints:
    """Each row's specimen, numbered from 0. With no groups, every row is one."""
    return np.arange(len(data)) if data.groups is None else numbered(data.groups, len(data))


def dealt(data: Data, folds: int | None, seed: int, shuffle: bool = True) -> Ints:
    """Each row's fold, from 0. With no number given, ten, or as many as the rows allow."""
    owners = specimens(data)
    most, unit = int(owners.max(initial=-1)) + 1, "rows" if data.groups is None else "groups"
    if most < 2:
        raise AcsError(f"Cross-validation needs two or more {unit}, and there are {most}.")
    count = min(FOLDS, most) if folds is None else whole("The number of folds", folds, 2)
    if data.folds is None and count > most:
        raise AcsError(f"{most} {unit} cannot fill {count} folds. Use --folds {most} or fewer.")
    if shuffle or data.folds is not None:
        return numbered(folds_of(data, count, seed), len(data))
    first = np.unique(owners, return_index=True)[1]
    sizes = most // count + (np.arange(count) < most % count)
    return np.arange(count).repeat(sizes)[numbered(first[owners], len(data))]


def fold_scores(data: Data, predicted: Ints, folds: Ints, scored: Mask) -> tuple[Floats, Floats]:
    """The weight classified rightly and the weight scored, in each fold."""
    weights = data.weights * scored
    right = np.bincount(folds, weights * (predicted == data._codes))
    return right.astype(np.float64), np.bincount(folds, weights).astype(np.float64)


def mean_and_std(right: Floats, rows: Floats) -> tuple[float, float]:
    """Of the accuracies of the folds that have rows."""
    accuracies = right[rows > 0] / rows[rows > 0]
    return float(accuracies.mean()), float(accuracies.std(ddof=1)) if len(accuracies) > 1 else 0.0


def class_weights(data: Data) -> Floats:
    """The rows of each class."""
    return np.bincount(data._codes, data.weights, len(data.classes)).astype(np.float64)


def ceiling(data: Data) -> float:
    """The accuracy of each distinct value's majority class, for one column with no gaps."""
    width = len(data.classes)
    values = numbered(data._values[:, 0], len(data))
    cells, cell = np.unique(values * width + data._codes, return_inverse=True)
    starts = np.flatnonzero(np.diff(cells // width, prepend=-1))
    best = np.maximum.reduceat(np.bincount(cell, data.weights), starts)
    return float(best.sum() / data.weights.sum())


def gap_notes(data: Data, scored: Mask) -> list[str]:
    """How many rows went unscored for want of a value."""
    gaps = data.weights[~scored].sum()
    return [f"Rows with no value are not scored: {gaps:,.10g}."] if gaps else []


def usable(model: Model, data: Data) -> Data:
    """The rows to deal into folds: all that count, and any that the classifier fills in."""
    fills = is_1d(model) and model.prototype.fill_missing
    kept = data.weights > 0 if fills else scorable(model, data)
    return data if kept.all() else data.take(kept)


def check_folds(folds: Ints) -> None:
    """Refuse rows that all lie in one fold."""
    if len(np.unique(folds)) < 2:
        raise AcsError(
            "All rows to score are in one fold, which leaves none to learn from. "
            "Give two or more folds, or leave out --fold to have them dealt."
        )


def crossvalidate(
    model: Model, given: Data, setup: Setup, count: int | None, seed: int, shuffle: bool, jobs: int
) -> CrossValidation:
    """Score ``model`` on each fold of ungrouped rows in turn."""
    data = usable(model, given)
    folds, scored = dealt(data, count, seed, shuffle), scorable(model, data)
    check_folds(folds[scored])
    notes = gap_notes(given, scorable(model, given)) + _doubts(data, folds)
    parameters: tuple[float | None, ...] = ()
    if finds_parameter(model):
        predicted, parameters, searches = _searching(model, data, folds, jobs)
        notes += searches
    else:
        predicted = model.out_of_fold(data, folds, checked_jobs(jobs))
    right, rows = fold_scores(data, predicted, folds, scored)
    confusion = scores.confusion(data._codes, predicted, len(data.classes), data.weights * scored)
    accuracy, std = mean_and_std(right, rows)
    used = np.flatnonzero(rows)
    return CrossValidation(
        setup=setup,
        accuracy=accuracy,
        std=std,
        folds=tuple((right[used] / rows[used]).tolist()),
        fold_rows=tuple(rows[used].tolist()),
        parameters=parameters and tuple(parameters[each] for each in used),
        baseline=float(confusion.sum(axis=1).max() / confusion.sum()),
        classes=class_scores(data.classes, confusion),
        dealt="given" if data.folds is not None else "shuffled" if shuffle else "in order",
        notes=tuple(notes),
    )


@attrs.frozen(eq=False)
class _Fold:
    predicted: Ints
    parameter: float | None
    notes: tuple[str, ...]


def _fold(model: Model, data: Data, held: Mask) -> _Fold:
    fitted = fit(model, data.take(~held))
    notes = fitted.curve_.notes if fitted.curve_ else ()
    return _Fold(model.predict(fitted, data.features[held]), fitted.parameter_, notes)


def _searching(
    model: Model, data: Data, folds: Ints, jobs: int
) -> tuple[Ints, tuple[float | None, ...], list[str]]:
    count = int(folds.max()) + 1
    work = (delayed(_fold)(model, data, folds == each) for each in range(count))
    results = Parallel(checked_jobs(jobs), return_as="generator")(work)
    done = list(track(results, "Cross-validating", count))
    predicted = np.empty(len(data), np.intp)
    for number, fold in enumerate(done):
        predicted[folds == number] = fold.predicted
    notes = [f"In the first fold's search: {note}" for note in done[0].notes]
    return predicted, tuple(fold.parameter for fold in done), notes


def _doubts(data: Data, folds: Ints) -> list[str]:
    """What makes the figure mean less than it seems to."""
    notes = []
    values = data._values[has_value(data)]
    if values.shape[1] == 1 and (values == values[:1]).all():
        notes.append("The column is constant, so the rule is the majority class.")
    width = int(folds.max()) + 1
    spread = np.bincount(np.unique(data._codes * width + folds) // width)
    if lonely := [data.classes[each] for each in np.flatnonzero(spread == 1)]:
        notes.append(f"In one fold only, and so never learned when scored: {listed(lonely)}.")
    return notes
