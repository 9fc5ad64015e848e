"""Balanced: whatever brings the totals nearest to equal, or to the shares in deployment."""

import acs_core as acs


def balanced(request: acs.Request) -> acs.Advice:
    shares = request.towards(request.priors)
    aim = "the priors" if request.priors.std() > 1e-12 else "even totals"
    return acs.Advice(shares, [f"towards {aim}" if share else "ahead already" for share in shares])


@acs.hookimpl
def acs_samplers() -> list[acs.SamplerSpec]:
    return [
        acs.SamplerSpec(
            "balanced", "Whatever evens out the totals, or matches them to the priors", balanced
        )
    ]
