"""Small seeded tables whose difficulty is known, and the built-in samplers to try on them."""

import numpy as np

import acs_core as acs

PAPERS_METHODS = ("uniform", "inverse", "proportion", "improvement", "redistricting")
METHODS = (*PAPERS_METHODS, "balanced", "pal", "boundary")


def clouds(centres, rows, seed=0, *, columns=2, rounds=1):
    """Unit Gaussian classes, their centres along the first column. `rows` is a number or a list.

    `centres` is a list, for classes "a", "b", ..., or a dict by label.
    """
    centres = centres if isinstance(centres, dict) else dict(zip("abcdefghijklmnop", centres))  # noqa: B905
    sizes = np.broadcast_to(rows, len(centres))
    features = np.random.default_rng(seed).normal(size=(sizes.sum(), columns))
    features[:, 0] += np.repeat(list(centres.values()), sizes)
    labels = [label for label, size in zip(centres, sizes, strict=True) for _ in range(size)]
    collected = np.concatenate([np.arange(size) * rounds // max(size, 1) for size in sizes])
    return acs.Data.from_arrays(features, labels, rounds=collected, classes=centres)
