"""What is kept of a delivery beside its rows."""

from collections.abc import Sequence
from pathlib import PurePath

from acs_core.campaign.delivery.incoming import IncomingRows
from acs_core.campaign.delivery.row_matching import digest
from acs_core.campaign.records import PreviousModelScore
from acs_core.campaign.store.state import StoredDelivery


def receipt_for(
    sheet: IncomingRows,
    round: int,
    warnings: Sequence[str],
    repeats: int = 0,
    trial: PreviousModelScore | None = None,
) -> StoredDelivery:
    """``repeats`` counts the rows that were left out for their content alone."""
    return StoredDelivery(
        round=round,
        source=PurePath(sheet.name).name.encode(errors="backslashreplace").decode(),
        digest=digest(sheet),
        repeats=repeats,
        scored=trial.rows if trial else 0,
        correct=trial.correct if trial else 0,
        expected=trial.expected if trial else None,
        warnings=tuple(warnings),
    )


def rows_in_words(count: int) -> str:
    """For a change's summary."""
    return f"{count:,} row{'' if count == 1 else 's'}"
