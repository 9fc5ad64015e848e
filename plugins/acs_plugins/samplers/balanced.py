"""Balanced: whatever brings the totals nearest to equal, or to the shares in deployment."""

import acs_core as acs
from acs_plugins.samplers._blocks import across_blocks


def balanced(request: acs.Request) -> acs.Advice:
    shares = request.towards(request.priors)
    aim = "to match the priors" if request.priors.std() > 1e-12 else "to even the totals"
    return across_blocks(
        request, shares, lambda counts: [aim if count else "others need more" for count in counts]
    )


@acs.hookimpl
def acs_samplers() -> list[acs.SamplerSpec]:
    return [
        acs.SamplerSpec(
            "balanced",
            "Whatever evens out the totals, or matches them to the priors",
            balanced,
            version="2",
        )
    ]
