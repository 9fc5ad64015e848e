"""One column's part in a ranking: each classifier's score, and its inner score in each fold."""

from typing import Any

import attrs
import numpy as np

from acs_core.arrays import Floats, Ints
from acs_core.bound_classifier import BoundClassifier
from acs_core.data import Data
from acs_core.errors import PluginError
from acs_core.evaluation.splitter import folds_of
from acs_core.models import crossvalidation as validation
from acs_core.models.model import Model
from acs_core.progress import track
from acs_core.univariate.column_estimator import ColumnEstimator
from acs_core.univariate.sweeps import FOLDS


@attrs.frozen(kw_only=True)
class ColumnScore:
    """One column with one classifier, on the rows where the column has a value.

    Attributes:
        accuracy: Held out, with the parameter found inside each fold, as ``crossvalidate`` gives.
        std: Its standard deviation over the folds.
        parameter: As found from all the rows.
        ceiling: The training accuracy of each distinct value's majority class.
    """

    column: str
    classifier: str
    accuracy: float
    std: float
    parameter: float | None
    training_accuracy: float
    ceiling: float
    rows: float


@attrs.frozen(eq=False)
class Candidate:
    """An entry, with what is needed to pick among entries.

    A row with no value gets the majority class here, so that all columns are scored alike.

    Attributes:
        inner_scores: For each fold, the accuracy to expect, judged without that fold.
        right: The weight then classified rightly in that fold.
        overall: The held-out accuracy on all rows.
    """

    entry: ColumnScore
    model: Model
    inner_scores: Floats
    right: Floats
    overall: float


def score_column(
    column: Data, models: list[Model], folds: Ints, seed: int
) -> tuple[list[Candidate], list[str]]:
    """A candidate for each model that works on the column, and what the user should know."""
    name, known = column.columns[0], validation.has_value(column)
    if not models:
        return [], ["Columns that none of the classifiers suits are left out."]
    if len(np.unique(folds[known])) < 2:
        return [], [f"Column {name} is left out: too few rows have a value."]
    done, notes = [], []
    if len(np.unique(column._values[known])) == 1:
        notes.append(f"Column {name} is constant, so its rule is the majority class.")
    for model in models:
        try:
            candidate, coarse = _candidate(column, model, folds, seed)
        except PluginError as error:
            notes.append(f"{error} It is left out where it fails.")
            continue
        done.append(candidate)
        if coarse:
            notes.append("The table is large, so searches used a coarser grid or fewer folds.")
    return done, notes


def _candidate(column: Data, model: Model, folds: Ints, seed: int) -> tuple[Candidate, bool]:
    known, count = validation.has_value(column), int(folds.max()) + 1
    predicted, inner_scores = np.empty(len(column), np.intp), np.empty(count)
    for fold in track(range(count), "Cross-validating", count):
        held, others = folds == fold, column.take(folds != fold)
        training = column.take(~held & known)
        predicted[held] = majority = validation.class_weights(others).argmax()
        if np.count_nonzero(validation.class_weights(training)) < 2:
            predicted[held & known], inner = training._codes[0], 1.0
        else:
            fitted = validation.fit(model, training)
            if (held & known).any():
                predicted[held & known] = model.predict(fitted, column.features[held & known])
            inner = _inner_score(model, fitted, training)
        guessed = column.weights[~held & ~known & (column._codes == majority)].sum()
        inner_scores[fold] = (inner * training.weights.sum() + guessed) / others.weights.sum()
    right, rows = validation.fold_scores(column, predicted, folds, np.ones(len(column), bool))
    accuracy, std = validation.mean_and_std(right, rows)
    own = column.take(known)
    bound = BoundClassifier(model, own)
    overall = accuracy
    if not known.all():  # its own rows, in folds of their own, as crossvalidate scores it
        alone = bound.crossvalidate(min(count, validation.specimens(own).max() + 1), seed=seed)
        accuracy, std = alone.accuracy, alone.std
    said = bound._predict(own.features)
    entry = ColumnScore(
        column=column.columns[0],
        classifier=model.name,
        accuracy=accuracy,
        std=std,
        parameter=bound._setup(bound._fitted).parameter,
        training_accuracy=float(np.average(said == own._codes, weights=own.weights)),
        ceiling=validation.ceiling(own),
        rows=float(own.weights.sum()),
    )
    curve = getattr(bound._fitted, "curve_", None)
    return Candidate(entry, model, inner_scores, right, overall), bool(curve and curve.notes)


def _inner_score(model: Model, fitted: Any, training: Data) -> float:
    """The held-out accuracy of what was fitted, from its own training rows alone."""
    if not isinstance(fitted, ColumnEstimator):
        if len(np.unique(folds := folds_of(training, FOLDS, 0))) < 2:
            return 0.0
        hits = model.out_of_fold(training, folds) == training._codes
        return float(np.average(hits, weights=training.weights))
    if fitted.curve_ is not None:
        return fitted.curve_.nested_accuracy
    with model._blamed():
        rows = fitted._read(training.features, model.targets[training._codes], training.weights)
        splits = fitted._splits(rows, validation.search_folds(training))
        return fitted._curve(
            fitted.training_set_.tally, splits, [fitted.parameter_]
        ).nested_accuracy
