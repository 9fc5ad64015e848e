import numpy as np
import pytest

import acs_core as acs
from tests.made_up import clouds


def mean_counts(centres, rows, batch, classifier="lda", columns=10, **options):
    plans = [
        acs.plan(
            clouds(centres, rows, seed, columns=columns), batch, classifier=classifier, **options
        )
        for seed in range(6)
    ]
    return np.mean([list(plan.counts.values()) for plan in plans], axis=0)


def test_it_is_the_default():
    assert acs.plan(clouds([0, 9], 6), 4, classifier="lda").method == "boundary"


@pytest.mark.parametrize("classifier", ["lda", "neighbors"])
def test_it_is_even_where_no_row_is_ever_wrong(classifier):
    assert list(mean_counts([0, 50, 100], 12, 30, classifier, columns=1)) == [10, 10, 10]


def test_it_is_about_even_where_labels_are_unrelated_to_the_features():
    assert mean_counts([0, 0, 0, 0], 20, 40) == pytest.approx(10, abs=1.5)


def test_it_evens_out_the_totals_where_it_has_no_evidence():
    assert list(mean_counts([0, 50, 100], [20, 10, 10], 20, columns=1)) == [0, 10, 10]


def test_a_hard_pair_gets_more_and_twins_get_nothing_extra():
    centres = {"easy": -40, "hard 1": 0, "hard 2": 2, "twin 1": 40, "twin 2": 40}
    easy, *hard, twin_1, twin_2 = mean_counts(centres, 20, 50)
    assert easy < 3
    assert np.mean(hard) > 12
    assert (twin_1 + twin_2) / 2 <= 10.5


def test_a_dear_class_gets_fewer_rows_but_more_money():
    dear, cheap = mean_counts([0, 2], 10, None, spend=2000, cost={"a": 10})
    assert dear < cheap < 10 * dear


def test_a_common_class_gets_more_rows_but_less_than_its_prior():
    common, *_ = mean_counts([0, 50, 100, 150], 10, 360, columns=1, priors={"a": 0.7})
    assert 0.25 < (common + 10) / 400 < 0.7


def test_with_one_row_a_class_it_says_that_it_fell_back():
    plan = acs.plan(clouds([0, 5], 1), 10, classifier="lda")
    assert plan.counts == {"a": 5, "b": 5}
    assert [each.method for each in plan.fallbacks] == ["balanced"]


def test_the_reasons_name_the_price_where_it_decided():
    plan = acs.plan(clouds([0, 2], 20, rounds=4), spend=30, cost={"a": 10}, classifier="lda")
    assert plan.classes[0].why == "high cost"
