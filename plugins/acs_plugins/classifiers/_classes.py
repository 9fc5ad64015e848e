"""Arithmetic on classes that the many-feature classifiers share."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]
Reals: TypeAlias = NDArray[np.floating[Any]]  # in single or double precision


def one_hot(classes: Ints, precision: DTypeLike = np.float64) -> Reals:
    """Shape (rows, classes): 1 where the row is of the class."""
    members: Reals = (classes[:, None] == np.arange(classes.max() + 1)).astype(precision)
    return members


def class_means(features: Reals, classes: Ints) -> Reals:
    """Shape (classes, columns)."""
    members = one_hot(classes, features.dtype)
    means: Reals = members.T @ features / members.sum(axis=0)[:, None]
    return means


def mean_squares(rows: Reals) -> Reals:
    """Of each column."""
    squares: Reals = np.einsum("ij,ij->j", rows, rows) / len(rows)
    return squares


def mix_correction(classes: Ints, priors: Floats) -> Floats:
    """Each class's share in deployment over its share of the collected rows."""
    return priors * len(classes) / np.bincount(classes)


def softmax(scores: Floats) -> Floats:
    """Probabilities from their logarithms, known up to a constant for each row."""
    odds: Floats = np.exp(scores - scores.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


def thinned(classes: Ints, most: int, rng: np.random.Generator) -> Ints:
    """At most ``most`` random rows (but one of every class), dropped from the largest classes."""
    if len(classes) <= most:
        return np.arange(len(classes))
    counts = np.bincount(classes)
    shuffled = rng.permutation(len(classes))
    by_class = shuffled[np.argsort(classes[shuffled], kind="stable")]
    place_in_class = np.arange(len(classes)) - np.repeat(counts.cumsum() - counts, counts)
    dealt = by_class[np.argsort(place_in_class, kind="stable")]
    return np.sort(dealt[: max(most, len(counts))])
