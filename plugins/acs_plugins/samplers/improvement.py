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
    return acs.Advice(np.fmax(changes, 0), [_reason(100 * change) for change in changes])


def _reason(points: float) -> str:
    if np.isnan(points):
        return "no earlier recall"
    if not points:
        return "recall unchanged"
    return f"recall {'rose' if points > 0 else 'fell'} {abs(points):.1f} points"


@acs.hookimpl
def acs_samplers() -> list[acs.SamplerSpec]:
    return [
        acs.SamplerSpec(
            "improvement", "More of the classes whose recall rose last round", improvement
        )
    ]
