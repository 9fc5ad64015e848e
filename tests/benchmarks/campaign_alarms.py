"""How often the checks on a delivery warn: of clean deliveries, and of ones with a known fault.

A clean delivery is drawn from the same data set as the rows held, in a random class mix, and is
sorted by class, which is the harder case for the check on time.
"""

import warnings
from collections import defaultdict

import numpy as np

import acs_core as acs
from acs_core.campaign.shift import shift_warnings
from acs_core.campaign.timing import time_warnings
from tests.benchmarks.suite import SUITE, load
from tests.public_data import SHARED

REPEATS = 40
HELD = (5, 20, 40)  # rows a class


def draw(pools, held, told, rng):
    """Rows held and rows delivered, from pools by class."""
    mix = rng.multinomial(told, rng.dirichlet(np.ones(len(pools))))
    pools = [rng.permutation(pool) for pool in pools]
    old = np.concatenate([pool[:held] for pool in pools])
    return old, np.concatenate([p[held : held + n] for p, n in zip(pools, mix, strict=True)])


def warned(values, labels, held):
    new = np.arange(len(labels)) >= held
    data = acs.Data.from_arrays(values, labels, rounds=new.astype(int))
    return any(shift_warnings(data, ~new, new)), any(time_warnings(data, [new, new | ~new]))


def suite(rates, rng):
    for name in SUITE:
        data = load(name)
        pools = [np.flatnonzero(data.labels == label) for label in data.classes]
        varying = np.flatnonzero([len(np.unique(column)) > 20 for column in data.features.T])
        for held, told in (
            (h, t) for h in HELD for t in (1, 5 * len(pools)) for _ in range(REPEATS)
        ):
            old, new = draw(pools, held, told, rng)
            rows, size = np.concatenate([old, new]), "one row" if told == 1 else "a batch"
            values, labels = data.features[rows], data.labels[rows]
            clean = any(warned(values, labels, len(old)))
            rates[f"Clean, {size}"].append(clean)
            rates[f"  clean, {name}"].append(clean)
            j = rng.choice(varying)
            spread = np.mean([data.features[pool, j].std() for pool in pools])
            faults = {f"One feature 1,000 times larger, {size}": values[len(old) :, j] * 1000}
            if told > 1:
                faults["One feature moved by its spread in a class"] = (
                    values[len(old) :, j] + spread
                )
            for fault, cells in faults.items():
                faulty = values.copy()
                faulty[len(old) :, j] = cells
                rates[fault].append(warned(faulty, labels, len(old))[0])
            if told > 1:
                clock = np.arange(len(rows)) + rng.normal(0, 2, len(rows))
                timed = np.column_stack([values, clock])
                rates["A noisy run number, classes in blocks"].append(
                    warned(timed, labels, len(old))[1]
                )


def real_drift(rates, rng):
    """The gas sensors' own drift: rows held from one of its batches, and told from the next."""
    data = acs.Data.load(SHARED / "data" / "gas_drift.csv", round="batch")
    batches = np.unique(data.rounds)
    for _ in range(5 * REPEATS):
        first = rng.integers(len(batches) - 1)
        old, new = (
            rng.permutation(np.flatnonzero(data.rounds == batch))[:rows]
            for batch, rows in zip(batches[first : first + 2], (120, 30), strict=True)
        )
        rows = np.concatenate([old, new])
        rates["The next batch of gas_drift"].append(
            warned(data.features[rows], data.labels[rows], len(old))[0]
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore", acs.AcsWarning)
    found, generator = defaultdict(list), np.random.default_rng(0)
    suite(found, generator)
    real_drift(found, generator)
    for what, alarms in sorted(found.items()):
        print(f"{what}: {np.mean(alarms):.1%} of {len(alarms):,} warned")
