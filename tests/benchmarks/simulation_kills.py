"""A benchmark that is killed, stopped or loses workers, against one that is left alone.

python -m tests.benchmarks.simulation_kills [kills] [signals] [crashes] [cluster]

It needs Linux. It signals only processes that it started, and its cluster is on loopback.
"""

import json
import os
import random
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path

import acs_core as acs
from tests.benchmarks.measure import report

COMMAND = (
    "benchmark landsat synthetic-vapours --method inverse --classifier lda --repeats 12 --json"
)
RUNS = 2 * 2 * 12


@contextmanager
def started(*words):
    """In a process group of its own, which is gone afterwards."""
    child = subprocess.Popen(
        [sys.executable, "-m", *map(str, words)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with child:
        try:
            yield child
        finally:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)


def benchmark(*words):
    return started("acs_core", *COMMAND.split(), *words)


def finished(*words):
    with benchmark(*words) as child:
        return json.loads(child.communicate()[0])


@cache
def left_alone():
    return finished()


def stored(store):
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{store}?mode=rw", uri=True)) as db:
        return db.execute("SELECT count(*) FROM repeats").fetchone()[0]
    return 0


def until(store, runs, child):
    while stored(store) < runs and child.poll() is None:
        time.sleep(0.02)


def survivors(child):
    """The living processes of its group, once they have had ten seconds to end."""
    for _ in range(100):
        alive = 0
        for path in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                state, _, group = path.read_text().rpartition(")")[2].split()[:3]
                alive += state != "Z" and int(group) == child.pid
        if not alive:
            break
        time.sleep(0.1)
    return alive


def ends_with_one_message(what, child):
    lines = [x for x in child.communicate()[1].splitlines() if not x.startswith("Simulating")]
    left = survivors(child)
    figure = f"status {child.returncode}, {left} processes left, {lines}"
    report(what, figure, "one message, none left", len(lines) == 1 and not left)


def kills(folder):
    store, rng, held, left = folder / "kills", random.Random(0), [], 0
    for kill in range(10):
        with benchmark("--store", store, "--jobs", 2 if kill == 5 else 1) as child:
            until(store, stored(store) + 1, child)
            time.sleep(rng.uniform(0, 0.15))
            child.kill()
            left += survivors(child)
        held.append(stored(store))
    same = finished("--store", store) == left_alone()
    figure = f"killed with {held} of {RUNS} runs stored; {left} processes left; the same: {same}"
    report("Ten kills", figure, "the same figures", same and held[-1] < RUNS and not left)


def signals(folder):
    for name, send, cause in (
        ("Ctrl-C", os.killpg, signal.SIGINT),
        ("TERM", os.kill, signal.SIGTERM),
    ):
        with benchmark("--store", folder / name, "--jobs", 2) as child:
            until(folder / name, 2, child)
            send(child.pid, cause)
            ends_with_one_message(name, child)


def crashes(folder):
    acs.register(acs.SamplerSpec("crash", "", lambda request: os._exit(1)))
    options = {"classifier": "lda", "repeats": 1, "budget": 60}
    found = acs.benchmark("synthetic-vapours", ["crash", "inverse"], jobs=2, **options)
    same = found.pooled == acs.benchmark("synthetic-vapours", "inverse", **options).pooled
    failed = [each.method for each in found.failures]
    figure = f"failed: {failed}; the others are the same: {same}"
    report(
        "A sampler that kills its worker", figure, "it alone fails", same and failed == ["crash"]
    )


def cluster(folder):
    where, store = folder / "scheduler.json", folder / "cluster"
    shared = ("--host", "127.0.0.1", "--scheduler-file", where, "--no-dashboard")
    shared += ("--dashboard-address", "127.0.0.1:0")

    def worker():
        return started("distributed.cli.dask_worker", *shared, "--nthreads", 1, "--no-nanny")

    with started("distributed.cli.dask_scheduler", *shared, "--port", 0) as scheduler:
        while not (where.exists() and where.read_text().endswith("}")):
            time.sleep(0.2)
        address = json.loads(where.read_text())["address"]
        with benchmark("--cluster", address) as child:
            ends_with_one_message("No workers", child)
        with worker() as first, worker():
            with benchmark("--cluster", address, "--store", store) as child:
                until(store, 10, child)
                first.kill()
                held, same = stored(store), json.loads(child.communicate()[0]) == left_alone()
            figure = f"killed at {held} of {RUNS} runs; the same: {same}"
            report("A lost Dask worker", figure, "the same figures", same and held < RUNS)
            with benchmark("--cluster", address, "--store", folder / "lost") as child:
                until(folder / "lost", 3, child)
                scheduler.kill()
                ends_with_one_message("A lost scheduler", child)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (kills, signals, crashes, cluster)}
    with tempfile.TemporaryDirectory() as scratch:
        for chosen in sys.argv[1:] or parts:
            parts[chosen](Path(scratch))
