"""A 1D classifier: cut the column into bins of equal width, and give each its majority class.

The base class deals with labels, weights, missing values, folds and the search for the parameter.
"""

import numpy as np

import acs_core as acs

BINS = acs.Parameter("Bins", int, low=1, high=1000)


class Histogram(acs.ColumnEstimator):
    """A value beyond the training rows falls in an end bin. An empty bin gets the largest class."""

    def learn(self, tally: acs.Tally) -> None:
        # tally.values: the distinct values, rising. tally.weights: the rows, by class and value.
        bins = int(BINS.checked(self.parameter_))
        edges = np.linspace(tally.values[0], tally.values[-1], bins + 1)
        self.cuts_ = edges[1:-1]
        rows = np.array([np.histogram(tally.values, edges, weights=w)[0] for w in tally.weights])
        largest = rows.sum(axis=1).argmax()
        self.winners_ = np.where(rows.any(axis=0), rows.argmax(axis=0), largest)

    def decide(self, values: np.ndarray) -> np.ndarray:
        return np.take(self.winners_, self.cuts_.searchsorted(values, side="right"))

    def candidates(self, tally: acs.Tally) -> list[int]:
        """The values that ``findparameter`` tries."""
        return [2, 3, 4, 6, 8, 12, 16, 24, 32]


@acs.hookimpl
def acs_classifiers() -> list[acs.ClassifierSpec]:
    summary = "Each bin's majority class"
    return [acs.ClassifierSpec("histogram", summary, Histogram, parameter=BINS, takes="number")]
