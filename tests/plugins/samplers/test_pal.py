from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import dirichlet_multinomial

import acs_core as acs
from acs_plugins.samplers.pal import gain
from tests.made_up import clouds


@pytest.mark.parametrize(
    ("counts", "expected"),
    [  # scikit-activeml's cost_reduction gives the same, but for NaN on the last
        ((0, 0), 0.1666667),
        ((1, 1), 0.1),
        ((1, 0), 0.0166667),
        ((2, 1, 0), 0.0089286),
        ((0.5, 0.3, 0.1), 0.0889587),
        ((5, 5, 0), 0.0329670),
        ((600, 600), 0.0004156),
    ],
)
def test_gains_match_the_reference_values(counts, expected):
    assert gain(np.array([counts], float))[0] == pytest.approx(expected, abs=5e-8)


@given(st.lists(st.floats(0, 4), min_size=2, max_size=4))
def test_gain_equals_the_sum_over_every_vector_of_new_labels(counts):
    a = np.array(counts) + 1

    def performance(m):
        vectors = np.array([v for v in product(range(m + 1), repeat=len(a)) if sum(v) == m])
        return dirichlet_multinomial.pmf(vectors, a, m) @ (a + vectors).max(axis=1) / (a.sum() + m)

    expected = max((performance(m) - a.max() / a.sum()) / m for m in (1, 2, 3))
    assert gain(np.array([counts]))[0] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("copies", [1, 50])
def test_classes_that_meet_get_more_than_one_apart_in_few_dimensions_or_many(copies):
    totals = np.zeros(3)
    for seed in range(5):
        data = clouds([0, 2, 30], 30, seed)
        wide = acs.Data.from_arrays(np.tile(data.features, copies), data.labels)
        totals += list(acs.plan(wide, 30, method="pal", classifier="lda").counts.values())
    assert totals[2] < totals[:2].min()
