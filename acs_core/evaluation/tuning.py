"""``findparameter``, for any classifier that has a parameter."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import attrs
import numpy as np
from sklearn.base import clone

from acs_core.arrays import Ints
from acs_core.data import Data
from acs_core.errors import AcsError, whole
from acs_core.evaluation import crossvalidation as validation
from acs_core.evaluation.parameter_curve import FindBy, ParameterCurve, checked_find_by, thinned
from acs_core.evaluation.records import Search, Setup
from acs_core.extension.specs import Parameter
from acs_core.models.model import Model
from acs_core.progress import track
from acs_core.univariate.sweeps import search

_MOST_REFITS = 15  # values to try, where each needs a cross-validation of its own


def findparameter(
    model: Model,
    given: Data,
    setup: Setup,
    by: FindBy | None,
    values: Iterable[float] | None,
    count: int | None,
    seed: int,
) -> Search:
    """Search ungrouped rows. Whatever parameter ``model`` was given plays no part."""
    checked_find_by(by)
    whole("The seed", seed, 0)
    parameter = _parameter_of(model)
    candidates = None if values is None else sorted({parameter.checked(each) for each in values})
    if candidates == []:
        raise AcsError("Give at least one value to try.")
    if by == "rule" and candidates:
        raise AcsError("A rule of thumb tries no values. Leave them out, or search by held-out.")
    data = validation.usable(model, given)
    notes = validation.gap_notes(given, validation.scorable(model, given))
    own_search = validation.is_1d(model) and model.prototype._has_parameter()
    if own_search:
        by = by or model.prototype.find_by
        found = _own_search(model, data, by, candidates, count, seed)
    elif by == "rule":
        raise AcsError(f"{model.name!r} has no rule of thumb. Use held-out or training.")
    else:
        folds = None if by == "training" else validation.dealt(data, count, seed)
        found = _by_refitting(model, data, candidates or _grid(model, parameter, data), folds)
    if not isinstance(found, ParameterCurve):
        setup = attrs.evolve(setup, parameter=found)
        return Search(setup=setup, value=found, by="rule", notes=tuple(notes))
    scores, tried = found.by_fold, list(found.candidates)
    if not len(scores):
        raise AcsError("Too few rows have a value to hold any out. Search by training accuracy.")
    spread = scores.std(axis=0, ddof=1) if len(scores) > 1 else np.zeros(len(tried))
    if len(tried) > 1 and np.ptp(scores.mean(axis=0)) < 1e-12:
        notes.append("Every value did equally well, so the smallest is given.")
    return Search(
        setup=attrs.evolve(setup, parameter=found.best),
        value=found.best,
        by=by or "held-out",
        curve=dict(zip(tried, scores.mean(axis=0).tolist(), strict=True)),
        spread=dict(zip(tried, spread.tolist(), strict=True)),
        folds=0 if by == "training" else len(scores),
        notes=(*notes, *found.remarks),
    )


def _parameter_of(model: Model) -> Parameter:
    if model.spec is not None and model.spec.parameter is not None:
        return model.spec.parameter
    if validation.is_1d(model) and model.prototype._has_parameter():
        return Parameter("The parameter", low=-math.inf)
    raise AcsError(
        f"The classifier {model.name!r} has no parameter to find. Score it with crossvalidate, "
        "or choose one that has a parameter: `acs plugins` lists them."
    )


def _own_search(
    model: Model,
    data: Data,
    by: FindBy | None,
    candidates: Sequence[float] | None,
    count: int | None,
    seed: int,
) -> ParameterCurve | float:
    """With no options, this is just what a fit does to find its parameter."""
    held_out = count is not None and by in (None, "held-out")
    folds = validation.dealt(data, count, seed) if held_out else validation.search_folds(data, seed)
    with model._blamed():
        blank = clone(model.prototype).set_params(parameter=None, find_by=by)
        rows = blank._read(data.features, model.targets[data._codes], data.weights)
        tally = blank._training_set(rows.pool()).tally
        if not len(tally.values):
            raise AcsError("No value is left to learn from, so there is no parameter to find.")
        if candidates:
            return search(blank, tally, blank._splits(rows, folds, seed), candidates)
        value, curve = blank._find(rows, tally, folds, seed)
    found: ParameterCurve | float = curve or value
    return found


def _grid(model: Model, parameter: Parameter, data: Data) -> Sequence[float]:
    """Whole numbers up to half the rows, or steps of √10 around the default."""
    usual: Any = model.prototype.get_params().get("parameter")
    if not parameter.searchable or (parameter.kind is float and not usual):
        raise AcsError(
            f"The classifier {model.name!r} offers no values of {parameter.label} to search. "
            "Give the ones to try with --value (in a script, values=[...])."
        )
    if parameter.kind is int:
        most = min(parameter.high, max(len(data) // 2, parameter.low))
        return thinned(range(int(parameter.low), int(most) + 1), _MOST_REFITS)
    steps = [float(f"{usual * 10 ** (step / 2):.3g}") for step in range(-4, 5)]
    return [each for each in steps if parameter.low < each <= parameter.high]


def _by_refitting(
    model: Model, data: Data, candidates: Sequence[float], folds: Ints | None
) -> ParameterCurve:
    scored, right = validation.scorable(model, data), []
    places = np.zeros(len(data), np.intp) if folds is None else folds
    if folds is not None:
        validation.check_folds(folds[scored])
    for value in track(candidates, "Searching", len(candidates)):
        trial = attrs.evolve(model, prototype=clone(model.prototype).set_params(parameter=value))
        if folds is None:
            predicted = trial.predict(trial.fit(data), data.features)
        else:
            predicted = trial.out_of_fold(data, folds)
        hits, rows = validation.fold_scores(data, predicted, places, scored)
        right.append(hits[rows > 0])
    return ParameterCurve(candidates, np.transpose(right)[:, None], rows[rows > 0])
