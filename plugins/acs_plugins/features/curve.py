"""The curves themselves: at 50 places each, or as their principal components."""

from typing import Any

import numpy as np

import acs_core as acs
from acs_plugins.features._signals import Samples, resampled

_PLACES = 50
_MOST_COMPONENTS = 20


def curve(recording: acs.Recording) -> dict[str, float]:
    """The mean of each fiftieth of each channel, named by its middle."""
    means = resampled(recording.filled(), _PLACES).tolist()
    return {
        f"{channel}, at {100 * (place + 0.5) / _PLACES:g}%": value
        for channel, values in zip(recording.channels, means, strict=True)
        for place, value in enumerate(values)
    }


def _curves(recordings: Any) -> Samples:
    return np.array([resampled(each.filled(), _PLACES).ravel() for each in recordings])


class Components:
    """The directions in which the training rows' standardised curves vary most."""

    def fit(self, recordings: acs.Recordings, y: Any = None) -> "Components":
        curves = np.ma.masked_invalid(recordings.computed(_curves))
        spread = curves.std(axis=0).filled(0)
        self.centre_, self.scale_ = curves.mean(axis=0).filled(0), np.where(spread, spread, np.inf)
        directions = np.linalg.svd(self._standard(recordings), full_matrices=False)[2]
        self.directions_ = directions[: max(1, min(_MOST_COMPONENTS, len(curves) // 3))]
        return self

    def transform(self, recordings: acs.Recordings) -> Samples:
        scores: Samples = self._standard(recordings) @ self.directions_.T
        return scores

    def _standard(self, recordings: acs.Recordings) -> Samples:
        rows: Samples = np.nan_to_num((recordings.computed(_curves) - self.centre_) / self.scale_)
        return rows


@acs.hookimpl
def acs_feature_sets() -> list[acs.FeatureSetSpec]:
    summary = "Up to 20 principal components of the curves, fitted in each fold"
    return [
        acs.FeatureSetSpec("curve", "Each channel's value at 50 places", curve),
        acs.FeatureSetSpec("components", summary, Components, needs_fitting=True),
    ]
