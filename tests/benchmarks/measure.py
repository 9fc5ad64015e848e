"""Timing and memory for the benchmark scripts. Run one as `python -m tests.benchmarks.NAME`."""

import os
import subprocess
import sys
import time

import numpy as np
from scipy import stats


def seconds(work, repeats=3, clock=time.perf_counter):
    """The least wall time of a few calls: other load only ever adds to it."""
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def cpu(work, repeats=1):
    """The same in this process's CPU time."""
    return seconds(work, repeats, time.process_time)


def python(*arguments):
    """Run Python in a new process to its exit, and return its peak memory in bytes."""
    child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise SystemExit(f"python {arguments} failed")
    return usage.ru_maxrss * 1024


def mean_and_margin(values):
    """The mean, and half the width of its 90% interval."""
    return np.mean(values), stats.t.ppf(0.95, len(values) - 1) * stats.sem(values)


def report(what, figure, target, met):
    """Print one line of a benchmark's result."""
    print(f"{what}: {figure} (target: {target}) {'met' if met else 'MISSED'}", flush=True)
