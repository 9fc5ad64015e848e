"""A sound by its loudness, and by each band's part of it: early, in the middle and late."""

import numpy as np

import acs_core as acs
from acs_plugins.features._signals import band_edges, log_bands, resampled

_BANDS = 12
_DECIBELS = 10 / np.log(10)


def bands(recording: acs.Recording) -> dict[str, float]:
    if recording.rate is None:
        raise acs.AcsError(
            f"The feature set 'bands' needs the samples a second, and {recording.name} does not "
            "say. It is for WAV files, or for Data.from_recordings(..., rate=)."
        )
    features, centres = {}, band_edges(recording.rate, _BANDS)[1:-1]
    for channel, wave in zip(recording.channels, recording.filled(), strict=True):
        levels = _DECIBELS * log_bands(wave, recording.rate, _BANDS)
        features[f"{channel}, loudness"] = float(levels.mean())
        for hertz, thirds in zip(centres, resampled(levels - levels.mean(), 3), strict=True):
            for when, level in zip(("early", "middle", "late"), thirds.tolist(), strict=True):
                features[f"{channel}, {float(f'{hertz:.3g}'):g} Hz {when}"] = level
    return features


@acs.hookimpl
def acs_feature_sets() -> list[acs.FeatureSetSpec]:
    summary = "A sound's loudness, and 12 bands of frequency in each third of it, in dB"
    return [acs.FeatureSetSpec("bands", summary, bands)]
