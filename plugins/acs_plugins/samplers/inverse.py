"""Inverse (Lomasky et al. 2007): a class's share is 1 / its recall.

The recall is floored at half a row, 1 / (2 n), so that a class with none right has a finite share.
"""

import numpy as np

import acs_core as acs


def inverse(request: acs.Request) -> acs.Advice:
    floor = 0.5 / np.maximum(request.history.counts(), 1)
    recalls = request.history.recalls()
    reasons = ["no recall yet" if np.isnan(each) else f"{1 - each:.0%} missed" for each in recalls]
    return acs.Advice(1 / np.fmax(recalls, floor), reasons)


@acs.hookimpl
def acs_samplers() -> list[acs.SamplerSpec]:
    return [acs.SamplerSpec("inverse", "More of the classes with low recall", inverse)]
