"""Recordings as a finding names them."""

from collections.abc import Iterable
from typing import SupportsInt

import acs_core as acs


def named(request: acs.AuditRequest, rows: Iterable[SupportsInt]) -> str:
    """One or two by name, and more by their number and an example."""
    recordings, places = request.data.recordings, list(rows)
    assert recordings is not None
    names = [recordings[int(row)].name for row in places[:2]]
    return f"{len(places):,} recordings, such as {names[0]}" if places[2:] else " and ".join(names)
