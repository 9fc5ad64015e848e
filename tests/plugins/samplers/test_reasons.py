"""A reason never contradicts the figures on its line."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import acs_core as acs
from tests.made_up import METHODS, clouds

MORE = {
    *("often confused", "some misses", "false alarms", "near others"),
    *("low cost", "common in use", "has few rows", "high expected gain"),
}
FEWER = {
    *("rarely missed", "inseparable", "others first", "others need more"),
    *("high cost", "rare in use", "has many rows", "low expected gain", "batch too small"),
}
LIMITS = [
    {"batch": 2},
    {"batch": 40},
    {"batch": 40, "maximum": {"a": 3}},
    {"batch": 40, "minimum": {"b": 25}},
    {"batch": 24, "multiple": 8},
    {"batch": 30, "unavailable": ["b"]},
    {"batch": 30, "priors": {"a": 0.8}},
    {"spend": 90, "cost": {"a": 6}},
]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    classes=st.lists(
        st.tuples(st.sampled_from([0, 1, 3, 6, 30]), st.integers(1, 25)), min_size=3, max_size=5
    ),
    method=st.sampled_from(["boundary"] * 6 + list(METHODS)),
    limits=st.sampled_from(LIMITS),
)
def test_a_reason_agrees_with_the_count_the_rows_held_and_the_recall(classes, method, limits):
    centres, rows = zip(*classes, strict=True)
    data = clouds(list(centres), list(rows), rounds=2)
    lines = acs.plan(data, method=method, classifier="lda", folds=3, **limits).classes
    mean_count = np.mean([line.count for line in lines if line.why != "unavailable"])
    for line in lines:
        recall = line.recall and round(line.recall.accuracy, 9)
        if line.why in MORE:
            assert line.count > mean_count
        if line.why in FEWER:
            assert line.count < mean_count
        if line.why in ("an even share", "to even the totals", "fills the batch"):
            assert line.count > 0
        if line.why in ("often confused", "inseparable"):
            assert recall < 0.9
        if line.why == "some misses":
            assert recall < 1
        if line.why == "rarely missed":
            assert recall >= 0.9
        if line.why == "has few rows":
            assert line.held < np.mean(rows)
        if line.why == "has many rows":
            assert line.held > np.mean(rows)


def test_the_confused_pair_and_the_distant_class_are_named_so():
    plan = acs.plan(clouds([-40, 0, 1.5], 30, columns=5), 30, classifier="lda")
    assert [line.why for line in plan.classes] == ["rarely missed", *["often confused"] * 2]
