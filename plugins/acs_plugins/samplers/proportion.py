"""Original proportion (Lomasky et al. 2007): keep the mix that the expert chose at the start."""

import acs_core as acs


def proportion(request: acs.Request) -> acs.Advice:
    first = request.history.counts(0)
    return acs.Advice(first, [f"{rows / first.sum():.0%} of round 1" for rows in first])


@acs.hookimpl
def acs_samplers() -> list[acs.SamplerSpec]:
    return [acs.SamplerSpec("proportion", "The class mix of the first round", proportion)]
