"""The samplers of Lomasky et al. (2007), against worked examples and a literal Algorithm 1."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.naive_bayes import GaussianNB

import acs_core as acs
from tests.made_up import clouds


class Scripted(ClassifierMixin, BaseEstimator):
    """Predicts the first feature until it has learned from a row of round 2, then the second."""

    def fit(self, X, y):
        self.classes_, self.column_ = np.unique(y), int(X[:, 2].max() == 2)
        return self

    def predict(self, X):
        return X[:, self.column_].astype(int)


def plan_of(method, batch, *blocks):
    """Each block is (rows, true class, predicted after round 1, predicted after round 2, round)."""
    rows = np.repeat([block[1:] for block in blocks], [block[0] for block in blocks], axis=0)
    data = acs.Data.from_arrays(rows[:, 1:], rows[:, 0], rounds=rows[:, 3])
    return acs.plan(data, batch, method=method, classifier=Scripted())


def test_inverse_recalls_of_one_a_half_and_a_quarter_give_2_4_8():
    plan = plan_of(
        "inverse",
        14,
        (8, 0, 0, 0, 1),
        (4, 1, 1, 1, 1),
        (4, 1, 0, 0, 1),
        (2, 2, 2, 2, 1),
        (6, 2, 0, 0, 1),
    )
    assert plan.counts == {0: 2, 1: 4, 2: 8}


def test_inverse_floors_a_recall_of_zero_at_half_a_row():
    plan = plan_of("inverse", 18, (4, 0, 0, 0, 1), (4, 1, 0, 0, 1))
    assert plan.counts == {0: 2, 1: 16}


def test_improvement_clips_before_it_normalises():
    rises = [(5, 0, 0, 0, 1), (1, 0, 1, 0, 1), (4, 0, 1, 1, 1)]
    falls = [(7, 1, 1, 1, 1), (3, 1, 1, 0, 1)]
    stays = [(10, 2, 2, 2, 1), (5, 2, 2, 2, 2)]
    assert plan_of("improvement", 10, *rises, *falls, *stays).counts == {0: 10, 1: 0, 2: 0}


def test_redistricting_counts_flips_right_or_wrong_over_the_old_rows():
    to_right = [(2, 0, 1, 0, 1), (8, 0, 0, 0, 1), (30, 0, 1, 0, 2)]
    between_wrongs = [(2, 1, 0, 2, 1), (38, 1, 1, 1, 1)]
    plan = plan_of("redistricting", 10, *to_right, *between_wrongs, (20, 2, 2, 2, 1))
    assert plan.counts == {0: 8, 1: 2, 2: 0}


def test_proportion_keeps_the_first_rounds_mix():
    plan = plan_of("proportion", 8, (6, 0, 0, 0, 1), (2, 1, 1, 1, 1), (30, 1, 1, 1, 2))
    assert plan.counts == {0: 6, 1: 2}


def test_redistricting_with_one_round_says_that_it_used_proportion():
    plan = plan_of("redistricting", 8, (6, 0, 0, 0, 1), (2, 1, 1, 1, 1))
    assert plan.counts == {0: 6, 1: 2}
    assert "fell back on proportion" in str(plan)


def test_no_flips_at_all_means_uniform_and_the_plan_says_so():
    plan = plan_of("redistricting", 8, (6, 0, 0, 0, 1), (2, 1, 1, 1, 1), (4, 1, 1, 1, 2))
    assert plan.counts == {0: 4, 1: 4}
    assert "fell back on uniform" in str(plan)


@pytest.mark.parametrize(
    ("priors", "counts"),
    [(None, {"a": 0, "b": 2, "c": 8}), ({"a": 0.5, "b": 0.25}, {"a": 5, "b": 0, "c": 5})],
)
def test_balanced_brings_the_totals_nearest_to_equal_or_to_the_priors(priors, counts):
    data = clouds([0, 3, 6], [15, 11, 5])
    assert acs.plan(data, 10, method="balanced", classifier="lda", priors=priors).counts == counts


def algorithm_1(X, y, rounds, folds):
    """Each round's flips of each class over its old rows, from the second round on."""
    previous = {}
    for now in sorted(set(rounds)):
        held = [i for i in range(len(y)) if rounds[i] <= now]
        current = {}
        for fold in set(folds):
            train = [i for i in held if folds[i] != fold]
            model = GaussianNB().fit(X[train], y[train])
            current |= {i: model.predict(X[[i]])[0] for i in held if folds[i] == fold}
        if previous:
            old = {label: [i for i in previous if y[i] == label] for label in sorted(set(y))}
            yield now, [np.mean([previous[i] != current[i] for i in rows]) for rows in old.values()]
        previous = current


def test_redistricting_equals_a_literal_algorithm_1_over_several_rounds():
    data = clouds([0, 0.7, 1.5], [40, 24, 32], rounds=4)
    X, y, rounds, folds = data.features, data.labels, data.rounds, np.arange(96) % 5
    compared = 0
    for now, rates in algorithm_1(X, y, rounds, folds):
        held = acs.Data.from_arrays(X, y, rounds, folds=folds).take(rounds <= now)
        plan = acs.plan(held, 10, method="redistricting", classifier=GaussianNB())
        assert list(plan.shares.values()) == pytest.approx(np.array(rates) / sum(rates))
        compared += 1
    assert compared == 3
