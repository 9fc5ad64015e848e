"""The cost of `tell` and of a repeated `status` with ten times the rounds, in CPU time.

The peer is a campaign with the same rows in a tenth of the rounds: what the rows alone explain.
"""

import tempfile
import warnings
from pathlib import Path

import acs_core as acs
from tests.benchmarks.measure import cpu, report

BATCH, FEW, MANY = 30, 5, 50


def costs(path, data, rounds, batch):
    campaign = acs.Campaign.new(path, data.take(slice(batch)), classifier="lda", batch=batch)
    for start in range(batch, rounds * batch, batch):
        campaign.ask()
        campaign.tell(data.take(slice(start, start + batch)))
    campaign.status()
    status = cpu(campaign.status, 7)
    campaign.ask()
    last = data.take(slice(-BATCH, None))
    return {"tell": cpu(lambda: campaign.tell(last, dry_run=True), 7), "repeated status": status}


def main(folder):
    data = acs.Data.load("landsat").shuffle()
    short = costs(folder / "short.acs", data, FEW, BATCH)
    long = costs(folder / "long.acs", data, MANY, BATCH)
    peer = costs(folder / "peer.acs", data, FEW, BATCH * MANY // FEW)
    for what in long:
        print(f"{what}, at {FEW} and {MANY} rounds: {short[what]:.3f} s, {long[what]:.3f} s")
        ratio = long[what] / short[what]
        report(
            f"{what}, ten times the rounds and rows", f"{ratio:.1f}x", "at most 10x", ratio <= 10
        )
        print(f"{what}, ten times the rounds for the same rows: {long[what] / peer[what]:.2f}x")


if __name__ == "__main__":
    warnings.simplefilter("ignore", acs.AcsWarning)
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
