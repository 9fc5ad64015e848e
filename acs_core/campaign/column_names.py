"""Which of a delivery's columns are the campaign's. They are matched by name, never by order."""

import shlex
from collections.abc import Collection, Iterable, Sequence

from acs_core.errors import AcsError, listed
from acs_core.io.tables.spelling import any_number


def matched(wanted: Iterable[str], names: Sequence[str]) -> dict[str, int]:
    """The position in ``names`` of each wanted name that is there, however it is spelt."""
    exact = {name: j for j, name in enumerate(names)}
    wanted = list(wanted)
    found = {name: exact[name] for name in wanted if name in exact}
    loose = {_loosely(name): j for name, j in exact.items() if name not in found}
    for name in wanted:
        if name not in found and _loosely(name) in loose:
            found[name] = loose.pop(_loosely(name))
    return found


def check(source: str, wanted: Sequence[str], found: Collection[str], extra: Sequence[str]) -> None:
    """Refuse a table that lacks a feature, or has a column that nothing accounts for."""
    lacking = [name for name in wanted if name not in found]
    if not lacking and not extra:
        return
    faults = [f"It lacks {listed(map(repr, lacking))}."] if lacking else []
    faults += [f"It has extra: {listed(map(repr, extra))}."] if extra else []
    if lacking and extra:
        mend = "If they are the same measurements, give them the campaign's names."
    elif lacking:
        mend = (
            "Add what is lacking, with empty cells if it was not measured, or stop using a column "
            f"with `acs campaign set FILE --ignore {shlex.quote(lacking[0])}`."
        )
    else:
        name = shlex.quote(extra[0])
        mend = (
            f"Keep a column as notes with --ignore {name}, or for every table with "
            f"`acs campaign set FILE --ignore {name}`. If it holds IDs, give --id {name}."
        )
    raise AcsError(
        f"{source} does not have the campaign's columns, so nothing was added. "
        f"{' '.join(faults)} {mend}"
    )


def _loosely(name: str) -> str | float:
    """Without case and spacing. A wavelength is its number, so that 400.0 is 400."""
    number = any_number(name.strip())
    return " ".join(name.casefold().split()) if number is None else number
