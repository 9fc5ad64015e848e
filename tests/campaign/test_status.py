import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

import acs_core as acs
from acs_core.extension.registry import registry
from tests.campaign.bench import experiments, read, write


@pytest.fixture
def fits(campaign, own_registry):
    """The rows of each fit of the campaign's classifier."""
    sizes = []

    class Counting(GaussianNB):
        def fit(self, X, y):
            sizes.append(len(X))
            return super().fit(X, y)

    acs.register(acs.ClassifierSpec("counting", "Counts its fits", Counting))
    campaign.set(classifier="counting")
    return sizes


def test_the_forecast_is_that_of_the_same_rows(campaign):
    campaign.set(target=0.8, seed=4, batch=12)
    campaign.tell(write("week.csv", experiments(8, 1)))
    expected = acs.forecast(campaign.data, target=0.8, classifier="lda", seed=4, batch=12)
    fresh, cached = campaign.status(), campaign.status()
    assert fresh.forecast.to_dict() == cached.forecast.to_dict() == expected.to_dict()
    assert fresh.to_dict() == cached.to_dict()


def test_ten_right_of_ten_is_too_little_evidence():
    data = acs.Data.from_arrays([0.1, 9.3, 0.4, 9.1, 0.2, 9.8, 0.7, 9.5, 0.5, 9.2], [*"ab"] * 5)
    status = acs.Campaign.new("lab.acs", data, classifier="lda", target=0.9).status()
    assert status.verdict == "too little evidence"
    assert status.forecast.today.low == pytest.approx(0.72, abs=0.01)


def test_a_repeated_status_fits_nothing(campaign, fits):
    campaign.status()
    assert fits
    fits.clear()
    campaign.set(target=0.7)
    acs.Campaign("lab.acs").status()
    campaign.report("page.html")
    assert fits == []


@pytest.mark.parametrize(
    "change",
    [
        lambda c: c.correct("row-1", values={"400": 99}),
        lambda c: c.withdraw("row-1"),
        lambda c: c.set(classifier="neighbors"),
        lambda c: c.set(ignore="410"),
        lambda c: c.set(priors={"acetone": 0.9}),
        lambda c: c.set(classes=["air"]),
        lambda c: c.set(folds=3),
        lambda c: c.set(seed=1),
    ],
    ids=["correct", "withdraw", "classifier", "ignore", "priors", "classes", "folds", "seed"],
)
def test_the_cache_is_never_stale(campaign, change):
    before = campaign.status().forecast.to_dict()
    change(campaign)
    options = {name: campaign.settings[name] for name in ("classifier", "priors", "seed")}
    after = campaign.status().forecast.to_dict()
    assert after == acs.forecast(campaign.data, **options).to_dict() != before


def test_earlier_rounds_are_never_refitted(campaign, fits):
    campaign.set(method="redistricting", batch=6)
    for week in range(1, 7):
        campaign.ask()
        fits.clear()
        campaign.tell(write("week.csv", experiments(2, week)))
        previous, *folds = fits
        assert (previous, len(folds)) == (24 + 6 * week, 10)
        assert np.mean(folds) == pytest.approx(0.9 * (30 + 6 * week))
    fits.clear()
    campaign.ask()
    assert 59 not in fits  # only the rounds are held out, each in turn


def test_a_missing_plugin_stops_neither_status_nor_export_nor_a_delivery(campaign, fits):
    registry.cache_clear()
    with pytest.warns(acs.AcsWarning, match="not tried.*no classifier 'counting'"):
        campaign.tell(write("week.csv", experiments(1, 1)))
    status = campaign.report("page.html")
    assert (status.rows, status.verdict) == (33, None)
    assert "no classifier 'counting'" in status.to_dict()["reason"]
    campaign.export("rows.csv")
    assert len(read("rows.csv")[1]) == 33
    with pytest.raises(acs.AcsError, match="no classifier 'counting'"):
        campaign.ask(6)
    campaign.set(classifier="lda")
    assert campaign.status().verdict


def test_near_duplicates_are_warned_of():
    rng = np.random.default_rng(0)
    values = np.repeat(rng.normal(size=(20, 5)), 5, axis=0) + rng.normal(0, 0.01, (100, 5))
    data = acs.Data.from_arrays(values, np.arange(100) // 5 % 2).shuffle()
    with pytest.warns(acs.AcsWarning, match="near-duplicates"):
        campaign = acs.Campaign.new("lab.acs", data, classifier="neighbors")
    assert "near-duplicates" in campaign.status().warnings[0]


def test_a_script_gets_a_fitted_estimator(campaign):
    assert campaign.estimator().predict([[8, 9, 9], [10, 15, 10]]).tolist() == [
        "acetone",
        "toluene",
    ]
