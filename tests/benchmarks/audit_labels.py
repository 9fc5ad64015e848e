"""With 5% of the labels wrong at 20 rows a class, how many of the k wrong rows are in the first k?

python -m tests.benchmarks.audit_labels [DRAWS] [PYTHON_WITH_CLEANLAB]

cleanlab caps numpy's version, so it runs in an environment of its own.
"""

import json
import subprocess
import sys

import numpy as np

import acs_core as acs
from tests.benchmarks.measure import mean_and_margin, report
from tests.benchmarks.suite import SUITE, load

ROWS_A_CLASS, WRONG = 20, 0.05
CLEANLAB = """
import json, sys
import numpy as np
from cleanlab.rank import get_label_quality_scores
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
orders = []
for X, y in json.load(sys.stdin):
    held_out = cross_val_predict(model, X, y, cv=10, method="predict_proba")
    orders.append(np.argsort(get_label_quality_scores(np.array(y), held_out)).tolist())
json.dump(orders, sys.stdout)
"""


def spoiled(data, seed):
    """Features, labels as numbers, and the rows whose label was changed to another at random."""
    rng, classes = np.random.default_rng(seed), len(data.classes)
    pools = [np.flatnonzero(data.labels == label) for label in data.classes]
    rows = np.concatenate([rng.choice(pool, ROWS_A_CLASS, replace=False) for pool in pools])
    order = rng.permutation(len(rows))
    labels = order // ROWS_A_CLASS
    wrong = rng.choice(len(rows), round(WRONG * len(rows)), replace=False)
    labels[wrong] = (labels[wrong] + rng.integers(1, classes, len(wrong))) % classes
    return data.features[rows[order]], labels, wrong


def found(orders, cases, depth=1):
    pairs = zip(orders, cases, strict=True)
    return np.array([np.isin(w, order[: depth * len(w)]).mean() for order, (*_, w) in pairs])


def in_words(shares):
    """The sets are fixed, so only the spread within each is uncertainty."""
    by_set = shares.reshape(len(SUITE), -1)
    margin = mean_and_margin((by_set - by_set.mean(axis=1, keepdims=True)).ravel())[1]
    each = ", ".join(f"{n} {m:.0%}" for n, m in zip(SUITE, by_set.mean(axis=1), strict=True))
    return f"{shares.mean():.1%} ± {100 * margin:.1f} ({each})"


def main(draws=20, python=None):
    seeds = range(1000, 1000 + int(draws))
    cases = [spoiled(data, seed) for data in map(load, SUITE) for seed in seeds]
    ranked = [acs.audit(acs.Data.from_arrays(X, y), len(y)).suspects for X, y, _ in cases]
    orders = [[each.row for each in suspects] for suspects in ranked]
    ours = found(orders, cases)
    report("In the first k", in_words(ours), "85%", ours.mean() >= 0.85)
    print(f"In the first 2k: {in_words(found(orders, cases, 2))}")
    pairs = zip(ranked, cases, strict=True)
    named = [each.row in w for suspects, (*_, w) in pairs for each in suspects if each.flagged]
    caught = sum(named) / sum(len(w) for *_, w in cases)
    print(f"Of {len(named)} rows named unasked {np.mean(named):.1%} are wrong; {caught:.1%} caught")
    if python:
        tables = json.dumps([(X.tolist(), y.tolist()) for X, y, _ in cases])
        done = subprocess.run(
            [python, "-c", CLEANLAB], input=tables, stdout=subprocess.PIPE, text=True, check=True
        )
        theirs = found(json.loads(done.stdout), cases)
        print(f"cleanlab, first k: {in_words(theirs)}")
        print(f"cleanlab, first 2k: {in_words(found(json.loads(done.stdout), cases, 2))}")
        report(
            "Lead over cleanlab", in_words(ours - theirs), "above 0", ours.mean() > theirs.mean()
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
