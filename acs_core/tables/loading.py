"""A file with each column in its role."""

import csv
import io
import os
from pathlib import Path
from typing import IO

import numpy as np

from acs_core.tables.options import ReadOptions
from acs_core.tables.records import LabelledTable, Roles


def load(
    source: str | os.PathLike[str] | IO[bytes], roles: Roles, options: ReadOptions
) -> LabelledTable:
    """Read comma-separated text."""
    from acs_core.frames import _typed

    raw = source.read() if hasattr(source, "read") else Path(source).read_bytes()
    cells = np.array(list(csv.reader(io.StringIO(raw.decode()))), dtype=object)
    if not any(c.replace(".", "").isdigit() for c in cells[0]):
        names, cells = list(cells[0]), cells[1:]
    else:
        names = [str(j) for j in range(cells.shape[1])]

    def at(key):
        return names.index(key) if key in names else int(key)

    def col(key):
        return None if key is None else cells[:, at(key)].astype(str)

    label = len(names) - 1 if roles.label is None else at(roles.label)
    out = {
        label,
        *(
            at(k)
            for k in (*roles.ignore, roles.round, roles.group, roles.fold, roles.id)
            if k is not None
        ),
    }
    kept = [j for j in range(len(names)) if j not in out]
    columns = tuple(names[j] for j in kept)
    values, levels = _typed(cells[:, kept], columns)
    return LabelledTable(
        name=str(source),
        values=values,
        columns=columns,
        positions=tuple(kept),
        levels=levels,
        label=names[label],
        labels=col(label),
        rounds=None if roles.round is None else col(roles.round).astype(float),
        groups=col(roles.group),
        folds=col(roles.fold),
        ids=col(roles.id),
    )
