"""The options that override what is understood of a file."""

import attrs


@attrs.frozen(kw_only=True)
class ReadOptions:
    """Each is a keyword of ``Data.load`` and a flag of every command that reads a table."""
