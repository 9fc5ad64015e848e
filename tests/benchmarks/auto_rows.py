"""The rows that `auto` needs for the final accuracy of 3-NN with Redistricting, on the suite.

An optional argument is the number of repeats. 30 take about two minutes.
"""

import sys

import numpy as np

import acs_core as acs
from acs_core.selection.simulation.comparison import needed
from tests.benchmarks.measure import report
from tests.benchmarks.suite import SUITE, load

_PAPER, _OURS = "redistricting/neighbors", "uniform/auto"


def resampled(sizes, ours, paper, rng):
    """The rows needed, over the final size, in each of 1,000 resamples of the paired repeats."""
    draws = rng.integers(len(ours), size=(1000, len(ours)))
    means = ((ours[d].mean(axis=0)[None], paper[d].mean(axis=0)[None]) for d in draws)
    return [needed(sizes, *pair).value or np.inf for pair in means]


def with_interval(value, draws):
    low, high = np.quantile(draws, [0.05, 0.95], method="nearest")
    return f"{value:.3f} ({low:.3f} to {high:.3f})"


def main(repeats=30):
    rng, values, draws = np.random.default_rng(0), [], []
    for name in SUITE:
        result = acs.simulate(load(name), _OURS, baseline=_PAPER, repeats=repeats)
        sizes = np.array(result.sizes) / result.sizes[-1]
        ours, paper = result.methods[_OURS].repeats, result.methods[_PAPER].repeats
        values.append(needed(sizes, ours, paper).value or np.inf)
        draws.append(resampled(sizes, ours, paper, rng))
        finals = f"final accuracy {ours[:, -1].mean():.1%} against {paper[:, -1].mean():.1%}"
        print(f"{name:20} {with_interval(values[-1], draws[-1])}  {finals}", flush=True)
    median = np.median(values)
    figure = with_interval(median, np.median(draws, axis=0))
    report("Rows needed, median (90% interval)", figure, "0.20 or less", median <= 0.2)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
