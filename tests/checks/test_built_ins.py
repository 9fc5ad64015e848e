from importlib.metadata import distribution

import pytest

import acs_core as acs

BUILT_IN = [point.name for point in distribution("acs-core").entry_points.select(group="acs")]


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_passes_every_check(name):
    found = acs.check(name)
    found.assert_passed()
    assert {each.status for each in found.checks} == {"passed"}
