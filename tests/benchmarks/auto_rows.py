"""The rows that the defaults need to match the paper's system at 40 rows a class.

python -m tests.benchmarks.auto_rows [METHOD [REPEATS]]

The default, boundary with 30 repeats, takes about two minutes.
"""

import sys
import warnings

import numpy as np
from sklearn.datasets import load_digits

import acs_core as acs
from tests.benchmarks.measure import report
from tests.benchmarks.suite import SUITE, load
from tests.public_data import SHARED

_SEED = 2026  # one that no constant was chosen on
_FULL = 40  # rows a class
_FEWEST_ROWS = 60  # of a class that has enough for the test set and the budget
_OTHERS = {
    "frogs": ("blocks/frogs.csv", {"label": "Species", "ignore": ["Family", "Genus", "RecordID"]}),
    "spoken digits": ("blocks/spoken_digits.csv", {"ignore": ["speaker"]}),
    "vertebral column": ("files/column_3C.dat", {}),
    "red wine": ("files/winequality-red.csv", {}),
}


def set_aside():
    """Public sets that none of auto's constants was chosen on."""
    sets = {"digits": acs.Data.from_arrays(*load_digits(return_X_y=True))}
    for name, (path, options) in _OTHERS.items():
        with warnings.catch_warnings(action="ignore", category=acs.AcsWarning):
            data = acs.Data.load(SHARED / path, **options)
        kept = np.array([data.counts[label] >= _FEWEST_ROWS for label in data.labels.tolist()])
        sets[name] = acs.Data.from_arrays(data.features[kept], data.labels[kept])
    return sets


def curves(data, arm, size, repeats):
    """Shape (repeats, rounds): accuracy at 5, 10, ... rows a class."""
    budget = size * len(data.classes)
    found = acs.simulate(data, arm, baseline=arm, budget=budget, repeats=repeats, seed=_SEED)
    return np.array(found.methods[arm].repeats)


def share_needed(curve, goal):
    reached = np.flatnonzero(curve >= goal)
    if not reached.size:
        return np.inf
    after = reached[0]
    short = (curve[after] - goal) / (curve[after] - curve[after - 1]) if after else 0
    return 5 * (after + 1 - short) / _FULL


def median_share(sets, method, repeats):
    """Print each set's share. Returns the median, and its 90% interval over the repeats."""
    draws = [np.arange(repeats), *np.random.default_rng(0).integers(repeats, size=(200, repeats))]
    shares = []
    for name, data in sets.items():
        goals = curves(data, "redistricting/neighbors", _FULL, repeats)[:, -1]
        for size in (10, 20):  # later rounds cost most, and no median needs them
            ours = curves(data, f"{method}/auto", size, repeats)
            if ours.mean(axis=0).max() > goals.mean():
                break
        shares.append([share_needed(ours[d].mean(axis=0), goals[d].mean()) for d in draws])
        print(f"{name:20} {shares[-1][0]:.3f}".replace("inf", "over 0.5"), flush=True)
    median, *drawn = np.median(shares, axis=0)
    return median, *np.quantile(drawn, [0.05, 0.95], method="nearest")


def main(method="boundary", repeats=30):
    suite = {name: load(name) for name in SUITE}
    for what, sets, target in (("the suite", suite, 0.19), ("other sets", set_aside(), 0.27)):
        median, low, high = median_share(sets, method, int(repeats))
        figure = f"{median:.3f} ({low:.3f}-{high:.3f})"
        report(f"Rows needed, median of {what}", figure, target, median <= target)


if __name__ == "__main__":
    main(*sys.argv[1:])
