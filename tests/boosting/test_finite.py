import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from interplay.boosting import adaboost, max_margin
from interplay.core.errors import InputError

EACH_MISSES_ONE = np.ones((3, 3)) - 2 * np.eye(3)


@st.composite
def games(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    return np.where(rng.random(rng.integers(1, 14, 2)) < rng.uniform(0.4, 0.9), 1.0, -1.0)


def test_three_hypotheses_that_each_miss_one_example():
    solved = max_margin(EACH_MISSES_ONE)
    assert (solved.margin, solved.edge) == pytest.approx((1 / 3, 1 / 6))
    np.testing.assert_allclose([solved.vote, solved.hardest, solved.margins], 1 / 3)
    run = adaboost(EACH_MISSES_ONE, rounds=3)
    np.testing.assert_allclose(run.errors, [1 / 3, 1 / 4, 1 / 6])
    np.testing.assert_allclose(run.steps, [0.346574, 0.549306, 0.804719], atol=1e-6)
    assert run.training_errors[-1] == 0
    assert run.bounds[-1] == pytest.approx(0.608581, abs=1e-6)
    assert "edge 0.166667" in repr(solved)
    assert "0.608581" in repr(run)
    assert json.loads(json.dumps(solved.to_dict()))["learnable"] is True


@given(games())
def test_the_solution_matches_a_linear_programme_in_any_order(M):
    m, n = M.shape
    bounds = [(0, None)] * n + [(None, None)]
    value = -linprog(
        [0] * n + [-1], np.c_[-M, np.ones(m)], np.zeros(m), [[1] * n + [0]], [1], bounds
    ).fun
    labels = np.resize([1, -1, -1], m)
    solved = max_margin(M * labels[:, None], labels)
    found = solved.margin, (M @ solved.vote).min(), (solved.hardest @ M).max()
    np.testing.assert_allclose(found, value, atol=1e-9)
    assert solved.hardest.sum() == pytest.approx(1)
    assert solved.learnable == (value > 1e-9)
    backwards = max_margin(M[::-1])
    np.testing.assert_array_equal(backwards.vote, solved.vote)
    np.testing.assert_array_equal(backwards.hardest[::-1], solved.hardest)


@given(games())
def test_the_training_error_stays_under_both_bounds(M):
    run, edge = adaboost(M, rounds=30), max(max_margin(M).edge, 0)
    np.testing.assert_allclose(run.bounds, np.cumprod(2 * np.sqrt(run.errors * (1 - run.errors))))
    assert (run.training_errors <= run.bounds + 1e-12).all()
    assert (run.bounds <= np.exp(-2 * edge**2 * np.arange(1, len(run.bounds) + 1)) + 1e-12).all()
    np.testing.assert_allclose(run.margins, M @ run.vote, atol=1e-12)


def test_boosting_stops_at_a_perfect_hypothesis_and_at_chance():
    perfect = adaboost([[1, 1], [-1, 1]])
    assert (perfect.chosen.tolist(), perfect.margins.tolist()) == ([1], [1, 1])
    useless = adaboost([[1, -1], [-1, 1]])
    assert (useless.chosen.size, useless.vote.tolist()) == (0, [0, 0])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[0, 1]],), "For 0 and 1"),
        (([[1, np.nan]],), "one is nan"),
        (([1, -1],), "a row for each example"),
        (([[1], [1]], [1]), "each of the 2 rows"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        max_margin(*arguments)


def test_only_the_classifier_needs_scikit_learn():
    code = (
        "import sys; sys.modules['sklearn'] = None; import interplay as ip\n"
        "print(ip.boosting.max_margin([[1]]).edge); ip.boosting.BoostClassifier"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "0.5\n"
    assert "interplay[boost]" in done.stderr.splitlines()[-1]
