"""`auto` against the best of neighbors, lda and rbf-svm, in points of balanced accuracy.

An optional argument is the number of repeats. 40 take about seven minutes.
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


def accuracies(features, labels, size, wrong, repeat):
    """Of auto and then each rival, on the suite's split. Only training labels are made wrong."""
    rng, count = np.random.default_rng([repeat, size]), labels.max() + 1
    training, test = [], []
    for label in range(count):
        rows = rng.permutation(np.flatnonzero(labels == label))
        test.extend(rows[: min(150, len(rows) // 3)])
        training.extend(rows[-size:])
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
    """Print a line for each set, clean and then with wrong labels. Returns every cell."""
    cells = []
    print(f"{'rows a class':31}", *(f"{size:>12}" for size in _ROWS_A_CLASS))
    for wrong, note in ((0, ""), (0.15, ", 15% wrong")):
        for name, (features, labels) in sets.items():
            gaps = {size: gap(features, labels, size, wrong, repeats) for size in _ROWS_A_CLASS}
            texts = (f"{mean:+6.1f} ± {margin:.1f}" for mean, margin in gaps.values())
            print(f"{name + note:31}", *texts, flush=True)
            cells += [(*gaps[size], f"{name}{note}, {size} rows a class") for size in gaps]
    return cells


def main(repeats=40):
    sets = {}
    for name in (*SUITE, "yeast"):
        data = load(name)
        sets[name] = data.features, np.unique(data.labels, return_inverse=True)[1]
    for classes, columns in ((2, 5), (4, 2), (4, 10), (3, 30)):
        sets[f"{classes} clouds in {columns}D"] = clouds(classes, columns)
    mean, margin, where = min(table(sets, repeats))
    report("Worst gap", f"{mean:+.1f} ± {margin:.1f} ({where})", "-1.5 or better", mean >= -1.5)
    square = np.random.default_rng(0).normal(size=(1200, 2))
    curved = {
        "XOR": (square, (square.prod(axis=1) > 0).astype(int)),
        "two moons": make_moons(1200, noise=0.25, random_state=0),
    }
    print("Beside the target, its weak spot:")
    table(curved, repeats)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
