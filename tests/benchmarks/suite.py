"""The benchmark suite: eight public data sets from ../shared/data."""

import warnings

import attrs
import numpy as np

import acs_core as acs
from tests.public_data import SHARED

SUITE = (
    "satimage",
    "gas_drift",
    "modis_mato_grosso",
    "segment",
    "texture",
    "vehicle",
    "dry_bean",
    "vowel",
)
_FOUR_LARGEST_CLASSES = ("modis_mato_grosso", "yeast")


def load(name):
    """A suite set, or yeast, as the benchmarks use it."""
    path = SHARED / "data" / f"{name}.csv"
    if not path.exists():
        raise SystemExit(f"This benchmark needs ../shared/data/{name}.csv beside the checkout.")
    with warnings.catch_warnings(action="ignore", category=acs.AcsWarning):
        data = acs.Data.load(path, ignore=["batch"] if name == "gas_drift" else [])
    if name not in _FOUR_LARGEST_CLASSES:
        return data
    kept = np.isin(data.labels, sorted(data.counts, key=data.counts.get)[-4:])
    rows = acs.Data.from_arrays(data.features[kept], data.labels[kept])
    return attrs.evolve(rows, columns=data.columns)
