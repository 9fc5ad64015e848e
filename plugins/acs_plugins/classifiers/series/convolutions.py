"""How strongly short patterns occur in a curve, at several time scales.

The kernels are MiniRocket's (Dempster, Schmidt and Webb 2021): nine taps, three of them 2 and the
rest −1. MiniRocket counts the outputs above thresholds that it fits. Here each output is summed up
by its quantiles, which say the same without a threshold, so nothing is fitted.
"""

from functools import cache
from itertools import combinations

import numpy as np

from acs_plugins.features._signals import Samples

_TAPS = 9
_KERNELS = 48  # at each dilation
_DILATIONS = 8
_QUANTILES = np.array([0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98])
_PLACES = np.array([0.1, 0.37, 0.63, 0.9])  # of the length; round each, a bell takes the mean
_GOLDEN = 0.6180339887


def patterns(curves: Samples, alike: bool) -> tuple[Samples, Samples]:
    """From (rows, channels, steps): each output's quantiles, and its strength at four places.

    ``alike`` says that the channels are neighbours, as bands of frequency are, and so add up.
    """
    rows, channels, steps = curves.shape
    at = _sampled(steps, 512 if channels < 4 else 256)
    bells = np.exp(-(((at[:, None] / max(steps - 1, 1) - _PLACES) / 0.25) ** 2)).astype(np.float32)
    ranks = (_QUANTILES * (len(at) - 1)).round().astype(np.intp)
    # The padding is zero, which shows the level. Centring keeps small changes on a high one.
    padded = np.pad(curves, ((0, 0), (0, 0), (0, 1))) - curves.mean(axis=2, keepdims=True)
    padded = padded.astype(np.float32)
    dilations = np.geomspace(1, max((steps - 1) / (_TAPS - 1), 1), _DILATIONS).astype(np.intp)
    anywhere, somewhere = [], []
    for dilation, kernels in zip(dilations, _kernels(channels, alike), strict=True):
        taps = at + dilation * (np.arange(_TAPS)[:, None] - _TAPS // 2)
        taps[(taps < 0) | (taps >= steps)] = steps
        outputs = kernels @ padded.take(taps, axis=2).reshape(rows, channels * _TAPS, -1)
        somewhere.append(np.maximum(outputs, 0) @ bells)
        outputs.sort(axis=2)
        anywhere.append(outputs[..., ranks])
    quantiles = np.hstack(anywhere)
    return np.copysign(np.sqrt(np.abs(quantiles)), quantiles), np.sqrt(np.hstack(somewhere))


def _sampled(steps: int, most: int) -> np.typing.NDArray[np.intp]:
    """Every step, or one from each stretch: unevenly, lest they fall in with a period."""
    each = np.arange(min(steps, most))
    return each if steps <= most else ((each + each * _GOLDEN % 1) * steps / most).astype(np.intp)


@cache
def _kernels(channels: int, alike: bool) -> Samples:
    """Shape (dilations, kernels, channels × taps). Each kernel spans one to nine channels."""
    rng, highs = np.random.default_rng(0), list(combinations(range(_TAPS), 3))
    kernels = np.zeros((_DILATIONS * _KERNELS, channels, _TAPS), np.float32)
    for kernel in kernels:
        count = int(2 ** rng.uniform(0, np.log2(min(channels, _TAPS) + 1)))
        taps = np.where(np.isin(range(_TAPS), highs[rng.integers(len(highs))]), 2, -1)
        signs = 1 if alike else rng.choice([-1, 1], (count, 1))
        kernel[rng.choice(channels, count, replace=False)] = signs * taps
    return kernels.reshape(_DILATIONS, _KERNELS, -1)
