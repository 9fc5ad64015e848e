"""Loading a clean numeric CSV, against numpy.loadtxt, at full size and at a tenth of it."""

import re
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np

import acs_core as acs
from tests.benchmarks.measure import report, seconds

ROWS, COLUMNS = 1_000_000, 20
_BLOCK = 10_000


def write(path, rows):
    """Readings of six decimals, and last a class from 0 to 4."""
    rng = np.random.default_rng(0)
    with path.open("w") as out:
        print(*(f"x{j}" for j in range(COLUMNS - 1)), "class", sep=",", file=out)
        for _ in range(rows // _BLOCK):
            block = np.c_[rng.normal(size=(_BLOCK, COLUMNS - 1)), rng.integers(5, size=_BLOCK)]
            np.savetxt(out, block, fmt=["%.6f"] * (COLUMNS - 1) + ["%d"], delimiter=",")


def peak(path):
    """The peak memory of a whole process that loads the file, on Linux.

    ru_maxrss will not do: a child's starts at its parent's size, which hides the smaller peaks.
    """
    code = "import sys, acs_core; acs_core.Data.load(sys.argv[1]); print(open(sys.argv[2]).read())"
    status = subprocess.check_output([sys.executable, "-c", code, path, "/proc/self/status"])
    return int(re.search(rb"VmHWM:\s*(\d+)", status)[1]) * 1024


def main():
    with tempfile.TemporaryDirectory() as folder:
        tiny, tenth, whole = (Path(folder, f"{n}.csv") for n in range(3))
        tiny.write_text("x,class\n1.5,a\n2.5,b\n")
        write(tenth, ROWS // 10)
        write(whole, ROWS)
        idle, small_peak, large_peak = map(peak, (tiny, tenth, whole))
        small = seconds(lambda: acs.Data.load(tenth))
        large = seconds(lambda: acs.Data.load(whole))
        peer = seconds(lambda: np.loadtxt(whole, delimiter=",", skiprows=1))
        size = whole.stat().st_size
    allowed = 4 * size + ROWS * COLUMNS * 8
    times = f"{large / peer:.2f}× numpy.loadtxt ({large:.2f} s and {peer:.2f} s)"
    report(f"Loading {ROWS:,} × {COLUMNS}", times, "3×", large <= 3 * peer)
    memory = f"{large_peak / 1e6:.0f} MB for a file of {size / 1e6:.0f} MB"
    report("Peak memory", memory, f"{allowed / 1e6:.0f} MB", large_peak <= allowed)
    growth = {"Time": large / small, "Memory": (large_peak - idle) / (small_peak - idle)}
    for what, ratio in growth.items():
        report(f"{what} for ten times the rows", f"{ratio:.1f}×", "linear, under 13×", ratio < 13)


if __name__ == "__main__":
    warnings.simplefilter("error", acs.AcsWarning)
    main()
