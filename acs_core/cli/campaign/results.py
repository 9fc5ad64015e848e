"""``acs campaign export`` and ``report``."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from acs_core.cli.campaign.common import File, Flag, Overwrite, opened, say
from acs_core.cli.output import warn, working


def export(
    file: File,
    output: Path | None = None,
    *,
    notes: Flag = False,
    everything: Flag = False,
    overwrite: Overwrite = False,
) -> None:
    """Write the rows with their IDs, rounds and folds.

    Example: acs campaign export lab.acs rows.xlsx

    Args:
        output: The .csv or .xlsx file to write. Without it, CSV goes to standard output.
        notes: With the columns that the campaign ignores.
        everything: Every version of every row, withdrawn and undone ones too.
    """
    campaign = opened(file)
    if output:
        campaign.export(output, notes=notes, everything=everything, overwrite=overwrite)
        say(f"Wrote {output}.")
        return
    with TemporaryDirectory() as folder:
        campaign.export(rows := Path(folder, "rows.csv"), notes=notes, everything=everything)
        sys.stdout.buffer.write(rows.read_bytes())


def report(file: File, output: Path | None = None, *, overwrite: Overwrite = False) -> None:
    """Write one self-contained HTML page for a colleague.

    Example: acs campaign report lab.acs march.html

    Args:
        output: The .html file to write. By default it is named after the campaign.
    """
    output = output or file.with_suffix(".html")
    with working():
        status = opened(file).report(output, overwrite=overwrite)
    if status.problem:
        warn(f"The report has no forecast. {status.problem}")
    say(f"Wrote {output}.")
