import itertools
import json
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from interplay.core.errors import InputError, LimitError, SolverError
from interplay.equilibria.matrix import simplex
from interplay.equilibria.matrix.interior import interior_strategies
from interplay.equilibria.matrix.warm_start import estimate_strategies
from interplay.games.normal_form import Game
from interplay.no_regret.minimax import solve_zero_sum
from tests.highs import highs_value
from tests.support import data_files, hard_cases

TEXTBOOK = np.array([[3.0, -1], [-2, 1]])
BIASED_RPS = np.array([[0.0, -1, 2], [1, 0, -3], [-2, 3, 0]])

tied_games = arrays(
    float, array_shapes(min_dims=2, max_dims=2, max_side=8), elements=st.integers(-2, 2)
)
seeds = st.integers(0, 2**32)


def assert_solves(A, solution, tolerance=1e-11):
    x, y = solution.strategies
    for strategy in (x, y):
        assert strategy.min() >= 0
        assert strategy.sum() == pytest.approx(1, abs=1e-13)
    assert (A @ y).max() - (x @ A).min() <= tolerance
    assert 0 <= solution.gap <= tolerance


@pytest.mark.parametrize("case", hard_cases("zero_sum"))
def test_hard_cases(case):
    solution = solve_zero_sum(Game([case["input"]["A"], case["input"]["B"]]))
    expected = case["expected"]
    np.testing.assert_allclose(solution.strategies, [expected["x"], expected["y"]], rtol=1e-13)
    np.testing.assert_allclose(solution.payoffs, [expected["value"], -expected["value"]], 1e-13)


@pytest.mark.parametrize(
    ("scale", "offset"),
    [(1, 0), (1e-9, 0), (1e9, 0), (1e-300, 0), (1e300, 0), (1, 1e9), (1, -1e15)],
)
def test_units_do_not_matter(scale, offset):
    solution = solve_zero_sum(TEXTBOOK * scale + offset)
    np.testing.assert_allclose(solution.strategies, [[3 / 7, 4 / 7], [2 / 7, 5 / 7]], rtol=1e-14)
    np.testing.assert_allclose(solution.payoffs[0], scale / 7 + offset, rtol=1e-14)
    assert solution.gap <= 1e-14 * scale


@given(tied_games, st.sampled_from([1e-9, 1, 1e9]), st.sampled_from([0, 1e9]))
def test_games_with_ties_agree_with_highs(A, scale, offset):
    offset *= scale >= 1
    solution = solve_zero_sum(A * scale + offset)
    x, y = solution.strategies
    np.testing.assert_allclose([(A @ y).max(), (x @ A).min()], highs_value(A), atol=1e-9)
    assert not ((x > 0) & (x < 1e-9)).any()
    assert not ((y > 0) & (y < 1e-9)).any()


@given(seeds)
def test_diagonal_games_have_relatively_accurate_weights(seed):
    diagonal = 10 ** np.random.default_rng(seed).uniform(-12, 12, 6)
    expected = 1 / diagonal / (1 / diagonal).sum()
    np.testing.assert_allclose(solve_zero_sum(np.diag(diagonal)).strategies, [expected] * 2, 1e-11)


@given(seeds, st.booleans())
def test_rows_and_columns_of_wildly_different_scales(seed, positive):
    rng = np.random.default_rng(seed)
    m, n = rng.integers(2, 12, 2)
    A = rng.random((m, n)) if positive else rng.normal(size=(m, n))
    A *= np.outer(10 ** rng.uniform(-9, 9, m), 10 ** rng.uniform(-9, 9, n))
    exact = np.vectorize(Fraction, otypes=[object])
    (x, y), A = map(exact, solve_zero_sum(A).strategies), exact(A)
    value, size = x @ A @ y, x @ abs(A) @ y
    assert (A @ y - value <= (abs(A) @ y + size) / 10**9).all()
    assert (value - x @ A <= (x @ abs(A) + size) / 10**9).all()


@given(tied_games, seeds, st.integers(-17, -8))
def test_near_ties(A, seed, exponent):
    A = A + np.random.default_rng(seed).normal(size=A.shape) * 10.0**exponent
    assert_solves(A, solve_zero_sum(A), 1e-9)


@pytest.mark.parametrize(
    "shape", [(1, 1), (1, 9), (9, 1), (100, 100), (3, 40_000), (40_000, 3), (400, 300), (1, 70_000)]
)
def test_shapes(shape):
    A = np.random.default_rng(0).normal(size=shape)
    assert_solves(A, solve_zero_sum(A))
    assert_solves(0 * A, solve_zero_sum(0 * A))


@pytest.mark.parametrize("kind", ["duplicates", "low rank", "identity", "signs", "smooth"])
def test_large_degenerate_games(kind):
    rng = np.random.default_rng(3)
    u, v, noise = rng.normal(size=(260, 2)), rng.normal(size=(2, 260)), rng.normal(size=(260, 260))
    A = {
        "duplicates": noise[rng.integers(260, size=300)][:, rng.integers(260, size=300)],
        "low rank": u @ v,
        "identity": np.eye(260),
        "signs": np.sign(noise.round()),
        "smooth": np.tanh(u @ v / 2),
    }[kind]
    assert_solves(A, solve_zero_sum(A), 1e-9)


def test_blotto_agrees_with_highs():
    strong, weak = (
        np.array([s for s in itertools.product(range(coins + 1), repeat=4) if sum(s) == coins])
        for coins in (10, 8)
    )
    A = np.sign(strong[:, None] - weak).sum(axis=2).astype(float)
    solution = solve_zero_sum(A)
    assert_solves(A, solution)
    assert solution.payoffs[0] == pytest.approx(highs_value(A), abs=1e-9)


@pytest.mark.parametrize("path", data_files("metagames/*.npz"))
def test_metagames(path):
    A = np.load(path)["payoffs"].astype(float)
    assert_solves(A, solve_zero_sum(A), 1e-11 * np.abs(A).max())


def test_interior_point_method_converges():
    both = list(itertools.islice(interior_strategies(TEXTBOOK), 8))[-1]
    np.testing.assert_allclose(both, [3 / 7, 4 / 7, 2 / 7, 5 / 7], atol=1e-11)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_symmetric_win_rates_give_one_strategy(dtype):
    solution = solve_zero_sum(Game.symmetric((0.5 + BIASED_RPS / 7).astype(dtype), "RPS"))
    np.testing.assert_allclose(solution.strategies, [[1 / 2, 1 / 3, 1 / 6]], rtol=1e-6)
    np.testing.assert_allclose(solution.payoffs, [0.5], rtol=1e-6)
    assert solution.actions == (("R", "P", "S"),)


def test_constant_sum_payoffs_and_display():
    solution = solve_zero_sum(Game([TEXTBOOK, 10 - TEXTBOOK], [["up", "down"], ["left", "right"]]))
    np.testing.assert_allclose(solution.payoffs, [1 / 7, 10 - 1 / 7])
    assert "player 2 right 0.714286" in " ".join(repr(solution).split())
    assert json.loads(json.dumps(solution.to_dict()))["actions"][0] == ["up", "down"]


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-9, 0), (1, 1e9)])
def test_refuses_a_general_sum_game(scale, offset):
    dilemma = Game.symmetric(np.array([[3, 0], [5, 1]]) * scale + offset, "CD")
    with pytest.raises(InputError, match=r"not zero-sum.*\(D, D\).*\(C, C\)"):
        solve_zero_sum(dilemma)


def test_one_huge_payoff_does_not_hide_a_general_sum():
    with pytest.raises(InputError, match="not zero-sum"):
        solve_zero_sum(Game([np.diag([1e9, 1, 2]), np.diag([-1e9, 1, 2])]))


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (Game(np.zeros((3, 2, 2, 2))), "two players"),
        ([1, 2], "matrix"),
        ([[1, np.nan]], "finite"),
        ([[]], "needs an action"),
        ("pennies", "real numbers"),
    ],
)
def test_refuses_other_input(game, message):
    with pytest.raises(InputError, match=message):
        solve_zero_sum(game)


def test_limit(monkeypatch):
    monkeypatch.setattr(simplex, "MAX_TABLEAU", 3)
    with pytest.raises(LimitError):
        solve_zero_sum(TEXTBOOK)


def test_raises_rather_than_return_an_uncertified_answer(monkeypatch):
    monkeypatch.setattr(simplex.Tableau, "strategies", lambda *_: (np.full(4, 0.5), 0.5))
    monkeypatch.setattr(simplex, "INTERIOR_ACTIONS", 0)
    assert solve_zero_sum(TEXTBOOK).gap < 1e-15  # exact arithmetic is the last resort
    monkeypatch.setattr(simplex, "EXACT_SUPPORTS", 0)
    with pytest.raises(SolverError, match="gap of 1"):
        solve_zero_sum(TEXTBOOK)


def test_reports_progress():
    pivots = []
    solve_zero_sum(np.eye(20), progress=lambda done, total: pivots.append(done))
    assert max(pivots) >= 19


@pytest.mark.parametrize("method", ["exact", "self-play"])
def test_a_data_frame_names_the_actions(method):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame([[3, -1], [-2, 1]], ["up", "down"], ["left", "right"])
    assert solve_zero_sum(frame, method=method).actions == (("up", "down"), ("left", "right"))
    frame.columns = ["same", "same"]
    assert solve_zero_sum(frame, method=method).actions == (("0", "1"),) * 2


def test_the_support_is_guessed_though_a_few_directions_dwarf_the_rest():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(260, 260))
    A = rng.normal(size=(260, 10)) @ rng.normal(size=(10, 260)) + noise / 100
    for game in (A + 7, noise):
        assert_solves(game, solution := solve_zero_sum(game))
        for guess, exact in zip(estimate_strategies(game), solution.strategies, strict=True):
            assert np.mean((guess > 0) == (exact > 0)) > 0.85
