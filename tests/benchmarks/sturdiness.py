"""What one training cell or row, multiplied by 1,000, costs on the suite.

python -m tests.benchmarks.sturdiness PYTHON_OF_THE_FIRST_RELEASE [REPEATS]

That release had no guard against wild cells, so it shows what the guard costs on clean rows.
"""

import pickle
import subprocess
import sys

import numpy as np
from sklearn.metrics import balanced_accuracy_score

import acs_core as acs
from tests.benchmarks.auto_gap import numbered, split
from tests.benchmarks.measure import mean_and_margin, report
from tests.benchmarks.suite import SUITE

_PREDICT = """
import pickle, sys, acs_core as acs
name, draws = pickle.load(sys.stdin.buffer)
said = [acs.estimator(name).fit(x, y).predict(new) for x, y, new, _ in draws]
pickle.dump(said, sys.stdout.buffer)
"""


def draw(features, labels, size, repeat):
    """The training rows and their labels, and then the test rows and theirs."""
    training, test = split(labels, size, np.random.default_rng([repeat, size]))
    return features[training], labels[training], features[test], labels[test]


def changes(name, clean, classes, new, truth, released, rng):
    """Points gained by a wild cell, by a wild row, and over the first release on clean rows."""
    cell, row = clean.copy(), clean.copy()
    cell[rng.integers(len(clean)), rng.integers(clean.shape[1])] *= 1000
    row[rng.integers(len(clean))] *= 1000
    said = [acs.estimator(name).fit(x, classes).predict(new) for x in (cell, row, clean)]
    with_cell, with_row, ours, theirs = (
        100 * balanced_accuracy_score(truth, each) for each in (*said, released)
    )
    return with_cell - ours, with_row - ours, ours - theirs


def main(released, repeats=20):
    sets, rng = [numbered(name) for name in SUITE], np.random.default_rng(0)
    for name, size in ((name, size) for name in ("auto", "lda") for size in (5, 20)):
        draws = [draw(*each, size, r) for r in range(int(repeats)) for each in sets]
        theirs = subprocess.check_output(
            [released, "-I", "-c", _PREDICT], input=pickle.dumps((name, draws))
        )
        found = [
            changes(name, *each, said, rng)
            for each, said in zip(draws, pickle.loads(theirs), strict=True)
        ]
        for what, values, least in zip(
            ("a wild cell", "a wild row", "clean rows, against the first release"),
            np.reshape(found, (-1, len(sets), 3)).mean(axis=1).T,
            (-1, -1, -0.1),
            strict=True,
        ):
            mean, margin = mean_and_margin(values)
            title = f"{name}, {size} rows a class, {what}"
            report(title, f"{mean:+.2f} ± {margin:.2f}", f"over {least}", mean > least)


if __name__ == "__main__":
    main(*sys.argv[1:])
