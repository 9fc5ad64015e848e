"""Whether auto's probabilities can be believed, on the suite.

python -m tests.benchmarks.auto_confidence [REPEATS]
"""

import sys

import numpy as np

import acs_core as acs
from tests.benchmarks.auto_gap import numbered, split
from tests.benchmarks.measure import mean_and_margin, report
from tests.benchmarks.suite import SUITE


def calibration_error(features, labels, size, repeat):
    """Points between confidence and accuracy on the test rows, in ten bins weighted by rows."""
    training, test = split(labels, size, np.random.default_rng([repeat, size]))
    model = acs.estimator("auto").fit(features[training], labels[training])
    said = model.predict_proba(features[test])
    confidence, right = said.max(axis=1), said.argmax(axis=1) == labels[test]
    bins = np.minimum(10 * confidence, 9).astype(int)
    return 100 * np.abs(np.bincount(bins, confidence - right)).sum() / len(test)


def main(repeats=10):
    sets = [numbered(name) for name in SUITE]
    for size in (5, 10, 20, 40):
        errors = np.array([[calibration_error(*s, size, r) for s in sets] for r in range(repeats)])
        mean, margin = mean_and_margin(errors.mean(axis=1))
        figure = f"{mean:.1f} ± {margin:.1f}, worst set {errors.mean(axis=0).max():.1f}"
        report(f"Confidence against accuracy, {size} rows a class", figure, "within 5", mean <= 5)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
