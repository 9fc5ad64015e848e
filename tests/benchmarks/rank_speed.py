"""`rank` on 60 rows, in CPU seconds on one core. Name a release's Python to compare with it."""

import subprocess
import sys
from functools import partial

import numpy as np
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

import acs_core as acs
from tests.benchmarks.measure import cpu, report

SAMPLED = 100, 8  # columns that the two peers are timed on: each column costs them the same
EARLIER = f"""
import time, numpy as np, acs_core as acs
X = np.random.default_rng(0).normal(size=(60, {SAMPLED[1]}))
data = acs.Data.from_arrays(X, np.arange(60) % 2)
acs.rank(data.column(0), "linear")
start = time.process_time()
acs.rank(data)
print(time.process_time() - start)
"""


def compare(what, ours, theirs, target):
    figure = f"{1000 * ours:.2f} ms a column against {1000 * theirs:.1f}, {theirs / ours:.1f}×"
    report(what, figure, f"{target}×", theirs / ours >= target)


def main(earlier=None):
    x, y = np.random.default_rng(0).normal(size=(60, 2000)), np.arange(60) % 2
    data, stump = acs.Data.from_arrays(x, y), DecisionTreeClassifier(max_depth=1)
    loop = cpu(lambda: [cross_val_score(stump, x[:, [j]], y, cv=10) for j in range(SAMPLED[0])])
    ours = cpu(partial(acs.rank, data, "linear"), 2) / 2000
    compare("linear, 60 × 2,000, against a loop of stumps", ours, loop / SAMPLED[0], 20)
    if earlier:
        theirs = float(subprocess.check_output([earlier, "-I", "-c", EARLIER])) / SAMPLED[1]
        ours = cpu(partial(acs.rank, data.column(*range(200)))) / 200
        compare("Every classifier, 60 × 200, against that release", ours, theirs, 10)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
