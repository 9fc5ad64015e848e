"""`auto` against the best of neighbors, lda and rbf-svm, in points of balanced accuracy.

An optional argument is the number of repeats. 40 take about five minutes.
"""

import sys

import numpy as np
from sklearn.datasets import make_moons
from sklearn.metrics import balanced_accuracy_score

import acs_core as acs
from tests.benchmarks.measure import mean_and_margin, report
from tests.benchmarks.suite import SUITE, load

_RIVALS = ("neighbors", "lda", "rbf-svm")
_ROWS_A_CLASS = (5, 10, 40)


def clouds(classes, columns):
    """Round Gaussian classes, their centres about 2.5 standard deviations apart."""
    rng = np.random.default_rng([classes, columns])
    labels = np.repeat(np.arange(classes), 600)
    centres = rng.normal(size=(classes, columns)) * 2.5 / np.sqrt(2 * columns)
    return centres[labels] + rng.normal(size=(len(labels), columns)), labels


def numbered(name):
    """A suite set's features, and its labels as numbers from 0."""
    data = load(name)
    return data.features, np.unique(data.labels, return_inverse=True)[1]


def split(labels, size, rng):
    """``size`` training rows a class, and the suite's test set."""
    training, test = [], []
    for label in range(labels.max() + 1):
        rows = rng.permutation(np.flatnonzero(labels == label))
        test.extend(rows[: min(150, len(rows) // 3)])
        training.extend(rows[-size:])
    return training, test


def accuracies(features, labels, size, wrong, repeat):
    """Of auto and then each rival. Only training labels are made wrong."""
    rng, count = np.random.default_rng([repeat, size]), labels.max() + 1
    training, test = split(labels, size, rng)
    slips = (rng.random(len(training)) < wrong) * rng.integers(1, count, len(training))
    given = (labels[training] + slips) % count
    models = (acs.estimator(name).fit(features[training], given) for name in ("auto", *_RIVALS))
    return [balanced_accuracy_score(labels[test], m.predict(features[test])) for m in models]


def gap(features, labels, size, wrong, repeats):
    """The paired difference from the rival with the best mean, and half its 90% interval."""
    scores = 100 * np.array([accuracies(features, labels, size, wrong, r) for r in range(repeats)])
    best = 1 + scores[:, 1:].mean(axis=0).argmax()
    return mean_and_margin(scores[:, 0] - scores[:, best])


def table(sets, repeats):
    """Print a line for each set. Returns its gaps on clean labels, and then on wrong ones."""
    cells = {}
    for name, rows in sets.items():
        gaps = [gap(*rows, size, wrong, repeats) for wrong in (0, 0.15) for size in _ROWS_A_CLASS]
        print(f"| {name}", *(f"| {mean:+.1f} ± {margin:.1f}" for mean, margin in gaps), "|")
        cells[name] = gaps
    return cells


def main(repeats=40):
    print(f"Rows a class: {_ROWS_A_CLASS}; then the same with 15% of the labels wrong")
    square = np.random.default_rng(0).normal(size=(1200, 2))
    curved = {
        "XOR": (square, (square.prod(axis=1) > 0).astype(int)),
        "two moons": make_moons(1200, noise=0.25, random_state=0),
    }
    for (name, gaps), least in zip(table(curved, 5 * repeats).items(), (-4, -1), strict=True):
        mean, margin = min(gaps[: len(_ROWS_A_CLASS)])
        report(f"{name}, clean, worst", f"{mean:+.1f} ± {margin:.1f}", least, mean >= least)
    sets = {name: numbered(name) for name in (*SUITE, "yeast")}
    for classes, columns in ((2, 5), (4, 2), (4, 10), (3, 30)):
        sets[f"{classes} clouds in {columns}D"] = clouds(classes, columns)
    (mean, margin), name = min((min(gaps), name) for name, gaps in table(sets, repeats).items())
    report("Worst other gap", f"{mean:+.1f} ± {margin:.1f} ({name})", -1.5, mean >= -1.5)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
