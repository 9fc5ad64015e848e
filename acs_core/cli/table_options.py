"""The options of every command that reads a table."""

from typing import Annotated

import attrs
from cyclopts import Parameter

from acs_core.data import Data


@Parameter(name="*", group="Table")
@attrs.frozen(kw_only=True)
class TableOptions:
    """How to read the table."""

    label: Annotated[str | None, Parameter(help="The column of classes.")] = None
    ignore: tuple[str, ...] = ()
    round: str | None = None
    group: str | None = None
    fold: str | None = None
    id: str | None = None

    def load(self, table: str) -> Data:
        """Read the table as these options say."""
        return Data.load(table, **attrs.asdict(self))


NO_OPTIONS = TableOptions()
