"""A collection that lasts weeks, kept in one file.

``schema`` and ``store`` know SQLite; ``ledger`` turns the file into a ``State`` and appends to it;
``telling``, ``asking``, ``editing`` and ``status`` are what ``Campaign`` does with a state.
"""

from acs_core.campaign.campaign import Campaign

__all__ = ["Campaign"]
