"""One fit of `auto` on 100,000 rows × 50 features: peak memory, and time against a forest."""

import sys
from functools import partial

import numpy as np

import acs_core as acs
from tests.benchmarks.measure import python, report, seconds


def fit(name):
    rng, labels = np.random.default_rng(0), np.arange(100_000) % 10
    features = 0.3 * rng.normal(size=(10, 50))[labels] + rng.normal(size=(len(labels), 50))
    acs.estimator(name).fit(features, labels).predict(features[:10_000])


def main():
    peak = python("-m", __spec__.name, "auto") / 1e9
    report("Peak memory", f"{peak:.2f} GB", "under 1 GB", peak < 1)
    auto, forest = (seconds(partial(fit, name), repeats=1) for name in ("auto", "forest"))
    print(f"Time: {auto:.1f} s, {auto / forest:.2f}× the forest's")


if __name__ == "__main__":
    fit(sys.argv[1]) if sys.argv[1:] else main()
