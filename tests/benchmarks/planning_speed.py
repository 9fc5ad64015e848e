"""Start-up, planning time and memory, each against a peer in the same run.

python -m tests.benchmarks.planning_speed [commands] [redistricting] [memory] [landsat]
python -m tests.benchmarks.planning_speed shapes PYTHON_OF_THE_FIRST_RELEASE
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import acs_core as acs
from tests.benchmarks.measure import cpu, python, report, seconds
from tests.benchmarks.suite import load
from tests.public_data import SHARED


def write_clouds(path, rows, columns, classes=6, apart=0.3):
    rng = np.random.default_rng(0)
    labels = np.arange(rows) % classes
    features = rng.normal(size=(rows, columns)) + rng.normal(0, apart, (classes, columns))[labels]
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


def redistricting(_):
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


def landsat(_):
    data, plans = acs.Data.load("landsat"), []
    forest = RandomForestClassifier(random_state=0)
    peer = cpu(lambda: cross_val_predict(forest, data.features, data.labels, cv=10))
    with threadpool_limits(1):
        ratio = cpu(lambda: plans.append(acs.plan(data, 49))) / peer
    figure = f"{ratio:.2f}× a forest's ten folds, at {plans[0].accuracy:.2%}"
    report("Default plan, landsat", figure, "0.5×, at 90.52%", ratio <= 0.5)


def write_text(path, rows, columns):
    """Columns of 50 words. The first ten follow the class in three rows of ten."""
    rng, labels = np.random.default_rng(0), np.arange(rows) % 3
    words = rng.integers(50, size=(rows, columns))
    words[:, :10] = np.where(rng.random((rows, 10)) < 0.3, labels[:, None], words[:, :10])
    header = ",".join([*(f"x{j}" for j in range(columns)), "class"])
    np.savetxt(path, np.column_stack([words, labels]), "v%d", ",", header=header, comments="")
    return path


def plan_seconds(interpreter, table):
    """The CPU time of a whole default plan on one thread, start-up included."""
    command = [interpreter, "-m", "acs_core", "plan", table, "--batch=600"]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, check=True, capture_output=True, cwd=table.parent, env=one_thread)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def shapes(folder, released):
    for what, table in {
        "300 classes × 5 rows": write_clouds(folder / "many.csv", 1500, 20, 300, apart=1),
        "300 rows × 100 text columns": write_text(folder / "text.csv", 300, 100),
        "60 × 20,000": write_clouds(folder / "wide.csv", 60, 20_000, 3, apart=0.1),
    }.items():
        ours, peer = (plan_seconds(each, table) for each in (sys.executable, released))
        figure = f"{ours:.1f} s against {peer:.1f} s, {peer / ours:.1f} times as fast"
        report(f"Default plan, {what}", figure, "4 times", peer >= 4 * ours)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (commands, redistricting, memory, landsat)}
    with tempfile.TemporaryDirectory() as folder:
        if sys.argv[1:2] == ["shapes"]:
            shapes(Path(folder), sys.argv[2])
        else:
            for chosen in sys.argv[1:] or parts:
                parts[chosen](Path(folder))
