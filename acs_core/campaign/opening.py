"""The former home of ``open_unlabelled``."""

from acs_core.campaign.delivery.opening import open_unlabelled

__all__ = ["open_unlabelled"]
