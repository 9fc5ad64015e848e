"""Install the package first: methods are found by name, as its users will find them."""

import pytest
from sklearn.neighbors import KNeighborsClassifier

import acs_core as acs


@pytest.mark.parametrize("name", ["histogram", "confusion", "patience"])
def test_conformance(name):
    acs.check(name).assert_passed()


def test_histogram_gives_each_bin_its_majority():
    # Three bins: 0 to 2 has a, a, b; 2 to 4 is empty; 4 to 6 has b, b.
    data = acs.Data.from_arrays([0, 1, 1.5, 5, 6], list("aabbb"))
    said = acs.classifier("histogram", data, parameter=3).classify([-9, 1.5, 3, 5, 99])
    assert said.tolist() == list("aabbb")


def test_histogram_finds_the_number_of_stripes():
    values = [stripe + step / 20 for stripe in (0, 1, 2) for step in range(4, 17)]
    data = acs.Data.from_arrays(values, ["odd" if 1 < x < 2 else "even" for x in values])
    assert acs.classifier("histogram", data).findparameter().value == 3


def test_confusion_collects_both_sides_of_a_mistake():
    # The "a" at 11.5 lies among the b's. The c's are far from both.
    values = [0, 1, 2, 3, 11.5, 10, 11, 12, 13, 14, 50, 51, 52, 53, 54]
    data = acs.Data.from_arrays(values, list("aaaaabbbbbccccc"), folds=range(15))
    plan = acs.plan(data, 10, method="confusion", classifier=KNeighborsClassifier(3))
    assert plan.counts == {"a": 5, "b": 5, "c": 0}


def separated(rounds):
    """Two classes that are never mistaken, with six rows of each a round."""
    rows = [(c, r, n) for c in (0, 1) for r in range(rounds) for n in range(6)]
    values = [100 * c + n + r / 10 for c, r, n in rows]
    return acs.Data.from_arrays(values, [c for c, _, _ in rows], [r for _, r, _ in rows])


def test_confusion_says_when_it_has_nothing_to_go_by():
    plan = acs.plan(separated(1), 10, method="confusion", classifier="lda")
    assert [each.method for each in plan.fallbacks] == ["balanced"]


@pytest.mark.parametrize(
    ("rounds", "target", "verdict"),
    [(3, None, "too little evidence"), (4, None, "plateau"), (3, 0.7, "target reached")],
)
def test_patience(rounds, target, verdict):
    outlook = acs.forecast(separated(rounds), target, classifier="lda", rule="patience")
    assert outlook.verdict == verdict


def test_patience_goes_on_while_accuracy_rises():
    # Class 2 first comes in the last round, so that round is the best.
    held = separated(4)
    data = acs.Data.from_arrays(
        [*held.features[:, 0], 200, 201, 202, 203],
        [*held.labels, 2, 2, 2, 2],
        [*held.rounds, 3, 3, 3, 3],
    )
    assert acs.forecast(data, classifier="lda", rule="patience").verdict == "keep going"
