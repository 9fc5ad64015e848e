"""Any supported file as a ``Table``."""

import attrs

from acs_core.errors import TableError
from acs_core.io.formats import format_for
from acs_core.io.tables.assembly import assemble
from acs_core.io.tables.grid import Grid, ReadingDecision
from acs_core.io.tables.options import ReadOptions
from acs_core.io.tables.source import Source, decode, name_of, read_bytes, split_lines
from acs_core.io.tables.table import Table


def read_table(source: Source, options: ReadOptions) -> Table:
    """Read a path, "-" or a stream of bytes. The format is told by content, never by ending."""
    name = name_of(source)
    found = _read(source, name, options)
    return assemble(found, name, options) if isinstance(found, Grid) else found


def _read(source: Source, name: str, options: ReadOptions) -> Table | Grid:
    raw = read_bytes(source, options)
    if binary := format_for(raw):
        return binary[1].read(raw, name, options)
    text, encoding = decode(raw, name, options)
    del raw  # each of these is the size of the file
    lines = split_lines(text, name, options)
    del text
    if not (chosen := format_for(lines, options.file_format) if lines else None):
        raise TableError(f"{name} is empty. Save or export it again.")
    found = chosen[1].read(lines, name, options)
    first = (
        ReadingDecision("format", chosen[0], "--file-format"),
        ReadingDecision("encoding", encoding, "--encoding"),
    )
    return attrs.evolve(found, decisions=(*first, *found.decisions))
