"""``auto`` on recordings against aeon's classifiers, and against ``auto`` on a flat table.

    python -m tests.benchmarks.series peers.json [tuning | held-back]

``series_peers`` writes peers.json. The flat table has a column for each step.
"""

import json
import sys
from pathlib import Path

import numpy as np

import acs_core as acs
from tests.benchmarks import series_suite as suite
from tests.benchmarks.measure import mean_and_margin, report

HALVES = {"tuning": suite.TUNING, "held-back": suite.HELD_BACK}
COLUMNS = ("auto", "flat", "minirocket", "hydra", "quant")


def scores(name, peers):
    """Shape (draws, COLUMNS), in points."""
    recordings, labels = suite.load(name)
    sound = {"rate": 8000, "sound": True} if name == "digits" else {}
    data = acs.Data.from_recordings(recordings, labels, **sound)
    flat = suite.block(name, recordings).reshape(len(labels), -1)
    found = []
    for size, draw, train, test in suite.draws(name, labels):
        key = f"{name} {size} {draw}"
        said = acs.classifier("auto", data.take(train)).classify(data.take(test))
        if key not in peers.setdefault("flat", {}):
            plain = acs.estimator("auto").fit(flat[train], labels[train]).predict(flat[test])
            peers["flat"][key] = suite.balanced_accuracy(labels[test], plain)
        theirs = [peers.get(peer, {}).get(key, np.nan) for peer in COLUMNS[1:]]
        found.append([suite.balanced_accuracy(labels[test], said), *theirs])
    return 100 * np.array(found)


def main(path, *halves):
    peers = json.loads(Path(path).read_text())
    for half in halves or HALVES:
        print(f"{half:16}" + "".join(f"{column:>11}" for column in COLUMNS))
        table = {name: scores(name, peers) for name in HALVES[half]}
        means = {name: each.mean(axis=0) for name, each in table.items()}
        for name, row in (means | {"mean": np.mean(list(means.values()), axis=0)}).items():
            print(f"{name:16}" + "".join(f"{value:11.1f}" for value in row))
        lead, margin = mean_and_margin([row[0] - row[2] for row in means.values()])
        report("Ahead of MiniRocket", f"{lead:.1f} ± {margin:.1f} points", "1.5", lead >= 1.5)
        gap, name = max((row[1:3].max() - row[0], name) for name, row in means.items())
        report("Most behind the better of it and flat", f"{gap:.1f}, {name}", "2.5", gap <= 2.5)


if __name__ == "__main__":
    main(*sys.argv[1:])
