"""Start-up, planning time and memory, each against a peer in the same run."""

import tempfile
from pathlib import Path

import numpy as np
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import acs_core as acs
from tests.benchmarks.measure import python, report, seconds
from tests.benchmarks.suite import load
from tests.public_data import SHARED


def write_clouds(path, rows, columns, classes=6):
    rng = np.random.default_rng(0)
    labels = np.arange(rows) % classes
    features = rng.normal(size=(rows, columns)) + rng.normal(0, 0.3, (classes, columns))[labels]
    header = ",".join([*(f"x{j}" for j in range(columns)), "class"])
    np.savetxt(path, np.column_stack([features, labels]), "%.5g", ",", header=header, comments="")
    return path


def commands(folder):
    peer = seconds(lambda: python("-c", "import sklearn.svm"), 5)
    for what, arguments, limit in (
        ("acs --help", ["--help"], 1 / 3),
        (
            "Default plan, 300 × 100",
            ["plan", write_clouds(folder / "a.csv", 300, 100), "--batch=49"],
            5,
        ),
        ("Default plan, dry_bean", ["plan", SHARED / "data/dry_bean.csv", "--batch=49"], 40),
    ):
        ratio = seconds(lambda given=arguments: python("-m", "acs_core", *given)) / peer
        report(what, f"{ratio:.2f}× import sklearn.svm", f"under {limit:.2g}×", ratio < limit)


def redistricting():
    beans = load("dry_bean").shuffle()
    X, y, row = beans.features, beans.labels, np.arange(len(beans))
    first, folds = row < len(row) // 2, row % 10
    data = acs.Data.from_arrays(X, y, rounds=np.where(first, 1, 2), folds=folds)
    model = make_pipeline(StandardScaler(), KNeighborsClassifier(3))

    def peer():
        cross_val_predict(model, X[first], y[first], cv=PredefinedSplit(folds[first]))
        cross_val_predict(model, X, y, cv=PredefinedSplit(folds))

    ours = seconds(lambda: acs.plan(data, 49, method="redistricting", classifier="neighbors"))
    ratio = ours / seconds(peer)
    report("Redistricting, dry_bean", f"{ratio:.2f}× two cross_val_predict", "1×", ratio <= 1)


def memory(folder):
    table = write_clouds(folder / "b.csv", 100_000, 50)
    for options in ([], ["--method=inverse", "--classifier=neighbors"]):
        peak = python("-m", "acs_core", "plan", table, "--batch=49", *options)
        report(f"Plan on 100,000 × 50 {options}", f"{peak / 1e6:.0f} MB", "under 1 GB", peak < 1e9)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        commands(Path(folder))
        redistricting()
        memory(Path(folder))
