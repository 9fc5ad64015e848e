"""The classical classifiers against scikit-learn's own."""

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import acs_core as acs


def agreement(ours, peer, classes, rows=300):
    features, labels = make_classification(
        rows + 500, 8, n_informative=5, n_classes=classes, flip_y=0, shuffle=False, random_state=0
    )
    order = np.random.default_rng(0).permutation(len(labels))
    even = np.concatenate([order[labels[order] == c][: rows // classes] for c in range(classes)])
    first, second = (
        model.fit(features[even], labels[even]).predict(np.delete(features, even, axis=0))
        for model in (ours, make_pipeline(StandardScaler(), peer))
    )
    return (first == second).mean()


@pytest.mark.parametrize(("classes", "least"), [(2, 1), (4, 0.9)])
@pytest.mark.parametrize(("name", "peer"), [("svm", SVC(kernel="linear")), ("rbf-svm", SVC(C=10))])
def test_svms_differ_from_libsvm_only_in_how_pairs_vote(name, peer, classes, least):
    assert agreement(acs.estimator(name), peer, classes) >= least


def test_the_linear_svms_quick_solver_finds_nearly_the_same_plane():
    assert agreement(acs.estimator("svm"), SVC(kernel="linear"), 2, rows=4200) > 0.96


def test_lda_on_many_rows_is_the_textbooks():
    assert agreement(acs.estimator("lda"), LinearDiscriminantAnalysis(), 3, rows=3000) > 0.98


def test_lda_by_hand():
    # Means 0 and 4, pooled variance 2: the log-odds are 2x − 4, plus log 3 for the priors.
    model = acs.estimator("lda", class_priors={"a": 0.25, "b": 0.75})
    a, b = model.fit([[-1], [1], [3], [5]], list("aabb")).predict_proba([[3]])[0]
    assert np.log(b / a) == pytest.approx(2 + np.log(3), abs=1e-4)


def test_forest_on_equal_classes_is_scikit_learns():
    ours = acs.estimator("forest", 21, random_state=0)
    assert agreement(ours, RandomForestClassifier(21, random_state=0), 2) == 1
