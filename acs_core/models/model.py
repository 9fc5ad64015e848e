"""From a plugin's name or a user's estimator to fitted models, in one way for every caller."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from copy import deepcopy
from typing import Any

import attrs
import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone

from acs_core.arrays import Array, Floats, Ints
from acs_core.data import Data
from acs_core.errors import AcsError, PluginError, listed, unknown, whole
from acs_core.extension.registry import registry
from acs_core.extension.specs import ClassifierSpec
from acs_core.models.adapters import BoundAdapter, PriorShift
from acs_core.models.named_columns import number_columns
from acs_core.models.table_estimator import is_plain
from acs_core.progress import track
from acs_core.protocols import Classifier


def estimator(name: str, parameter: float | None = None, **options: Any) -> Any:
    """The plugin called ``name`` as an unfitted scikit-learn classifier.

    ``parameter`` is its main setting; ``options`` are any others that it has.
    """
    spec = registry().classifiers.get(name)
    if parameter is not None:
        if spec.parameter is None:
            raise AcsError(f"The classifier {name!r} has no parameter. Leave it out.")
        options["parameter"] = spec.parameter.checked(parameter)
    if isinstance(spec.factory, type) and issubclass(spec.factory, Classifier):
        return BoundAdapter(spec.factory, options)
    accepted = inspect.signature(spec.factory).parameters
    if not any(each.kind is each.VAR_KEYWORD for each in accepted.values()):
        for option in sorted(options.keys() - accepted.keys()):
            raise unknown(f"{name} option", option, accepted)
    with blamed(f"classifier {name!r}"):
        return spec.factory(**options)


@contextmanager
def blamed(who: str) -> Iterator[None]:
    """Turn a fault in someone else's code into an error that names them."""
    try:
        yield
    except AcsError:
        raise
    except (Exception, SystemExit) as error:
        raise PluginError(f"The {who} failed: {type(error).__name__}: {error}") from error


@contextmanager
def on_subsample(classes: Ints, who: str) -> Iterator[None]:
    """Explain a failure on fewer rows than the user gave. ``classes`` are those of the rows."""
    try:
        yield
    except PluginError as error:
        fewest = min(np.unique(classes, return_counts=True)[1], default=0)
        raise PluginError(
            f"{str(error).rstrip('.')}. It was given a subsample by {who}: {len(classes)} rows, "
            f"with {fewest} of the smallest class. If that is too few for it, use another "
            "classifier, such as 'lda'."
        ) from error


def checked_jobs(jobs: int) -> int:
    """A number of processes, or -1 for one a core."""
    return jobs if jobs == -1 else whole("The number of jobs (or -1, for all cores)", jobs, 1)


def targets(data: Data) -> Array:
    """Each class as estimators get it: the user's label, or its text where scikit-learn would
    refuse the label itself (0.5, a tuple, mixed types)."""
    labels = data._labels_of(np.arange(len(data.classes)))
    usable = labels.dtype.kind in "biU" or (labels.dtype.kind == "f" and not (labels % 1).any())
    return labels if usable else np.array([str(each) for each in data.classes])


@attrs.frozen(eq=False)
class Model:
    """An unfitted, seeded classifier that speaks in class numbers, for one set of classes.

    An estimator may offer two shortcuts. ``predict_folds(X, y, folds)`` returns at once the
    out-of-fold labels that fitting each fold would give, or None to have that done. Once fitted,
    ``tuned()`` returns an unfitted copy that keeps what tuning chose.
    """

    name: str
    prototype: Any
    targets: Array
    spec: ClassifierSpec | None = None

    @classmethod
    def of(
        cls,
        classifier: Any,
        data: Data,
        *,
        parameter: float | None = None,
        options: Mapping[str, Any] | None = None,
        priors: Floats | None = None,
        seed: int = 0,
    ) -> "Model":
        """``classifier`` is a plugin's name or an estimator; ``priors`` has a share a class."""
        spec = None
        if isinstance(classifier, str):
            spec = registry().classifiers.get(classifier)
            if not (options or {}).get("combine"):  # which makes one column of several
                _check_columns(spec, data)
            name, prototype = classifier, estimator(classifier, parameter, **(options or {}))
        else:
            name, prototype = type(classifier).__name__, _own(classifier, parameter, options)
            number_columns(prototype, data.columns)
        with blamed(f"classifier {name!r}"):
            settings = prototype.get_params()
            unseeded = [k for k, v in settings.items() if k.endswith("random_state") and v is None]
            state = whole("The seed", seed, 0) % 2**32
            prototype.set_params(**dict.fromkeys(unseeded, state))
            for splitter in (v for v in settings.values() if hasattr(v, "get_n_splits")):
                if getattr(splitter, "random_state", 0) is None:  # set_params cannot reach it
                    splitter.random_state = state
        labels = targets(data)
        if priors is not None:
            shares = dict(zip(labels.tolist(), priors.tolist(), strict=True))
            if "class_priors" in settings:
                prototype.set_params(class_priors=shares)
            else:
                prototype = PriorShift(prototype, shares)
        return cls(name, prototype, labels, spec)

    def fit(self, data: Data) -> Any:
        """A new estimator fitted on ``data``, honouring its weights."""
        features, labels, weights = data.features, self.targets[data._codes], data.weights
        with self._blamed():
            if is_plain(self.prototype) and (weights == 1).all() and features.size:
                return deepcopy(self.prototype)._fit_valid(features, labels)
            fitted = clone(self.prototype)
            if (weights == 1).all():
                fitted.fit(features, labels)
            elif "sample_weight" in inspect.signature(fitted.fit).parameters:
                fitted.fit(features, labels, sample_weight=weights)
            elif not (weights % 1).any():
                rows = np.repeat(np.arange(len(data)), weights.astype(np.intp))
                fitted.fit(features[rows], labels[rows])
            else:
                raise AcsError(f"The classifier {self.name!r} takes only whole-number weights.")
        return fitted

    def predict(self, fitted: Any, features: Array) -> Ints:
        """The class numbers that a fitted estimator gives to rows of features."""
        with self._blamed():
            if (
                is_plain(fitted)
                and features.size
                and features.shape[1:] == (fitted.n_features_in_,)
            ):
                said = fitted.classes_[fitted._probabilities_valid(features).argmax(axis=1)]
            else:
                said = fitted.predict(features)
            return self._numbers(said, len(features))

    def fit_predict(self, data: Data, train: Array, test: Array) -> Ints:
        """The classes of the rows ``test``, learned from the rows ``train``; -1 if from none."""
        training, features = data.take(train), data.features[test]
        present = np.flatnonzero(np.bincount(training._codes))
        if len(present) < 2 or not len(features):  # most estimators refuse a single class
            return np.full(len(features), present[0] if len(present) else -1)
        return self.predict(self.fit(training), features)

    def out_of_fold(self, data: Data, folds: Ints, jobs: int = 1) -> Ints:
        """Each row's class as predicted without its fold; -1 where no other fold has rows."""
        numbers = np.flatnonzero(np.bincount(folds))
        if len(numbers) > 1 and (fast := self._predict_folds(data, folds)) is not None:
            return fast
        work = (delayed(_fold)(self, data, folds == number) for number in numbers)
        results = Parallel(checked_jobs(jobs), return_as="generator")(work)
        predicted = np.empty(len(data), np.intp)
        for index, result in enumerate(track(results, "Cross-validating", len(numbers))):
            predicted[folds == numbers[index]] = result
        return predicted

    def tuned(self, data: Data) -> "Model":
        """A cheaper model that keeps what tuning on ``data`` chose, where the estimator has one.

        It has seen every row, so it may guide a sampler but never give a reported score.
        """
        if not hasattr(self.prototype, "tuned") or len(np.unique(data._codes)) < 2:
            return self
        with self._blamed():
            return attrs.evolve(self, prototype=self.fit(data).tuned())

    def _predict_folds(self, data: Data, folds: Ints) -> Ints | None:
        if not hasattr(self.prototype, "predict_folds") or (data.weights != 1).any():
            return None
        with self._blamed():
            said = self.prototype.predict_folds(data.features, self.targets[data._codes], folds)
            return None if said is None else self._numbers(said, len(data))

    def _numbers(self, labels: Any, rows: int) -> Ints:
        said = np.asarray(labels).ravel()
        order = np.argsort(self.targets)
        found: Ints = order[np.searchsorted(self.targets, said, sorter=order) % len(order)]
        if len(said) != rows or (self.targets[found] != said).any():
            raise PluginError(
                f"The classifier {self.name!r} must predict one of the training labels for each "
                f"of {rows} rows, but gave {len(said)} values that begin {said[:3].tolist()}."
            )
        return found

    def _blamed(self) -> AbstractContextManager[None]:
        return blamed(f"classifier {self.name!r}")


def _fold(model: Model, data: Data, held_out: Array) -> Ints:
    return model.fit_predict(data, ~held_out, held_out)


def _own(classifier: Any, parameter: float | None, options: Mapping[str, Any] | None) -> Any:
    if isinstance(classifier, type) or not hasattr(classifier, "get_params"):
        raise AcsError(
            "The classifier must be a plugin's name or a scikit-learn classifier object, such as "
            f"'lda' or GaussianNB(), not {classifier!r}."
        )
    if parameter is not None or options:
        raise AcsError("Set your own estimator's parameters on it, when you make it.")
    return clone(classifier)


def _check_columns(spec: ClassifierSpec, data: Data) -> None:
    """A 1D classifier needs one column, of its own type."""
    if spec.takes == "table":
        return
    if len(data.columns) != 1:
        raise AcsError(
            f"The classifier {spec.name!r} uses one column, and there are {len(data.columns)}. "
            f"Choose one with --column (in a script, data.column(...)): {listed(data.columns)}."
        )
    if spec.takes == "number" and data._levels[0] is not None:
        raise AcsError(
            f"Column {data.columns[0]!r} is text, and the classifier {spec.name!r} needs numbers. "
            "Use the classifier 'category'."
        )
