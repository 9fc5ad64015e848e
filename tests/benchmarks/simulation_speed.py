"""A 3-NN Redistricting simulation against the same loop written plainly on scikit-learn."""

import numpy as np
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

import acs_core as acs
from acs_core.learning.folds import Dealer
from acs_core.selection.simulation.trials import split
from tests.benchmarks.measure import report, seconds
from tests.benchmarks.suite import load

REPEATS = 10


def predict(X, y, queries):
    """3-NN in which the nearest row breaks a tied vote."""
    scaler = StandardScaler().fit(X)
    search = NearestNeighbors(n_neighbors=3).fit(scaler.transform(X))
    first, second, third = y[search.kneighbors(scaler.transform(queries))[1]].T
    return np.where(second == third, second, first)


def counts_for(shares, held, batch):
    quotas = shares / shares.sum() * batch
    counts = np.floor(quotas + 1e-9).astype(int)
    order = np.lexsort((held + counts, -(quotas - counts).round(9)))
    counts[order[: batch - counts.sum()]] += 1
    return counts


def plain_curve(trial, X, y):
    """Only the test set, the pools' order and the dealing of folds are shared with the product."""
    classes, dealer = len(trial.pools), Dealer(10, trial.seed)
    rows, folds, held = np.zeros(0, int), np.zeros(0, int), np.zeros(classes, int)
    counts, before, curve = np.full(classes, 5), None, []
    while True:
        new = np.concatenate(
            [p[h : h + c] for p, h, c in zip(trial.pools, held, counts, strict=True)]
        )
        rows, folds = np.append(rows, new), np.append(folds, dealer.deal(y[new]))
        old, held = held, held + counts
        right = predict(X[rows], y[rows], X[trial.test]) == y[trial.test]
        curve.append(np.mean(np.bincount(y[trial.test], right) / np.bincount(y[trial.test])))
        if len(curve) == 8:
            return curve
        now = np.empty(len(rows), int)
        for fold in np.unique(folds):
            train = rows[folds != fold]
            now[folds == fold] = predict(X[train], y[train], X[rows[folds == fold]])
        shares = np.ones(classes)
        if before is not None:
            flipped = rows[: len(before)][before != now[: len(before)]]
            shares = np.bincount(y[flipped], minlength=classes) / old if len(flipped) else shares
        counts, before = counts_for(shares, held, 5 * classes), now


def compare(name):
    data = load(name)
    X, y = data.features, np.array([data.classes.index(label) for label in data.labels])
    found = {}

    def ours():
        simulation = acs.simulate(
            data, [], baseline="redistricting", classifier="neighbors", repeats=REPEATS
        )
        found["ours"] = simulation.methods["redistricting"].repeats

    def plain():
        found["plain"] = [plain_curve(split(data, "suite", 0, r), X, y) for r in range(REPEATS)]

    ratio = seconds(plain) / seconds(ours)
    same = np.isclose(found["ours"], found["plain"]).all(axis=1).sum()
    figure = f"{ratio:.1f}× as fast, with {same} of {REPEATS} curves the same"
    report(f"Simulation on {name}", figure, "10×", ratio >= 10)


if __name__ == "__main__":
    for name in ("satimage", "gas_drift", "modis_mato_grosso", "dry_bean"):
        compare(name)
