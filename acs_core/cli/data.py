"""``acs data``."""

from typing import Annotated

import attrs
from cyclopts import Parameter

from acs_core.cli import options
from acs_core.cli.output import show, warn, working
from acs_core.cli.table_options import NO_OPTIONS, TableOptions


def command(
    table: options.TableName,
    /,
    *,
    rows: Annotated[int, Parameter(help="Also show this many rows, as they were read.")] = 0,
    json: options.Json = False,
    reading: TableOptions = NO_OPTIONS,
) -> None:
    """Show what was understood of a file.

    Example: acs data landsat-start --rows 3
    """
    from acs_core.datasets import example_named, load_table
    from acs_core.io.tables.survey import survey

    with working():
        found = survey(table, reading.roles(), reading.read_options(), rows, load_table)
    if example := example_named(table):
        found = attrs.evolve(found, credit=example.about)
    for warning in found.warnings:
        warn(warning)
    show(found, json)
