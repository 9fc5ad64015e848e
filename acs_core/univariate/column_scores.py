"""One column's part in a ranking: each classifier's score, and its inner score in each fold."""

from functools import partial
from typing import Any

import attrs
import numpy as np

from acs_core.arrays import Floats, Ints
from acs_core.data import Data
from acs_core.errors import PluginError
from acs_core.evaluation import objective
from acs_core.evaluation.out_of_fold import on_splits, out_of_fold
from acs_core.evaluation.splitter import Splitter, inner_folds, specimens
from acs_core.models import crossvalidation as validation
from acs_core.models.model import Model
from acs_core.models.records import Setup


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
    # A fold with no value to score still needs its fit, for the inner score.
    splits = [((folds != fold) & known, known) for fold in range(count)]
    parts = on_splits(model, column, splits, keep=partial(_inner_score, model))
    predicted, inner_scores = np.empty(len(column), np.intp), np.empty(count)
    for fold, ((train, _), part) in enumerate(zip(splits, parts, strict=True)):
        others = validation.class_weights(column.take(folds != fold))
        predicted[folds == fold] = majority = others.argmax()
        predicted[known & ~train] = part.predicted[~train[known]]
        inner = 1.0 if part.kept[0] is None else part.kept[0]
        guessed = column.weights[(folds != fold) & ~known & (column._codes == majority)].sum()
        inner_scores[fold] = (inner * column.weights[train].sum() + guessed) / others.sum()
    right, rows = objective.fold_scores(column, predicted, folds, np.ones(len(column), bool))
    accuracy, std = objective.mean_and_std(right, rows)
    own, overall = column.take(known), accuracy
    fitted = model.fit(own)
    setup = Setup._of(model, own, fitted)
    if not known.all():  # its own rows, in folds of their own, as crossvalidate scores it
        splitter = Splitter(min(count, int(specimens(own).max()) + 1), seed)
        alone = validation.crossvalidate(model, own, setup, splitter, True, 1)
        accuracy, std = alone.accuracy, alone.std
    trained = objective.confusion_of(own, model.predict(fitted, own.features))
    entry = ColumnScore(
        column=column.columns[0],
        classifier=model.name,
        accuracy=accuracy,
        std=std,
        parameter=setup.parameter,
        training_accuracy=objective.plain_accuracy(trained),
        ceiling=validation.ceiling(own),
        rows=float(own.weights.sum()),
    )
    curve = getattr(fitted, "curve_", None)
    return Candidate(entry, model, inner_scores, right, overall), bool(curve and curve.notes)


def _inner_score(model: Model, fitted: Any, training: Data, _: object) -> float:
    """The held-out accuracy of what was fitted, from its own training rows alone."""
    if not model.is_1d:
        if len(np.unique(folds := Splitter().deal(training))) < 2:
            return 0.0
        predicted = out_of_fold(model, training, folds).predicted
        return objective.plain_accuracy(objective.confusion_of(training, predicted))
    with model._blamed():
        curve = fitted.curve_ or fitted._search(
            training.features,
            model.targets[training._codes],
            training.weights,
            by=None,
            candidates=[fitted.parameter_],
            folds=inner_folds(training),
            seed=0,
        )
    return float(curve.nested_accuracy)
