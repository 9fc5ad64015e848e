"""Uniform (Lomasky et al. 2007): every class gets an equal share of the batch."""

import acs_core as acs


def uniform(request: acs.Request) -> acs.Advice:
    classes = len(request.history.classes)
    return acs.Advice([1] * classes, ["an equal share"] * classes)


@acs.hookimpl
def acs_samplers() -> list[acs.SamplerSpec]:
    return [acs.SamplerSpec("uniform", "The same number of rows of every class", uniform)]
