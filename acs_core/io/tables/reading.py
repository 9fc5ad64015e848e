"""Any supported file as a ``Table``."""

from collections.abc import Sequence

import attrs

from acs_core.errors import TableError
from acs_core.io.formats import arff, delimited, svmlight, workbooks
from acs_core.io.tables.assembly import assemble
from acs_core.io.tables.grid import Decision
from acs_core.io.tables.options import SEPARATORS, ReadOptions
from acs_core.io.tables.source import Source, decode, name_of, read_bytes, split_lines
from acs_core.io.tables.table import Table


def read_table(
    source: Source, options: ReadOptions, separators: Sequence[str] = tuple(SEPARATORS.values())
) -> Table:
    """Read a path, "-" or a stream of bytes. The format is told by content, never by ending."""
    name = name_of(source)
    raw = read_bytes(source, options)
    if workbooks.is_workbook(raw):
        return assemble(workbooks.read(raw, name, options), name, options)
    text, encoding = decode(raw, name, options)
    del raw  # each of these is the size of the file
    lines = split_lines(text, name, options)
    del text
    if not lines:
        raise TableError(f"{name} is empty. Save or export it again.")
    kind = options.file_format or (
        "arff"
        if arff.is_arff(lines)
        else "svmlight"
        if svmlight.is_svmlight(lines)
        else "delimited"
    )
    if kind == "delimited":
        table = assemble(delimited.read(lines, name, options, separators), name, options)
    else:
        table = (arff.read if kind == "arff" else svmlight.read)(lines, name, options)
    first = Decision("format", kind, "--file-format"), Decision("encoding", encoding, "--encoding")
    return attrs.evolve(table, decisions=(*first, *table.decisions))
