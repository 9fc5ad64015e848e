"""aeon's classifiers on the series suite. Run it in an environment that has aeon and torch.

    python -m tests.benchmarks.series_peers peers.json [minirocket quant hydra]

The file gathers each draw's balanced accuracy, and the CPU seconds of MiniRocket's 10-fold
cross-validation on SmellNet once it is compiled. What the file holds already is not run again.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier, MultiRocketHydraClassifier
from aeon.classification.interval_based import QUANTClassifier
from sklearn.model_selection import KFold

from tests.benchmarks import series_suite as suite

PEERS = {
    "minirocket": MiniRocketClassifier,
    "quant": QUANTClassifier,
    "hydra": MultiRocketHydraClassifier,
}


def cross_validation_seconds():
    recordings, labels = suite.load("smellnet")
    block = suite.block("smellnet", recordings)
    MiniRocketClassifier(random_state=0).fit(block[::10], labels[::10]).predict(block[:2])
    start = time.process_time()
    for train, test in KFold(10, shuffle=True, random_state=0).split(block):
        MiniRocketClassifier(random_state=0).fit(block[train], labels[train]).predict(block[test])
    return time.process_time() - start


def main(path, *peers):
    found = json.loads(Path(path).read_text()) if Path(path).exists() else {}
    if "seconds" not in found:
        found["seconds"] = cross_validation_seconds()
    for peer in peers or PEERS:
        scores = found.setdefault(peer, {})
        for name in suite.TUNING + suite.HELD_BACK:
            recordings, labels = suite.load(name)
            block = suite.block(name, recordings)
            for size, draw, train, test in suite.draws(name, labels):
                if (key := f"{name} {size} {draw}") not in scores:
                    fitted = PEERS[peer](random_state=0).fit(block[train], labels[train])
                    said = np.asarray(fitted.predict(block[test]))
                    scores[key] = suite.balanced_accuracy(labels[test], said)
            Path(path).write_text(json.dumps(found, indent=1))


if __name__ == "__main__":
    main(*sys.argv[1:])
