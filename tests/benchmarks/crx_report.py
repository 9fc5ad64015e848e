"""Valenti's Tables 1 and 2 on crx.data, with training and held-out accuracy side by side.

python -m tests.benchmarks.crx_report [PATH]
"""

import sys

import numpy as np

import acs_core as acs
from tests.public_data import SHARED

COLUMNS = (1, 2, 7, 10, 13, 14)
PARAMETERS = {  # for each column, as the report prints them; None is found by Parzen's rule
    "linear": ("linear", [None] * 6),
    "knn": ("knn", [1, 5, 18, 1, 16, 16]),
    "parzen": ("parzen", [None] * 6),
    "adaboost 100": ("adaboost", [100] * 6),
    "adaboost 1,000": ("adaboost", [1000] * 6),
    "adaboost 10,000": ("adaboost", [10_000] * 6),
    "distance": ("distance", [28, 61, 83, 27, 44, 16]),
}


def columns(path=SHARED / "data" / "crx.data"):
    """The six numeric columns, each without its missing rows."""
    data = acs.Data.load(path, label=15)
    return [data.column(each).prune() for each in COLUMNS]


def row(title, data):
    """A classifier for each column, with the report's parameter."""
    name, parameters = PARAMETERS[title]
    if name == "parzen":
        parameters = [acs.classifier(name, one).findparameter().value for one in data]
    return [acs.classifier(name, *each) for each in zip(data, parameters, strict=True)]


def out_of_step(data):
    """Each column's values against the file's first labels, as if only the values were pruned."""
    labels = max(data, key=len).labels
    return [acs.Data.from_arrays(one.features, labels[: len(one)]) for one in data]


def training(classifier):
    return classifier.test(classifier.getdata()).accuracy


def held_out(classifier, shuffles):
    """The 15-fold accuracy, averaged over shuffles."""
    return np.mean([classifier.crossvalidate(15, seed=seed).accuracy for seed in range(shuffles)])


def main(*path):
    data = columns(*path)

    def line(title, cells):
        print(f"| {title} | {' | '.join(map(str, cells))} |", flush=True)

    line("Column", COLUMNS)
    print("|---" * 7 + "|")
    line("Rows", map(len, data))
    line("Ceiling", (f"{100 * c.test(c.getdata()).ceiling:.2f}" for c in row("linear", data)))
    line("K", PARAMETERS["knn"][1])
    line("N", PARAMETERS["distance"][1])
    line("Smoothing", (f"{c.findparameter().value:.3f}" for c in row("parzen", data)))
    for title in PARAMETERS:
        cells = (f"{100 * training(c):.2f} / {100 * held_out(c, 5):.1f}" for c in row(title, data))
        line(title, cells)
    print("\nTraining accuracy with the labels out of step:")
    for title, (name, _) in PARAMETERS.items():
        if name in ("linear", "adaboost"):
            line(title, (f"{100 * training(c):.2f}" for c in row(title, out_of_step(data))))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:2])
    except acs.AcsError as error:
        raise SystemExit(error) from None
