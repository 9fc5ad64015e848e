"""A delivered file as a ``Table``, read with the options that the campaign remembers."""

import io
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import attrs

from acs_core.campaign.column_names import matched
from acs_core.campaign.settings import as_list
from acs_core.campaign.store.state import CampaignState
from acs_core.datasets import example_named
from acs_core.errors import AcsError, unknown
from acs_core.io.tables.options import ReadOptions
from acs_core.io.tables.reading import read_table
from acs_core.io.tables.records import Roles
from acs_core.io.tables.source import Source, name_of, read_bytes
from acs_core.io.tables.table import Table

# True of the instrument's files, but not of a sheet that the campaign wrote.
_LAYOUT = ("sheet", "file_format", "encoding", "separator", "quote", "header")


def open_table(source: Source, state: CampaignState, given: Mapping[str, Any]) -> Table:
    """Read a file, a stream or an example. ``given`` holds keywords of ``Data.load``."""
    for name in given.keys() - {*attrs.fields_dict(ReadOptions), *attrs.fields_dict(Roles)}:
        raise unknown("option", name, [*attrs.fields_dict(Roles), *attrs.fields_dict(ReadOptions)])
    now = {name: value for name, value in given.items() if name in attrs.fields_dict(ReadOptions)}
    remembered = state.settings.reading
    for name in now.keys() & remembered.keys() & {"missing", "numeric"}:  # these add up
        now[name] = [*remembered[name], *as_list(now[name])]
    options = ReadOptions(**remembered | now)
    example = example_named(source)
    content = example.text().encode() if example else read_bytes(source, options)

    def read(chosen: ReadOptions) -> Table:
        stream = io.BytesIO(content)
        stream.name = name_of(source)
        return read_table(stream, chosen)

    if state.changes:
        # The reader has to guess where a header is, which is hard in a mostly empty sheet, or with
        # wavelengths above a single row. The campaign knows its own.
        plain = {name: value for name, value in remembered.items() if name not in _LAYOUT}
        with suppress(AcsError):
            table = read(attrs.evolve(ReadOptions(**plain, header=1), **now))
            if _has_own_ids(table, state) or (plain == remembered and _has_header(table, state)):
                return table
    return read(options)


def open_unlabelled(source: Source, state: CampaignState, given: Mapping[str, Any]) -> Table:
    """Rows to classify, with the features under the campaign's own names."""
    table = open_table(source, state, given)
    names = {j: name for name, j in matched(state.data.columns, table.columns).items()}
    # With no header, positions are names, provided that the label's column is there to count.
    is_named = table.has_header or {*state.wanted, state.label} <= set(table.columns)
    columns = tuple(names.get(j, name) for j, name in enumerate(table.columns))
    options = attrs.evolve(table.options, numeric=[*matched(table.options.numeric, columns)])
    return attrs.evolve(table, columns=columns, has_header=is_named, options=options)


def _has_own_ids(table: Table, state: CampaignState) -> bool:
    """Whether it is a run sheet or an export, with IDs that the campaign made."""
    made = {*state.runs, *(row.id for row in state.versions if not row.named)}
    found = matched([state.heading("id")], table.columns)
    return any(not made.isdisjoint(table.cells(j)) for j in found.values())


def _has_header(table: Table, state: CampaignState) -> bool:
    """Whether the first line names every feature; or the label, and a column for each feature."""
    are_positions = all(column.name == str(column.position) for column in state.columns)
    if not are_positions and len(matched(state.wanted, table.columns)) == len(state.wanted):
        return True
    has_label = not state.label.isdecimal() and bool(matched([state.label], table.columns))
    return has_label and len(table.columns) == len(state.wanted) + 1
