import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from interplay.boosting import BoostClassifier, stumps
from interplay.boosting.examples import Examples
from interplay.no_regret.minimax import solve_zero_sum


@st.composite
def tied_examples(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows, classes = rng.integers(4, 16), rng.integers(2, 5)
    X = rng.choice(rng.integers(-3, 4, 5), (rows, rng.integers(1, 5))).astype(float)
    return Examples(X, rng.permutation(rows) % classes, np.ones(rows), np.arange(classes))


def every_column(examples):
    ballots = list(itertools.product([-1, 1], repeat=len(examples.classes)))
    sides = [np.where(x >= cut, 1, -1) for x in examples.X.T for cut in np.unique(x)]
    return np.array([examples.column(np.outer(s, b)) for s in sides for b in ballots], float).T


@given(tied_examples(), st.sampled_from([np.asarray, sparse.csr_array]))
def test_the_scan_finds_the_best_of_all_stumps(examples, form):
    M = every_column(examples)
    weights = np.random.default_rng(0).dirichlet(np.ones(len(M)))
    stump, column = stumps.StumpSearch(examples._replace(X=form(examples.X))).best(weights)
    assert weights @ column == pytest.approx((weights @ M).max())
    ballots = stumps.stump_scores([stump], np.ones(1), form(examples.X))
    np.testing.assert_array_equal(examples.column(ballots), column)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@settings(max_examples=30)
@given(tied_examples())
def test_the_widest_vote_attains_the_value_of_the_whole_game(examples):
    value = solve_zero_sum(every_column(examples).T).payoffs[0]
    model = BoostClassifier(n_estimators=3, algorithm="max-margin").fit(examples.X, examples.y)
    if value > 1e-9:
        assert (model.margin_, model.margin_bound_) == pytest.approx((value, value), abs=1e-8)
    else:
        assert model.margin_ <= 0


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@given(tied_examples())
def test_ties_fall_alike_in_any_units_and_storage(examples):
    X, y = examples.X, examples.y
    expected = BoostClassifier(n_estimators=8).fit(X, y).decision_function(X + 0.3)
    for change in (sparse.csr_array, lambda X: 1e-9 * (X + 10), lambda X: 1e200 * (X - 10)):
        model = BoostClassifier(n_estimators=8).fit(change(X), y)
        np.testing.assert_allclose(model.decision_function(change(X + 0.3)), expected, atol=1e-9)


@pytest.mark.parametrize("pair", [(1.0, np.nextafter(1, 2)), (0.0, 5e-324), (-1e308, 1e308)])
def test_any_two_floats_can_be_told_apart(pair):
    X = np.array(pair)[:, None]
    assert BoostClassifier().fit(X, [0, 1]).predict(X).tolist() == [0, 1]


def test_slices_and_blocks_change_nothing(monkeypatch):
    X = np.random.default_rng(0).normal(size=(100, 6))
    y = X.sum(axis=1) > 0
    whole = BoostClassifier().fit(X, y).decision_function(X)
    monkeypatch.setattr(stumps, "SLICE_WORK", 70)
    monkeypatch.setattr(stumps, "BLOCK_CELLS", 1)
    np.testing.assert_array_equal(BoostClassifier().fit(X, y).decision_function(X), whole)
