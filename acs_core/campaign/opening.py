"""A delivered file as a ``Table``, read with the options that the campaign remembers."""

import io
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import attrs

from acs_core.campaign.state import State
from acs_core.datasets import example_named
from acs_core.errors import AcsError, unknown
from acs_core.tables.options import ReadOptions
from acs_core.tables.reading import read_table
from acs_core.tables.records import Roles
from acs_core.tables.source import Source, name_of, read_bytes
from acs_core.tables.table import Table

# True of the instrument's files, but not of a sheet that the campaign wrote.
_LAYOUT = ("sheet", "file_format", "encoding", "separator", "quote", "header")


def open_table(source: Source, state: State, given: Mapping[str, Any]) -> Table:
    """Read a file, a stream or an example. ``given`` holds keywords of ``Data.load``."""
    for name in given.keys() - {*attrs.fields_dict(ReadOptions), *attrs.fields_dict(Roles)}:
        raise unknown("option", name, [*attrs.fields_dict(Roles), *attrs.fields_dict(ReadOptions)])
    now = {name: value for name, value in given.items() if name in attrs.fields_dict(ReadOptions)}
    remembered = state.settings.reading
    options = ReadOptions(**remembered | now)
    example = example_named(source)
    content = example.text().encode() if example else read_bytes(source, options)

    def read(chosen: ReadOptions) -> Table:
        stream = io.BytesIO(content)
        stream.name = name_of(source)
        return read_table(stream, chosen)

    if state.changes and remembered.keys() & set(_LAYOUT):
        plain = {name: value for name, value in remembered.items() if name not in _LAYOUT}
        with suppress(AcsError):
            if _is_own(table := read(ReadOptions(**plain | {"header": 1} | now)), state):
                return table
    return read(options)


def _is_own(table: Table, state: State) -> bool:
    """Whether it is a run sheet or an export: the first column has IDs that the campaign made."""
    made = {*state.runs, *(row.id for row in state.versions if not row.named)}
    return table.columns[0] == state.heading("id") and not made.isdisjoint(table.cells(0))
