"""Whether the report's loose ends help on crx.data: each option against the same rule without it.

Figures are points of held-out accuracy (10 folds, the parameter found inside each), paired by
shuffle. The margin is a 90% interval over shuffles: it says nothing of other data.

python -m tests.benchmarks.crx_options [PATH]
"""

import sys

import numpy as np

import acs_core as acs
from tests.benchmarks.crx_report import COLUMNS
from tests.benchmarks.measure import mean_and_margin
from tests.public_data import SHARED

SHUFFLES = 3
NAMES = ("linear", "knn", "parzen", "adaboost", "distance")
TRIALS = [  # the classifier, the options, and the columns to which they can matter
    ("distance", {"inverse": True}, COLUMNS),
    ("parzen", {"find_by": "held-out"}, COLUMNS),
    ("parzen", {"parts": 3}, COLUMNS),
    ("distance", {"parts": 3}, COLUMNS),
    *((name, {"drop_shared": True}, COLUMNS) for name in NAMES),
    *((name, {"fill_missing": True}, (1, 13)) for name in NAMES),
]


def scores(name, data, **options):
    bound = acs.classifier(name, data, **options)
    return np.array([100 * bound.crossvalidate(10, seed=s).accuracy for s in range(SHUFFLES)])


def main(path=SHARED / "data" / "crx.data"):
    data = acs.Data.load(path, label=15)
    plain = {(name, c): scores(name, data.column(c)) for name in NAMES for c in COLUMNS}
    for name, options, columns in TRIALS:
        gains = np.array(
            [scores(name, data.column(c), **options) - plain[name, c] for c in columns]
        )
        mean, margin = mean_and_margin(gains.mean(axis=0))
        each = ", ".join(f"{c}: {g:+.1f}" for c, g in zip(columns, gains.mean(axis=1), strict=True))
        print(f"{name} {options}: {mean:+.1f} ± {margin:.1f} (by column, {each})", flush=True)
    for name in NAMES:
        combined, alone = scores(name, data.column(*COLUMNS), combine=True), plain[name, 10]
        mean, margin = mean_and_margin(combined - alone)
        print(f"{name} combined: {combined.mean():.1f}, {mean:+.1f} ± {margin:.1f} on column 10")


if __name__ == "__main__":
    try:
        main(*sys.argv[1:2])
    except acs.AcsError as error:
        raise SystemExit(error) from None
