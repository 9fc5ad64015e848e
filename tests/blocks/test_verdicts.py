"""Verdicts and forecasts where rows come in blocks."""

import attrs
import numpy as np

import acs_core as acs
from tests.blocks.days import in_days, judged, words


def test_a_target_that_only_the_known_days_meet_is_reached_only_with_same_blocks():
    data = in_days(4, 12, shift=2.5, apart=3)
    outlook = judged(data, 0.7)
    assert outlook.today.low > 0.7 > outlook.new_block.accuracy
    assert outlook.verdict == "keep going"
    assert outlook.rows_needed is None or outlook.rows_needed > len(data)
    assert judged(data, 0.7, same_blocks=True).verdict == "target reached"


def test_the_whole_interval_of_the_mean_must_clear_the_target():
    data = in_days(8, 6, shift=1.5)
    mean = judged(data).new_block.mean
    assert judged(data, mean.low - 0.01).verdict == "target reached"
    assert judged(data, mean.low + 0.01).verdict == "too little evidence"


def test_a_plateau_within_the_known_days_is_none_while_more_days_would_help():
    data = in_days(3, 300, shift=2, apart=2)
    assert judged(data, same_blocks=True).verdict == "plateau"
    outlook = judged(data)
    assert outlook.verdict == "keep going"
    assert "2 more blocks like those held would give" in words(outlook)


def test_days_with_no_effect_change_no_verdict():
    data = in_days(6, 8, shift=0)
    for target in None, 0.8, 0.99:
        found, plain = judged(data, target), judged(attrs.evolve(data, blocks=None), target)
        assert (found.verdict, found.reason) == (plain.verdict, plain.reason)


def test_rounds_that_get_worse_are_named_and_reach_no_target():
    data = in_days(20, 4, shift=0, role="rounds")
    features = data.features.copy()
    features[-24:, :3] = features[-24:, [1, 2, 0]]  # three sensors plugged into other sockets
    outlook = judged(acs.Data.from_arrays(features, data.labels, data.rounds), 0.6)
    assert "Rounds get worse with time: the last 2 score" in words(outlook)
    assert outlook.verdict == "keep going"
    backwards = judged(acs.Data.from_arrays(features, data.labels, np.flip(data.rounds)), 0.6)
    assert "worse" not in words(backwards)
