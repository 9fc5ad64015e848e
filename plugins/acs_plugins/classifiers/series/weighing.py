"""How much each member counts, from its scores on training rows that it did not see."""

import numpy as np

from acs_plugins.classifiers._classes import Floats, Ints

_SHARPNESS = np.geomspace(0.5, 40, 16)
_MODESTY = 0.003  # the price of confidence, which steadies a few rows and gives way to many
_PICKINESS = 0.75
_LEAST_SHARE = 0.01  # of the best member's, below which one is not worth keeping


def member_weights(held_out: Floats, expected: Floats, classes: Ints, folds: Ints | None) -> Floats:
    """From scores of shape (members, rows, classes), weights that sum them to log-probabilities.

    Each member is first made as sharp as suits it. Its ``expected`` share is then multiplied by
    exp(−log-loss / √rows), so that a few rows keep many members and many rows keep the best.
    """
    units = np.arange(len(classes)) if folds is None else folds
    # A class that is left out whole cannot be right.
    known = np.bincount(np.unique([classes, units], axis=1)[0])[classes] > 1
    if not known.any():
        return 5 * expected / float(expected.sum())
    held_out, classes = held_out[:, known], classes[known]
    sharpness, losses = np.array([_sharpened(scores, classes) for scores in held_out]).T
    shares = expected * np.exp(-_PICKINESS * (losses - losses.min()) / np.sqrt(len(classes)))
    weights = np.where(shares < _LEAST_SHARE * shares.max(), 0, shares) * sharpness
    weights /= weights.sum()
    scaled: Floats = weights * _sharpened(np.tensordot(weights, held_out, 1), classes)[0]
    return scaled


def _sharpened(scores: Floats, classes: Ints) -> tuple[float, float]:
    """The factor on the scores that gives the least class-balanced log-loss, and that loss."""
    worth = 1 / np.bincount(classes)[classes]
    logits = _SHARPNESS[:, None, None] * (scores - scores.max(axis=1, keepdims=True))
    surprise = np.log(np.exp(logits).sum(axis=2)) - logits[:, np.arange(len(classes)), classes]
    losses = surprise @ (worth / worth.mean()) + _MODESTY * _SHARPNESS**2
    return float(_SHARPNESS[losses.argmin()]), float(losses.min())
