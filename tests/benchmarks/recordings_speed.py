"""A plan on SmellNet against MiniRocket's cross-validation, and how time and memory grow.

    python -m tests.benchmarks.recordings_speed peers.json

``series_peers`` writes peers.json. Times are CPU seconds of a whole process, start to exit.
"""

import json
import resource
import sys
from pathlib import Path

import numpy as np

from tests.benchmarks.measure import python, report
from tests.public_data import SHARED

CHANNELS = 3


def one_size(rows, steps):
    """Load made-up recordings, learn from nine tenths, and classify the rest."""
    import acs_core as acs

    rng, labels = np.random.default_rng(0), np.arange(rows) % 5
    waves = np.sin(np.linspace(0, 20, steps) * np.arange(1, 6)[:, None])
    curves = (waves[each] + rng.normal(0, 3, (CHANNELS, steps)) for each in labels)
    learned, held = acs.Data.from_recordings(curves, labels).split(0.9)
    assert acs.classifier("auto", learned).test(held).accuracy > 0.9


def spent(*arguments):
    """The CPU seconds and the peak bytes of a new Python process."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    peak = python(*arguments)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, peak


def main(path):
    theirs = json.loads(Path(path).read_text())["seconds"]
    ours, _ = spent("-m", "acs_core", "plan", SHARED / "recordings/smellnet", "--batch", 50)
    report("A plan on SmellNet", f"{ours:.1f} s", f"under {theirs:.1f} s", ours < theirs)
    for rows, steps in ((300, 1000), (300, 10_000), (3000, 1000), (3000, 10_000)):
        seconds, peak = spent("-m", __spec__.name, rows, steps)
        figure = f"{seconds:.1f} s, {peak / 1e9:.2f} GB"
        report(f"{rows:,} recordings of {CHANNELS} × {steps:,}", figure, "2 GB", peak < 2e9)


if __name__ == "__main__":
    one_size(*map(int, sys.argv[1:])) if len(sys.argv) > 2 else main(sys.argv[1])
