"""What feature sets and the series classifier do to samples."""

from functools import cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Samples = NDArray[np.floating[Any]]

_FRAME, _HOP = 0.025, 0.010  # seconds
_SILENCE = 1e-3  # of the loudest frame's power
_FLOOR = 1e-7  # of the loudest band's power, so that digital silence is not far below a quiet room
_FRAMES_AT_ONCE = 2048


def resampled(values: Samples, steps: int) -> Samples:
    """The last axis at another length: means where it shrinks, and lines where it grows."""
    length = values.shape[-1]
    if length == steps:
        return values
    if length > steps:
        edges = np.linspace(0, length, steps + 1)
        whole = np.minimum(edges.astype(np.intp), length - 1)
        first = values[..., :1]  # sums of values far from zero would lose their small changes
        moved = np.subtract(values, first, dtype=np.float64)
        sums = moved.cumsum(axis=-1)[..., whole] - (whole + 1 - edges) * moved[..., whole]
        means: Samples = np.diff(sums) * (steps / length) + first
        return means
    at = np.linspace(0, length - 1, steps)
    low = at.astype(np.intp)
    below, above = values[..., low], values[..., np.minimum(low + 1, length - 1)]
    lines: Samples = below + (at - low) * (above - below)
    return lines


def band_edges(rate: float, bands: int) -> Samples:
    """In hertz, evenly spaced on the mel scale. Band k peaks at edge k + 1."""
    edges: Samples = 700 * np.expm1(np.linspace(0, np.log1p(rate / 2 / 700), bands + 2))
    return edges


def log_bands(wave: Samples, rate: float, bands: int) -> Samples:
    """The log of the power in each mel band, shape (bands, frames), without silence at the ends."""
    width = max(round(_FRAME * rate), 4 * bands)
    wave = np.pad(wave - wave.mean(), (0, max(0, width - len(wave))))
    frames = sliding_window_view(wave, width)[:: round(width * _HOP / _FRAME)]
    window, filters = np.hanning(width), _filters(rate, bands, width)
    power = np.hstack(
        [
            filters @ (np.abs(np.fft.rfft(frames[at : at + _FRAMES_AT_ONCE] * window)) ** 2).T
            for at in range(0, len(frames), _FRAMES_AT_ONCE)
        ]
    )
    loudness = power.sum(axis=0)
    heard = np.flatnonzero(~(loudness < _SILENCE * loudness.max()))
    logs: Samples = np.log(power[:, heard[0] : heard[-1] + 1] + _FLOOR * power.max() + 1e-30)
    return logs


@cache
def _filters(rate: float, bands: int, width: int) -> Samples:
    edges, hertz = band_edges(rate, bands), np.fft.rfftfreq(width, 1 / rate)
    return np.array([np.interp(hertz, edges[k : k + 3], [0, 1, 0]) for k in range(bands)])
