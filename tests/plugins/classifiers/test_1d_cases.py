"""Inputs that break 1D classifiers, and what must never change a prediction."""

import pickle
import re

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sklearn.utils.estimator_checks import check_estimator

import acs_core as acs

NUMERIC = ["linear", "knn", "parzen", "adaboost", "distance"]
ALL = [*NUMERIC, "category"]
ROWS = st.lists(st.tuples(st.integers(0, 12), st.sampled_from("abc")), min_size=2, max_size=40)


def bound(name, x, y, parameter=None, **options):
    return acs.classifier(name, acs.Data.from_arrays(x, list(y)), parameter, **options)


@pytest.mark.parametrize("name", ALL)
def test_scikit_learns_checks(name):
    results = check_estimator(acs.estimator(name), on_skip=None)
    assert len(results) > 50


@pytest.mark.parametrize("x", [[0] * 50 + [1, 2, 5], [1, 2, 4, 8], [0] * 30 + [1] * 30, [3] * 25])
def test_the_smoothing_is_always_positive(x):
    assert 0 < bound("parzen", x, np.arange(len(x)) % 2).findparameter().value < np.inf


@pytest.mark.parametrize("name", ALL)
def test_a_constant_column_gives_the_majority_and_a_note(name):
    rule = bound(name, [3] * 5, "abbab")
    assert rule.classify([-1, 3, 9]).tolist() == ["b"] * 3
    assert "constant" in rule.test(rule.getdata()).notes[0]
    assert "constant" in rule.crossvalidate(2).notes[0]
    assert rule.rule().words == "always b"


@pytest.mark.parametrize(
    ("k", "words", "notes"),
    [
        (2, "→ b", []),
        (3, "always a", ["A class with fewer than K rows is never given. The smallest has 2."]),
        (5, "always a", ["No class has K rows, so the rule is the majority class."]),
    ],
)
def test_a_k_that_shuts_out_a_class_is_pointed_out(k, words, notes):
    rule = bound("knn", [1, 2, 3, 4, 10, 11], "aaaabb", k).rule()
    assert words in rule.words
    assert list(rule.notes) == notes


def test_parzen_far_from_every_point():
    rule = bound("parzen", [0, 10], "ab", 0.37)
    assert rule.classify([1000, -1000, 1e9]).tolist() == ["b", "a", "b"]


@pytest.mark.parametrize("name", NUMERIC)
def test_euros_and_cents(name):
    rng = np.random.default_rng(0)
    cents, queries = rng.integers(100, 160, 80), np.arange(90, 170, 0.5)
    y = rng.random(80) < (cents - 90) / 80
    in_euros = bound(name, cents / 100, y).classify(queries / 100)
    assert (in_euros == bound(name, cents, y).classify(queries)).all()


@pytest.mark.parametrize("name", NUMERIC)
@pytest.mark.parametrize("pair", [(1e-9, 2e-9), (16777216, 16777217), (-1e300, 1e300)])
def test_close_classes_are_separated_and_the_printed_cut_does_it(name, pair):
    rule = bound(name, [pair[0]] * 4 + [pair[1]] * 3, "aaaabbb")
    assert rule.classify(pair).tolist() == ["a", "b"]
    cut = re.fullmatch(r"column 0 [>≥] (\S+) → b, otherwise a", rule.rule().words)[1]
    assert pair[0] < float(cut) < pair[1]


def test_no_cut_lies_between_equal_values():
    rule = bound("linear", [1, 2, 2, 3], "AABB")
    assert rule.test(rule.getdata()).accuracy == 0.75
    assert rule.rule().intervals[0].high in (1.5, 2.5)


@pytest.mark.parametrize(
    ("x", "y", "stop"),
    [
        ([1, 2, 3, 4], "aabb", "after 1 round of 500: a cut made no error"),
        ([1, 1, 1, 1], "aaab", "after 0 rounds"),
        ([1, 1, 2, 2], "abab", "after 0 rounds of 500: no cut was better than guessing"),
        ([1, 1, 1, 2, 2, 2], "aababb", "after 1 round of 500: no cut was better"),
    ],
)
def test_adaboost_stops_early_and_says_so(x, y, stop):
    rule = bound("adaboost", x, y, 500)
    with np.errstate(all="raise"):
        score = rule.test(rule.getdata())
    assert score.accuracy == score.ceiling
    assert any(stop in note for note in score.notes)


@pytest.mark.parametrize("name", ALL)
@settings(max_examples=20)
@example(rows=[(0, "b"), (0, "c"), (1, "a"), (2, "b")], seed=0)  # twins once a row is held out
@example(rows=[(0, "a"), (0, "a"), (0, "b"), (1, "c")], seed=0)
@example(rows=[(0, "a"), (0, "b"), (1, "c"), (2, "a")], seed=0)
@given(rows=ROWS.filter(lambda rows: len({c for _, c in rows}) > 1), seed=st.integers(0, 9))
def test_order_names_and_grouping_change_nothing(name, rows, seed):
    x, y = np.array([value for value, _ in rows]), np.array([label for _, label in rows])
    if len({tuple(sorted(x[y == label])) for label in set(y)}) < len(set(y)):
        x, y = np.append(x, 13 + np.arange(len(set(y)))), np.append(y, sorted(set(y)))  # no twins
    data, queries = acs.Data.from_arrays(x, y), np.arange(-1, 16, 0.5)
    plain = acs.classifier(name, data)
    wanted = plain.classify(queries).tolist()

    names = {"a": "z", "b": "y", "c": "x"}
    renamed = acs.Data.from_arrays(x, [names[label] for label in y]).shuffle(seed)
    assert acs.classifier(name, renamed).classify(queries).tolist() == [names[c] for c in wanted]

    grouped = data.group_by_value()
    weighted = acs.Data.from_arrays(grouped.features, grouped.labels, weights=grouped.weights)
    for rule in acs.classifier(name, grouped), acs.classifier(name, weighted):
        assert rule.classify(queries).tolist() == wanted
        assert rule.test(grouped).accuracy == pytest.approx(plain.test(data).accuracy)


@pytest.mark.parametrize("name", ALL)
def test_a_fitted_estimator_survives_a_pickle(name):
    x, y = np.arange(12.0)[:, None], list("aaaabbbbaacc")
    fitted = acs.estimator(name).fit(x, y)
    assert (pickle.loads(pickle.dumps(fitted)).predict(x) == fitted.predict(x)).all()


@pytest.mark.parametrize("name", ALL)
def test_each_serves_in_a_plan(name):
    x = np.array([0] * 10 + [5, 6] * 10 + [np.nan], float)
    data = acs.Data.from_arrays(
        x, ["easy"] * 10 + ["hard", "hard", "vague", "vague"] * 5 + ["hard"]
    )
    for priors in None, {"easy": 0.5}:
        plan = acs.plan(data, batch=30, method="inverse", classifier=name, priors=priors)
        assert sum(plan.counts.values()) == 30
        assert plan.counts["easy"] == min(plan.counts.values())
