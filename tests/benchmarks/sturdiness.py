"""What one training cell or row, multiplied by 1,000, costs on the suite.

python -m tests.benchmarks.sturdiness [REPEATS]

"Fences" is what guarding against wild cells gains on clean rows, against plain z-scores.
"""

import sys

import numpy as np
from sklearn.metrics import balanced_accuracy_score

import acs_core as acs
from acs_core.models.encoding import Encoder
from tests.benchmarks.auto_gap import numbered, split
from tests.benchmarks.measure import mean_and_margin, report
from tests.benchmarks.suite import SUITE


def changes(name, features, labels, size, repeat):
    """Points gained by a wild cell, by a wild row, and by the fences on clean rows."""
    rng = np.random.default_rng([repeat, size])
    training, test = split(labels, size, rng)
    clean, classes = features[training], labels[training]
    cell, row = clean.copy(), clean.copy()
    cell[rng.integers(len(clean)), rng.integers(clean.shape[1])] *= 1000
    row[rng.integers(len(clean))] *= 1000

    def score(model):
        return 100 * balanced_accuracy_score(labels[test], model.predict(features[test]))

    with_cell, with_row, fenced = (acs.estimator(name).fit(x, classes) for x in (cell, row, clean))
    before = score(fenced)
    found = [score(with_cell) - before, score(with_row) - before]
    fenced.encoder_ = Encoder.learn(clean)
    fenced.learn(fenced.encoder_.encode(clean), classes)
    return [*found, before - score(fenced)]


def main(repeats=20):
    sets = [numbered(name) for name in SUITE]
    for name in ("auto", "lda"):
        for size in (5, 20):
            found = [[changes(name, *each, size, r) for each in sets] for r in range(repeats)]
            for what, values, least in zip(
                ("a wild cell", "a wild row", "fences"),
                np.mean(found, axis=1).T,
                (-1, -1, -0.1),
                strict=True,
            ):
                mean, margin = mean_and_margin(values)
                title = f"{name}, {size} rows a class, {what}"
                report(title, f"{mean:+.2f} ± {margin:.2f}", f"over {least}", mean > least)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
