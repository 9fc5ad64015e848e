"""A pretend lab bench: three vapours read by three sensors, and sheets in and out."""

import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl

CENTRES = {"acetone": (10, 10, 10), "ethanol": (12, 10, 11), "toluene": (10, 13, 10)}
HEADER = ["400", "410", "420", "class"]


def reading(label, rng):
    return rng.normal(CENTRES.get(label, (14, 14, 14))).round(4).tolist()


def experiments(each, seed, classes=tuple(CENTRES)):
    """Rows under HEADER, so many of each class, in a shuffled order."""
    rng = np.random.default_rng(seed)
    return [[*reading(label, rng), label] for label in rng.permutation([*classes] * each).tolist()]


def with_ids(rows, first=1):
    return [[f"S{number:02}", *row] for number, row in enumerate(rows, first)]


def write(path, rows, header=HEADER):
    path = Path(path)
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in (header, *rows):
            book.active.append(row)
        for cell in (cell for row in book.active for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
        book.save(path)
    else:
        with path.open("w", newline="", encoding="utf-8") as stream:
            csv.writer(stream).writerows([header, *rows])
    return path


def read(path):
    """The header and the rows."""
    if Path(path).suffix == ".xlsx":
        header, *rows = map(list, openpyxl.load_workbook(path).active.values)
    else:
        with Path(path).open(newline="", encoding="utf-8-sig") as stream:
            header, *rows = csv.reader(stream)
    return header, rows


def fill(path, seed, lines=slice(None)):
    """Do the experiments on those lines of a run sheet, and save it."""
    (header, rows), rng = read(path), np.random.default_rng(seed)
    for row in rows[lines]:
        row[-3:] = reading(row[1], rng)
    return write(path, rows, header)


def process(*arguments, **options):
    """Start `acs ...` in a process of its own."""
    command = [sys.executable, "-m", "acs_core", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, **pipes, **options)
