import numpy as np
import pytest
from sklearn import datasets
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import AdaBoostClassifier
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from interplay.boosting import BoostClassifier, examples
from interplay.core.errors import InputError, LimitError, SolverError

MODES = ["adaboost", "max-margin"]
TREE = DecisionTreeClassifier(max_depth=2)


def noisy(classes, rows=90):
    rng = np.random.default_rng(classes)
    X = rng.normal(size=(rows, 5))
    return X, (X[:, :classes] + 0.5 * rng.normal(size=(rows, classes))).argmax(axis=1)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("algorithm", MODES)
def test_scikit_learns_own_checks(algorithm):
    results = check_estimator(BoostClassifier(algorithm=algorithm), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 50


@pytest.mark.parametrize("name", ["breast_cancer", "wine", "digits"])
def test_accuracy_is_within_a_point_of_scikit_learn(name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    ours, theirs = (
        cross_val_score(model, X, y, cv=3).mean()
        for model in (BoostClassifier(), AdaBoostClassifier(random_state=0))
    )
    assert ours >= theirs - 0.01


@pytest.mark.parametrize("classes", [2, 3])
def test_other_learners_play_samme(classes):
    X, y = noisy(classes, 300)
    settings = {"n_estimators": 8, "learning_rate": 0.7, "random_state": 0}
    ours, theirs = (M(TREE, **settings).fit(X, y) for M in (BoostClassifier, AdaBoostClassifier))
    np.testing.assert_allclose(ours.estimator_errors_, theirs.estimator_errors_)
    np.testing.assert_allclose(2 * ours.estimator_weights_, theirs.estimator_weights_)
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_)
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize("algorithm", MODES)
@pytest.mark.parametrize("learner", [None, TREE, KNeighborsClassifier(3)])
def test_the_order_of_rows_changes_no_digit(algorithm, learner):
    X, y = noisy(3, 30)
    weights = np.linspace(0.1, 2, len(y))
    model = BoostClassifier(learner, n_estimators=5, algorithm=algorithm)
    forwards = model.fit(X, y, weights).decision_function(X + 0.1)
    backwards = model.fit(X[::-1], y[::-1], weights[::-1]).decision_function(X + 0.1)
    np.testing.assert_array_equal(forwards, backwards)
    assert model.score(X, y) > 0.7


@pytest.mark.parametrize("algorithm", MODES)
@pytest.mark.parametrize("learner", [None, TREE, KNeighborsClassifier(3)])
def test_weights_are_copies_even_when_a_class_gets_none(algorithm, learner):
    X, y = noisy(4, 40)
    copies = np.arange(len(y)) % 4 * (y != 1)
    model = BoostClassifier(learner, n_estimators=5, algorithm=algorithm)
    repeated = model.fit(X.repeat(copies, axis=0), y.repeat(copies)).predict_proba(X)
    np.testing.assert_array_equal(model.fit(X, y, copies).predict_proba(X), repeated)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(("learner", "rate"), [(None, 1), (None, 0.3), (None, 50), (TREE, 1)])
def test_stages_stay_under_the_bound_and_end_at_the_prediction(classes, learner, rate):
    X, y = noisy(classes)
    y, weights = np.array(["ant", "bee", "cat"])[y], np.linspace(1, 5, len(y))
    model = BoostClassifier(learner, n_estimators=25, learning_rate=rate).fit(X, y, weights)
    errors = 1 - np.array(list(model.staged_score(X, y, weights)))
    assert (errors <= model.error_bounds_ + 1e-12).all()
    for method in ("predict", "predict_proba", "decision_function"):
        *_, last = getattr(model, f"staged_{method}")(X)
        np.testing.assert_array_equal(last, getattr(model, method)(X))
    margins = model.margins(X, y)
    assert margins.min() == model.margin_ >= -1
    np.testing.assert_array_equal(margins > 0, model.predict(X) == y)


@pytest.mark.parametrize("counts", [(3, 1), (5, 2, 3)])
def test_constant_features_give_the_shares_of_the_classes(counts):
    y = np.repeat(np.arange(len(counts)), counts)
    model = BoostClassifier(n_estimators=200).fit(np.full((len(y), 2), 7), y)
    np.testing.assert_allclose(model.predict_proba([[0, 9]])[0], np.divide(counts, len(y)))
    assert not model.feature_importances_.any()


@pytest.mark.parametrize("algorithm", MODES)
def test_a_perfect_stump_votes_alone(algorithm):
    model = BoostClassifier(algorithm=algorithm).fit([[0, 1], [0, 2], [0, 4]], ["a", "a", "b"])
    assert model.estimators_ == [(1, 3.0, (-1, 1))]
    assert (model.margin_, model.error_bounds_.tolist()) == (1, [0])
    np.testing.assert_allclose(model.predict_proba([[0, 9]]), [[0.2, 0.8]])


def test_no_stump_has_an_edge_on_exclusive_or():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    with pytest.warns(ConvergenceWarning, match="No stump beats a guess"):
        model = BoostClassifier().fit(X, y)
    assert (model.predict_proba(X) == 0.5).all()
    assert BoostClassifier(TREE).fit(X, y).score(X, y) == 1


def test_a_margin_that_is_not_the_largest_is_refused():
    X, y = noisy(2)
    model = BoostClassifier(n_estimators=200, algorithm="max-margin", max_iter=1)
    with pytest.raises(SolverError, match="Raise max_iter"):
        model.fit(X, y)
    with pytest.raises(NotFittedError):
        model.predict(X)
    model.set_params(max_iter=None).fit(X, y)
    assert model.margin_ == pytest.approx(model.margin_bound_, abs=1e-9)
    X, y = np.r_[X, X[:1]], np.r_[y, 1 - y[:1]]
    with pytest.warns(ConvergenceWarning, match="AdaBoost's is kept"):
        assert model.fit(X, y).score(X, y) > 0.9


def test_missing_values_reach_a_learner_that_takes_them():
    X, y = [[np.nan], [np.nan], [1], [2]], [0, 0, 1, 1]
    assert BoostClassifier(TREE).fit(X, y).score(X, y) == 1
    with pytest.raises(ValueError, match="NaN"):
        BoostClassifier().fit(X, y)


def test_progress_is_heard_and_an_interrupt_leaves_no_model():
    def interrupt(done, total):
        raise KeyboardInterrupt

    heard, model = [], BoostClassifier(n_estimators=2)
    model.fit(*noisy(2), progress=lambda *state: heard.append(state))
    assert heard == [(0, 2), (1, 2), (2, 2)]
    with pytest.raises(KeyboardInterrupt):
        model.fit(*noisy(3), progress=interrupt)
    with pytest.raises(NotFittedError):
        model.predict(noisy(3)[0])


@pytest.mark.parametrize(
    ("settings", "weights", "message"),
    [
        ({"n_estimators": 0}, None, "n_estimators must be"),
        ({"learning_rate": np.nan}, None, "learning_rate must be"),
        ({"algorithm": "SAMME"}, None, "'adaboost' and 'max-margin'"),
        ({"estimator": 100}, None, "as n_estimators="),
        ({"estimator": DecisionTreeClassifier}, None, "must be a scikit-learn classifier"),
        ({"estimator": LinearRegression()}, None, "not one of the classes"),
        ({"estimator": DummyClassifier()}, None, "no better than a guess"),
        ({}, [1, -1, 1, 1], "must not be negative"),
        ({}, [1e308] * 4, "too large to add up"),
        ({}, [1, 0, 1, 0], "Only one class"),
    ],
)
def test_bad_input_is_named(settings, weights, message):
    with pytest.raises(InputError, match=message):
        BoostClassifier(**settings).fit([[0], [1], [2], [3]], [0, 1, 0, 1], weights)


def test_unknown_labels_and_too_many_classes_are_refused(monkeypatch):
    with pytest.raises(InputError, match="never saw: '2'"):
        BoostClassifier().fit(*noisy(2)).margins(*noisy(3))
    monkeypatch.setattr(examples, "MAX_SCORES", 200)
    with pytest.raises(LimitError, match="270 examples × classes"):
        BoostClassifier().fit(*noisy(3))


@pytest.mark.parametrize("stray", [None, np.nan, 3])
def test_a_stray_among_text_labels_is_named(stray):
    with pytest.raises(InputError, match=f"row 1 is {stray}"):
        BoostClassifier().fit([[0], [1], [2]], np.array(["a", stray, "b"], object))
