"""New rows with the class given to each."""

from collections import Counter
from pathlib import Path
from typing import Any

from rich.console import Group, RenderableType

from acs_core.deployment.predictions import Predictions
from acs_core.io.tables.table import distinct_names
from acs_core.io.tables.writing import write_table
from acs_core.reports.console import counted, table, text

_MOST_COLUMNS = 4


def render(result: Predictions) -> RenderableType:
    """A line a row, with the features that were used if they are few."""
    shown = result.used if len(result.used) <= _MOST_COLUMNS else ()
    lines = table(">Row")
    for name in [*(f"Column {result.header[j]}" for j in shown), "Class"]:
        lines.add_column(text(name), overflow="fold")
    for number, (row, label) in enumerate(zip(result.rows, result.labels, strict=True), 1):
        lines.add_row(str(number), *(text(_cell(row[j])) for j in shown), text(label, "bold"))
    return lines


def summary(result: Predictions, path: Path) -> RenderableType:
    """What was written, and how many rows each class got."""
    lines = table("Class", ">Rows")
    for label, rows in Counter(result.labels).most_common():
        lines.add_row(text(label), f"{rows:,}")
    return Group(text(f"Wrote {counted(len(result.rows), 'row')} to {path}", "bold"), "", lines)


def write(result: Predictions, path: Path) -> None:
    """The rows as they came, each with its class in a last column."""
    write_table(path, _header(result), _rows(result))


def _cell(cell: Any) -> str:
    return "?" if cell is None else repr(cell).removesuffix(".0") if type(cell) is float else cell


def _header(result: Predictions) -> tuple[str, ...]:
    return distinct_names([*result.header, "predicted"])


def _rows(result: Predictions) -> list[list[Any]]:
    return [[*row, label] for row, label in zip(result.rows, result.labels, strict=True)]


def as_records(result: Predictions) -> list[dict[str, Any]]:
    """A dict a row."""
    header = _header(result)
    return [dict(zip(header, row, strict=True)) for row in _rows(result)]


def as_dict(result: Predictions) -> dict[str, Any]:
    """The JSON."""
    return {"labels": result.labels, "rows": len(result.labels)}
