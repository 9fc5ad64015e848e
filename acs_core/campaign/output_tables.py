"""The tables that a campaign writes: run sheets and exports."""

import io
import json
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, TypeAlias

from acs_core.campaign.records import PlannedRun
from acs_core.campaign.store import connection, ledger
from acs_core.campaign.store.rows import StoredRow
from acs_core.campaign.store.state import CampaignState
from acs_core.errors import AcsError
from acs_core.io.tables.options import ReadOptions
from acs_core.io.tables.reading import read_table
from acs_core.io.tables.table import distinct_names
from acs_core.io.tables.writing import TABLE_ENDINGS, table_bytes
from acs_core.io.writer import FileName, check_output, staged

Grid: TypeAlias = tuple[Sequence[str], Iterable[Sequence[Any]]]
"""A header, and rows."""


def check_free(path: FileName, endings: Sequence[str], overwrite: bool) -> None:
    """Refuse to write over a file unasked, and over a campaign at all."""
    if connection.is_campaign(path):
        raise AcsError(f"{path} is a campaign, and is never overwritten. Choose another name.")
    check_output(path, endings, overwrite=overwrite)


def staged_run_sheet(
    path: FileName, state: CampaignState, runs: Sequence[PlannedRun], overwrite: bool
) -> AbstractContextManager[None]:
    """One line an experiment, with its readings left to fill in. It appears when the block ends."""
    group = [state.settings.group] if state.settings.group else []
    features = state.wanted or state.settings.planning["column"]
    header = [state.heading("id"), state.label, *group, *features]
    lines = [[run.id, str(run.label)] + [""] * (len(header) - 2) for run in runs]
    if not overwrite and _holds(Path(path), header, lines):
        return nullcontext()
    check_free(path, TABLE_ENDINGS, overwrite)
    return staged(path, table_bytes(path, header, ([c or None for c in line] for line in lines)))


def _holds(path: Path, header: list[str], lines: list[list[str]]) -> bool:
    """Whether the file is this very sheet, with nothing filled in."""
    try:
        table = read_table(io.BytesIO(path.read_bytes()), ReadOptions(header=1))
    except (AcsError, OSError):
        return False
    return list(table.columns) == header and [table.row(i) for i in range(len(table))] == lines


def exported(state: CampaignState, notes: bool) -> Grid:
    """The rows that count. The label is last, where ``acs plan`` looks for it."""
    kept = [j for j, c in enumerate(state.columns) if notes or c.name not in state.settings.ignore]
    remarks: list[dict[str, str]] = [json.loads(row.notes) if notes else {} for row in state.rows]
    group = [state.settings.group] if state.settings.group else []
    first = [state.heading("id"), *group, *(state.columns[j].name for j in kept)]
    last = [state.heading("round"), state.heading("fold"), state.label]
    noted = [n for n in dict.fromkeys(n for each in remarks for n in each) if n not in first + last]

    def line(row: StoredRow, remark: dict[str, str]) -> list[Any]:
        cells = row.cells
        start = [row.id, *([row.specimen] if group else []), *(cells[j] for j in kept)]
        return [*start, *map(remark.get, noted), row.round, row.fold, str(row.label)]

    return [*first, *noted, *last], map(line, state.rows, remarks)


def everything(db: sqlite3.Connection, state: CampaignState) -> Grid:
    """Every version of every row that was ever stored, with what became of it."""
    stored = list(ledger.every_row(db))
    layouts = {row.change: layout for row, layout in stored}.values()
    names = list(dict.fromkeys(column.name for layout in layouts for column in layout))
    undone = {change.number for change in state.changes if change.undone}

    def fate(row: StoredRow) -> str:
        if row.change in undone:
            return "undone"
        if state.latest[row.number].change != row.change:
            return "replaced"
        return "withdrawn" if row.withdrawn else "held"

    lines = []
    for row, layout in stored:
        cells = dict(zip((column.name for column in layout), row.cells, strict=True))
        about = [row.change, fate(row), row.id, row.specimen, row.round, row.fold, str(row.label)]
        lines.append([*about, *map(cells.get, names), None if row.notes == "{}" else row.notes])
    header = ["change", "state", "id", "group", "round", "fold", state.label]
    return distinct_names([*header, *names, "notes"]), lines
