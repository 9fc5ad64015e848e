"""Boundary."""

import acs_core as acs


def boundary(request: acs.Request) -> acs.Advice:
    return acs.Advice(request.towards(request.priors))


@acs.hookimpl
def acs_samplers() -> list[acs.SamplerSpec]:
    return [acs.SamplerSpec("boundary", "x", boundary)]
