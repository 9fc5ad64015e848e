import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import acs_core as acs
from acs_core.campaign.delivery.shift import _rank_test, shift_warnings
from tests.campaign.bench import experiments, write


@pytest.mark.parametrize(("factor", "size"), [(1000, "larger"), (0.001, "smaller")])
@pytest.mark.parametrize("rows", [1, 12])
def test_another_unit_is_named_even_in_one_row(campaign, factor, size, rows):
    told = [[a, b * factor, c, label] for a, b, c, label in experiments(4, 1)[:rows]]
    with pytest.warns(acs.AcsWarning, match=rf"'410' is about [\d,]+ times {size}.*another unit"):
        assert campaign.tell(write("week.csv", told)).added == rows


def test_another_unit_shows_in_a_feature_centred_on_zero():
    values = np.random.default_rng(0).normal(size=(60, 2))
    values[40:, 1] *= 10
    data, new = acs.Data.from_arrays(values, np.arange(60) % 2), np.arange(60) >= 40
    assert "'1' is about" in next(shift_warnings(data, ~new, new))


def test_drift_is_named_and_kept_with_its_round(campaign):
    told = [[a + 2, b, c, label] for a, b, c, label in experiments(8, 1)]
    with pytest.warns(acs.AcsWarning, match="within the same classes, in '400'. If"):
        campaign.tell(write("week.csv", told))
    assert "drifted" in campaign.status().rounds[1].warnings[0]


def test_another_class_mix_is_no_shift(campaign):
    assert campaign.tell(write("week.csv", experiments(40, 1, ["toluene"]))).warnings == ()


def test_a_text_column_with_new_words_is_a_shift():
    cells = [[i * 0.37 % 1, ("wet", "dry", "WET")[2 if i >= 20 else i % 2]] for i in range(30)]
    data, new = acs.Data.from_arrays(cells, np.arange(30) % 3), np.arange(30) >= 20
    assert "are new ('WET')" in next(shift_warnings(data, ~new, new))


@given(st.integers(0, 10**6), st.integers(1, 20), st.integers(1, 20))
def test_with_one_class_the_rank_test_is_scipys(seed, old, new):
    values = np.random.default_rng(seed).normal(size=(old + new, 1))
    is_new = np.arange(old + new) >= old
    z, shift = _rank_test(values, np.zeros(old + new, int), ~is_new, is_new)
    assert z[0] == pytest.approx(stats.ranksums(values[old:, 0], values[:old, 0]).statistic)
    assert shift[0] + 0.5 == pytest.approx((values[old:] > values[:old].T).mean())


def clock(labels):
    noise = np.random.default_rng(0).normal(0, 2, len(labels))
    return acs.Data.from_arrays(np.arange(len(labels)) + noise, labels)


def test_a_run_number_with_classes_in_blocks_scores_well_and_is_warned_of():
    with pytest.warns(acs.AcsWarning, match="Class and time coincide"):
        campaign = acs.Campaign.new("lab.acs", clock(np.repeat([*"abc"], 30)), classifier="lda")
    status = campaign.status()
    assert status.forecast.today.accuracy > 0.9
    assert "Class and time coincide" in status.warnings[0]


def test_so_it_is_when_delivered_a_class_a_file():
    campaign = acs.Campaign.new("lab.acs", classes=[*"abc"], classifier="lda")
    data = clock(np.repeat([*"abc"], 15))
    assert campaign.tell(data.take(slice(15))).warnings == ()
    with pytest.warns(acs.AcsWarning, match="Class and time coincide"):
        campaign.tell(data.take(slice(15, 45)))


def test_the_same_clock_is_harmless_in_shuffled_order():
    data = clock(np.random.default_rng(1).permutation([*"abc"] * 30))
    assert acs.Campaign.new("lab.acs", data, classifier="lda").status().warnings == ()


def test_a_class_that_had_a_round_to_itself_is_warned_of(campaign):
    with pytest.warns(acs.AcsWarning, match="no round has 'water' together with another"):
        campaign.tell(write("week.csv", experiments(5, 1, ["water"])))


@pytest.mark.parametrize("readings", [1, 4])
def test_clean_deliveries_sorted_by_class_rarely_raise_an_alarm(readings):
    alarms, rng = 0, np.random.default_rng(0)
    labels = np.repeat([0, 1, 2, 0, 1, 2], np.array([10, 10, 10, 3, 15, 6]) * readings)
    groups = np.arange(len(labels)) // readings
    new = groups >= 30
    for _ in range(200):
        values = rng.lognormal(labels[::readings, None], size=(54, 12))[groups]
        data = acs.Data.from_arrays(values, labels, groups=groups)
        alarms += any(shift_warnings(data, ~new, new))
    assert alarms <= 6  # a check at 1% exceeds this once in a hundred seeds
