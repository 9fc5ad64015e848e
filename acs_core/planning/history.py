"""The rows so far, round by round, with their out-of-fold predictions."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import ArrayLike

from acs_core.arrays import Floats, Ints, Mask, read_only
from acs_core.data import Data
from acs_core.errors import AcsError, listed
from acs_core.evaluation import objective as scores
from acs_core.evaluation.splitter import folds_of, numbered
from acs_core.models.encoding import Encoder
from acs_core.models.model import Model, checked_jobs, on_subsample

# Out-of-fold predictions share training rows, so they vary more than independent trials would.
# Counting N of them as N / 1.4 gives 90% intervals their coverage on the benchmark suite.
_DEPENDENCE = 1.4


def check_classes(data: Data) -> None:
    """Refuse data in which there is nothing to choose between, or nothing to learn from."""
    if not isinstance(data, Data):
        raise AcsError(
            f"Give an acs.Data, not a {type(data).__name__}: make one with acs.Data.load(path) or "
            "acs.Data.from_arrays(X, y)."
        )
    if len(data.classes) < 2:
        found = f"only one class ({listed(data.classes)})" if data.classes else "no classes"
        raise AcsError(
            f"The column {data.label!r} has {found}, and choosing between classes needs two or "
            "more. If another column holds the classes, name it with --label."
        )
    if len(data) and not data.columns:
        raise AcsError("There is no feature column to learn from, only the label.")


@attrs.frozen(eq=False, slots=False)
class History:
    """Implements ``protocols.History``, whose docstrings say what each member gives.

    All of it follows from rows, rounds and the seed, so a table with a round column is a complete
    history and samplers keep no state.
    """

    data: Data
    model: Model
    folds: Ints = attrs.field(converter=read_only)
    jobs: int = 1
    _predicted: dict[int, Ints] = attrs.Factory(dict)

    @classmethod
    def of(
        cls,
        data: Data,
        classifier: Any,
        *,
        folds: int = 10,
        seed: int = 0,
        jobs: int = 1,
        **model: Any,
    ) -> Self:
        """The history of ``data``. ``model`` is passed on to ``Model.of``."""
        rows = data._ungrouped()
        check_classes(rows)
        bound = Model.of(classifier, rows, seed=seed, **model)
        return cls(rows, bound, folds_of(rows, folds, seed), checked_jobs(jobs))

    def extended(self, data: Data, folds: Ints) -> Self:
        """The history of these rows followed by later rounds, keeping what was computed."""
        return attrs.evolve(self, data=data, folds=folds, predicted=dict(self._predicted))

    @property
    def classes(self) -> tuple[Hashable, ...]:
        return self.data.classes

    @property
    def truth(self) -> Ints:
        return self.data._codes

    @cached_property
    def rounds(self) -> int:
        return int(self._round_of.max(initial=-1)) + 1

    def counts(self, round: int = -1) -> Ints:
        return np.bincount(self.truth[self._held(round)], minlength=len(self.classes))

    def predictions(self, round: int = -1) -> Ints:
        held = self._held(round)
        key = int(held.sum())
        if key not in self._predicted:
            rows = self.data if key == len(self.data) else self.data.take(held)
            self._predicted[key] = self.model.out_of_fold(rows, self.folds[held], self.jobs)
        predicted = np.full(len(self.data), -1)
        predicted[held] = self._predicted[key]
        predicted[~self.assessable(round)[self.truth]] = -1
        return predicted

    def recalls(self, round: int = -1) -> Floats:
        return scores.recalls(self.confusion(round))

    def scaled(self) -> Floats:
        return Encoder.learn(self.data.features).encode(self.data.features)

    def subsample(self, counts: ArrayLike, rng: np.random.Generator) -> tuple[Ints, Ints]:
        wanted = np.broadcast_to(counts, len(self.classes))
        luck = rng.random(len(self.data))[self._specimen]
        order = np.lexsort((luck, self.truth))
        classes = self.truth[order]
        place = np.arange(len(order)) - np.searchsorted(classes, classes)
        chosen = np.zeros(len(self.data), bool)
        chosen[self._specimen[order[place < wanted[classes]]]] = True
        train = chosen[self._specimen]
        return np.flatnonzero(train), np.flatnonzero(~train)

    def refit(self, train: Ints, test: Ints) -> Ints:
        model = self._tuned
        with on_subsample(self.truth[train], "the method"):
            return model.fit_predict(self.data, train, test)

    def assessable(self, round: int = -1) -> Mask:
        """The classes with rows in two folds or more. Any other is never there to be learned."""
        held = self._held(round)
        present = np.zeros((len(self.classes), self.folds.max(initial=0) + 1), bool)
        present[self.truth[held], self.folds[held]] = True
        enough: Mask = present.sum(axis=1) > 1
        return enough if enough.sum() > 1 else np.zeros_like(enough)

    def confusion(self, round: int = -1) -> Floats:
        """The rows of each true class (down) by out-of-fold prediction (across)."""
        predicted = self.predictions(round)
        return scores.confusion(self.truth, predicted, len(self.classes), self.data.weights)

    @cached_property
    def trials(self) -> Floats:
        """How many independent rows each class is worth: a specimen's readings count as one."""
        width = max(len(self.data), 1)
        cells, cell = np.unique(self.truth * width + self._specimen, return_inverse=True)
        sizes = np.bincount(cell, self.data.weights)
        total, squares = (np.bincount(cells // width, sizes**p, len(self.classes)) for p in (1, 2))
        return np.divide(total**2, squares, out=np.zeros(len(total)), where=squares > 0)

    def accuracy(self, priors: Floats | None = None) -> scores.Estimate | None:
        """The mean of the recalls that can be assessed, weighted by ``priors`` if given."""
        recalls = self.recalls()
        known = ~np.isnan(recalls)
        if not known.any():
            return None
        weights = np.ones(known.sum()) if priors is None else priors[known]
        weights = weights / weights.sum()
        trials = 1 / (weights**2 / self.trials[known]).sum()
        return scores.wilson(min(1, weights @ recalls[known]), trials / _DEPENDENCE)

    @cached_property
    def _round_of(self) -> Ints:
        return numbered(self.data.rounds, len(self.data))

    @cached_property
    def _specimen(self) -> Ints:
        """For each row, the position of its specimen's first row."""
        if self.data.groups is None:
            return np.arange(len(self.data))
        _, first, group = np.unique(self.data.groups, return_index=True, return_inverse=True)
        return first[group]

    @cached_property
    def _tuned(self) -> Model:
        return self.model.tuned(self.data)

    def _held(self, round: int) -> Mask:
        return self._round_of <= (round if round >= 0 else self.rounds + round)
