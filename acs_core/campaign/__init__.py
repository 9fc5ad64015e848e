"""A collection that lasts weeks, kept in one file.

``store`` turns the file into a ``CampaignState`` and appends to it. ``delivery``, ``round_plans``,
``editing`` and ``status`` are what ``Campaign`` does with a state.
"""

from acs_core.campaign.campaign import Campaign

__all__ = ["Campaign"]
