"""Kills `tell` at 100 random moments. A delivery must be wholly in or wholly out, and count once.

Half of the moments are drawn over the whole call. The others are drawn after the transaction's
first write, which SQLite's journal file shows. Needs fork, so that imports are paid for once.
"""

import os
import shutil
import signal
import sqlite3
import tempfile
import time
import warnings
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np

import acs_core as acs
from tests.benchmarks.measure import report
from tests.campaign.bench import write

KILLS, HELD, TOLD, FEATURES = 100, 60, 1200, 100  # enough for SQLite to write before the commit


def tell_and_kill(path, table, wait, after_first_write):
    """Returns the seconds that the child ran after the moment from which ``wait`` counts."""
    if not (child := os.fork()):
        try:
            acs.Campaign(path).tell(table)
        finally:
            os._exit(0)

    def running():
        return not os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT)

    while after_first_write and running() and not os.path.exists(f"{path}-journal"):
        time.sleep(0.0005)
    start = time.perf_counter()
    while running() and time.perf_counter() - start < wait:
        time.sleep(0.0005)
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    return time.perf_counter() - start


def main(folder):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(HELD + TOLD, FEATURES))
    rows = [[*cells, "abc"[i % 3]] for i, cells in enumerate(values.tolist())]
    header = [*(f"s{j}" for j in range(FEATURES)), "class"]
    start, table = write(folder / "a.csv", rows[:HELD], header), folder / "b.csv"
    write(table, rows[HELD:], header)
    original, path = folder / "original.acs", folder / "lab.acs"
    acs.Campaign.new(original, start, classifier="lda")
    spans = [tell_and_kill(shutil.copy(original, path), table, np.inf, late) for late in (0, 1)]
    seen, faults = Counter(), 0
    for kill in range(KILLS):
        shutil.copy(original, path)
        tell_and_kill(path, table, rng.uniform(0, 1.05 * spans[kill % 2]), kill % 2)
        in_transaction = os.path.exists(f"{path}-journal")
        seen["with the transaction open and written to"] += in_transaction
        seen["of those, with the file itself half written"] += (
            in_transaction and path.stat().st_size > original.stat().st_size
        )
        campaign = acs.Campaign(path)
        after = len(campaign.data)
        seen["wholly out"] += after == HELD
        seen["wholly in"] += after == HELD + TOLD
        campaign.tell(table)
        with closing(sqlite3.connect(path)) as db:
            is_sound = db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        is_whole = after in (HELD, HELD + TOLD) and np.array_equal(campaign.data.features, values)
        faults += not (is_sound and is_whole)
    for what, kills in seen.items():
        print(f"{what}: {kills}")
    report(f"Partial, damaged or counted twice, in {KILLS} kills", faults, 0, not faults)
    return faults


if __name__ == "__main__":
    warnings.simplefilter("ignore", acs.AcsWarning)
    with tempfile.TemporaryDirectory() as name:
        raise SystemExit(bool(main(Path(name))))
