import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator

import interplay as ip

G = np.array([[3.0, -1], [-2, 1]])
A = np.random.default_rng(0).normal(size=(30, 45))
FORMS = [ip.Game.zero_sum, np.ndarray.tolist, sparse.coo_matrix, sparse.csc_array, aslinearoperator]


def assert_certified(matrix, found, tol):
    x, y = found.strategies
    assert min(x.min(), y.min()) >= 0
    assert np.allclose([x.sum(), y.sum()], 1, rtol=0, atol=1e-14)
    floor, ceiling, width = (x @ matrix).min(), (matrix @ y).max(), np.ptp(matrix)
    assert ceiling - floor <= tol * width + 1e-14
    assert found.gap == pytest.approx(ceiling - floor, abs=1e-14 * (width or 1))
    assert abs(found.payoffs[0] - ip.solve_zero_sum(matrix).payoffs[0]) <= found.gap + 1e-13


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("method", "tol"), [("self-play", 1e-7), ("exponential-weights", 0.03)])
def test_every_form_of_a_game_is_solved(form, method, tol):
    matrix = A * (A > -0.3)
    assert_certified(matrix, ip.solve_zero_sum(form(matrix), method=method, tol=tol), tol)


@given(arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=6), elements=st.integers(-3, 3)))
def test_degenerate_games_reach_the_finest_tolerance(matrix):
    found = ip.solve_zero_sum(matrix, method="self-play", tol=1e-12, max_rounds=20_000)
    assert_certified(matrix, found, 1e-12)


@pytest.mark.parametrize(("unit", "offset"), [(1e-200, 0), (1e200, 0), (1, 1e13), (1, -1e13)])
def test_the_tolerance_is_a_share_of_the_range(unit, offset):
    whole = np.round(4 * A)
    found = ip.solve_zero_sum(unit * whole + offset, method="self-play", tol=1e-6)
    x, y = found.strategies
    assert found.gap / unit == pytest.approx((whole @ y).max() - (x @ whole).min(), rel=1e-6)
    assert found.gap / unit <= 1e-6 * np.ptp(whole)


def test_win_rates_keep_their_names_and_one_population():
    rates = [[0.5, 0.2, 0.6], [0.8, 0.5, 0.3], [0.4, 0.7, 0.5]]
    found = ip.solve_zero_sum(ip.Game.symmetric(rates, "abc"), method="self-play", tol=1e-8)
    assert np.allclose(found.strategies, [[2 / 6, 1 / 6, 3 / 6]])
    assert (found.actions, found.payoffs.tolist()) == ((("a", "b", "c"),), [0.5])
    both = ip.solve_zero_sum(ip.Game([G, 10 - G]), method="self-play", tol=1e-8)
    assert np.allclose(both.payoffs, [1 / 7, 10 - 1 / 7])


def test_a_game_too_large_to_store():
    prizes = np.linspace(1, 2, 20_000)
    hiding = LinearOperator((20_000,) * 2, prizes.__mul__, prizes.__mul__, dtype=float)
    for game in (hiding, sparse.diags_array(prizes)):
        found = ip.solve_zero_sum(game, method="self-play", tol=1e-9)
        assert found.payoffs[0] == pytest.approx(1 / (1 / prizes).sum(), abs=2e-9)
        with pytest.raises(ip.InputError, match="self-play"):
            ip.solve_zero_sum(game)


def test_repeated_sparse_entries_add_up_and_are_left_alone():
    matrix = sparse.csr_array(([1.0, 1, 1], [0, 0, 1], [0, 2, 3]))
    for settings in ({}, {"method": "self-play", "tol": 1e-9}):
        assert ip.solve_zero_sum(matrix, **settings).payoffs[0] == pytest.approx(2 / 3)
    assert matrix.nnz == 3


def test_it_raises_when_rounds_run_out_and_reports_on_the_way():
    reports = []
    with pytest.raises(ip.SolverError, match="After 5 rounds the gap is"):
        ip.solve_zero_sum(
            A, method="self-play", max_rounds=5, progress=lambda *r: reports.append(r)
        )
    assert reports == sorted(reports)
    assert 0 < reports[-1][0] < reports[-1][1] == 4


@pytest.mark.parametrize(
    ("game", "settings", "message"),
    [
        (G, {"method": "fast"}, "method must be"),
        (G, {"method": "exact", "tol": 0.1}, "for self-play"),
        (G, {"tol": 0}, "share of the payoff range"),
        (np.array([[1, np.nan]]), {}, r"nan at \(0, 1\)"),
        (sparse.csr_array([[0, 1], [np.inf, 0]]), {}, r"entry \[1, 0\] is inf"),
        (sparse.coo_array((10**9, 10**9)), {}, "past the limit"),
        (ip.Game([G, G]), {}, "not zero-sum"),
        (LinearOperator((2, 2), G.dot), {}, "needs matvec for"),
        (LinearOperator((2, 2), G.dot, G.dot), {}, "not the transpose"),
    ],
)
def test_mistakes_are_named(game, settings, message):
    with pytest.raises(ip.InputError, match=message):
        ip.solve_zero_sum(game, **{"method": "self-play"} | settings)


def test_the_solver_does_not_load_the_engine():
    code = "import sys, interplay as ip; ip.solve_zero_sum; print(*sys.modules)"
    assert "interplay.dynamics" not in subprocess.check_output(
        [sys.executable, "-c", code], text=True
    )


@pytest.mark.parametrize("payoff", [0.0, 0.1, -1e9 / 3])
def test_a_constant_operator_is_solved_at_once(payoff):
    for shape in np.random.default_rng(0).integers(1, 60, (20, 2)):
        operator = aslinearoperator(np.full(shape, payoff))
        found = ip.solve_zero_sum(operator, method="self-play", tol=1e-12, max_rounds=1)
        assert found.payoffs[0] == pytest.approx(payoff, rel=1e-14)


def test_an_operator_certifies_no_gap_that_its_rounding_hides():
    with pytest.raises(ip.SolverError, match="Subtract a constant"):
        ip.solve_zero_sum(aslinearoperator(G + 1e13), method="self-play", tol=1e-6)
    x, y = ip.solve_zero_sum(aslinearoperator(G + 1e8), method="self-play", tol=1e-6).strategies
    assert (G @ y).max() - (x @ G).min() <= 1e-6 * np.ptp(G)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, aslinearoperator])
def test_a_range_that_overflows_is_no_certificate(form):
    matrix = np.array([[1.0, -1], [-0.5, 0]])
    found = ip.solve_zero_sum(form(matrix * 1.5e308), method="self-play")
    assert found.payoffs[0] / 1.5e308 == pytest.approx(-0.2, abs=2e-4)


def test_a_network_is_sent_to_nash_equilibrium():
    with pytest.raises(ip.InputError, match="use nash_equilibrium"):
        ip.solve_zero_sum(ip.NetworkGame.zero_sum([[0, 1]], np.eye(2)))
