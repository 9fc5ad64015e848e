"""What the subcommands share."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from acs_core.cli.options import whole_numbers
from acs_core.cli.output import console
from acs_core.reports.console import text

if TYPE_CHECKING:
    from acs_core.campaign import Campaign

File = Annotated[Path, Parameter(help="The campaign's file.")]
Batch = Annotated[
    int | None, Parameter(help="How many rows to collect in a round.", converter=whole_numbers)
]
Overwrite = Annotated[bool, Parameter(help="Replace a file that exists.", show_default=False)]
Flag = Annotated[bool, Parameter(show_default=False)]


def opened(file: Path) -> Campaign:
    """The campaign in a file."""
    from acs_core.campaign import Campaign

    return Campaign(file)


def say(message: str) -> None:
    """Print a line whole, so that a path or a command in it can be copied."""
    console().print(text(message), soft_wrap=True)
