"""How far the winner's own score and the nested accuracy are from the truth, on 60 made-up rows.

The truth is the accuracy, on 20,000 fresh rows, of the winner as learned from all 60.
"""

import numpy as np

import acs_core as acs
from tests.benchmarks.measure import mean_and_margin

CASES = {  # how far apart each column's classes are, in standard deviations; the tables to draw
    "50 noise columns": (np.zeros(50), 60),
    "5 weak columns of 10": (np.repeat([0.6, 0], 5), 100),
    "1 strong column of 10": (np.repeat([2.0, 0], [1, 9]), 100),
}


def draw(shifts, rows, rng):
    y = np.arange(rows) % 2
    return acs.Data.from_arrays(rng.normal(size=(rows, len(shifts))) + np.outer(y, shifts), y)


def main():
    for title, (shifts, tables) in CASES.items():
        rng, found = np.random.default_rng(0), []
        fresh = draw(shifts, 20_000, rng)
        for _ in range(tables):
            data = draw(shifts, 60, rng)
            ranking = acs.rank(data, "linear", folds=5)
            column = ranking.best.column
            truth = acs.classifier("linear", data.column(column)).test(fresh).accuracy
            covered = ranking.nested.low <= truth <= ranking.nested.high
            found.append((truth, ranking.best.accuracy, ranking.nested_accuracy, covered))
        names = "true", "own score", "nested", "covered by the 90% interval"
        figures = (mean_and_margin(100 * each) for each in np.transpose(found))
        shown = (f"{n} {mean:.1f} ± {by:.1f}" for n, (mean, by) in zip(names, figures, strict=True))
        print(f"{title}: {', '.join(shown)}", flush=True)


if __name__ == "__main__":
    main()
