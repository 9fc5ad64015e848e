"""Accuracy improvement (Lomasky et al. 2007): a class's share is the rise in its recall.

Falls are clipped to zero before the shares are scaled. The paper scales first, which can give the
whole batch to a class that got worse.
"""

import numpy as np

import acs_core as acs


def improvement(request: acs.Request) -> acs.Advice | acs.Fallback:
    history = request.history
    if history.rounds < 2:
        return acs.Fallback("uniform", "it needs two rounds of history (see --round)")
    changes = history.recalls() - history.recalls(-2)
    reasons = [
        "no earlier recall" if np.isnan(change) else f"recall {100 * change:+.0f} pts"
        for change in changes
    ]
    return acs.Advice(np.fmax(changes, 0), reasons)


@acs.hookimpl
def acs_samplers() -> list[acs.SamplerSpec]:
    return [
        acs.SamplerSpec(
            "improvement", "More of the classes whose recall rose last round", improvement
        )
    ]
