"""The quantiles of a curve in halves, quarters and so on (QUANT: Dempster and others 2024)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from acs_plugins.features._signals import Samples, resampled

_MOST_STEPS = 512
_MOST_QUANTILES = 8


def interval_quantiles(curves: Samples) -> Samples:
    """From (rows, channels, steps): of the values, two differences, and the spectrum."""
    rows, channels, steps = curves.shape
    values = resampled(curves, min(max(steps, 8), _MOST_STEPS))
    slopes = np.diff(values)
    smooth = slopes[..., :-2] + 2 * slopes[..., 1:-1] + slopes[..., 2:]
    depth = 5 if channels < 4 else 3 if channels < 10 else 2 if channels < 50 else 1
    found = []
    for series in (values, smooth, np.diff(slopes), np.abs(np.fft.rfft(values))):
        length = series.shape[2]
        for level in range(min(depth, length.bit_length() - 1)):
            width = length >> level
            starts = np.linspace(0, length - width, 2 ** (level + 1) - 1).astype(np.intp)
            parts = np.sort(sliding_window_view(series, width, axis=2)[:, :, starts], axis=3)
            count = min(1 + (width - 1) // 4, _MOST_QUANTILES)
            ranks = (
                np.linspace(0, width - 1, count).round() if count > 1 else np.array([width // 2])
            )
            quantiles = parts[..., ranks.astype(np.intp)]
            quantiles[..., 1::2] -= parts.mean(axis=3, keepdims=True)  # every other one, as shape
            found.append(quantiles.reshape(rows, -1))
    return np.hstack(found)
