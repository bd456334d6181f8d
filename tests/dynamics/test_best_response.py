import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import trapezoid

import interplay as ip
from interplay import catalogue
from interplay.equilibria.responses import payoff_vectors

FLOW, FICTITIOUS = ip.rules.BestResponse(), ip.rules.ContinuousFictitiousPlay()
RPS = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])
START = [[0.5, 0.3, 0.2], [0.2, 0.2, 0.6]]


def in_fractions(A, B, x, y, end):
    """The counts of continuous fictitious play at a rational time, in a game without ties."""
    now, i, j = Fraction(1), np.argmax(A @ y), np.argmax(x @ B)
    while now < end:
        u, v = A @ y, x @ B
        waits = [
            ((u[i] - u[k]) / (A[k, j] - A[i, j]), k, j) for k in np.flatnonzero(A[:, j] > A[i, j])
        ]
        waits += [
            ((v[j] - v[k]) / (B[i, k] - B[i, j]), i, k) for k in np.flatnonzero(B[i] > B[i, j])
        ]
        wait, *following = min([*waits, (end - now, i, j)])
        x[i], y[j], now = x[i] + wait, y[j] + wait, now + wait
        i, j = following
    return np.concatenate([x, y]).astype(float) / end


@pytest.mark.parametrize("seed", range(8))
def test_switches_match_exact_arithmetic(seed):
    random = np.random.default_rng(seed)
    A, B = random.integers(-999, 999, (2, 4, 5)).astype(object)
    B = -A if seed % 2 else B
    x, y = (np.array([Fraction(1, n)] * n) for n in A.shape)
    run = ip.simulate(ip.Game([A, B]), FLOW, times=math.log(15))  # before chaos magnifies rounding
    assert run.profiles[-1] == pytest.approx(in_fractions(A, B, x, y, 15), abs=1e-11)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-9, 0), (0.1, 1e9)])
def test_the_zero_sum_gap_decays_for_as_long_as_asked(scale, shift):
    times = np.array([0, 2, 14, 22, 1e9])
    run = ip.simulate(ip.Game.zero_sum(RPS * scale + shift), FLOW, START, times, rtol=1e-4)
    gap = ip.exploitability(ip.Game.zero_sum(RPS), run.strategies)
    assert gap[1] == pytest.approx(0.094735, abs=1e-6)
    assert gap == pytest.approx(0.7 * np.exp(-times), rel=1e-5, abs=1e-15)


def test_summed_switches_stay_near_the_exact_orbit():
    game = ip.Game.zero_sum(np.random.default_rng(1).normal(size=(4, 4)))
    exact, summed = (ip.simulate(game, FLOW, times=12, rtol=rtol) for rtol in (1e-10, 1e-4))
    assert 0 < np.abs(exact.profiles - summed.profiles).max() < 1e-3
    assert summed.nash_gap == pytest.approx(exact.nash_gap, rel=1e-6)


def test_hawk_dove_arrives_in_finite_time_and_stays():
    run = ip.simulate(catalogue.hawk_dove(2, 6), FLOW, [0.9, 0.1], 5)
    assert run.strategies[0][:, 0] == pytest.approx(np.maximum(0.9 * np.exp(-run.times), 1 / 3))


def test_play_slides_along_a_tie():
    game = ip.Game.symmetric([[0, 2, 1], [1, 0, 0], [-9, -9, -9]])
    x = ip.simulate(game, FLOW, [0.1, 0.1, 0.8], [2, 3, 4]).strategies[0]
    assert x @ [-1, 2, 1] == pytest.approx(0, abs=1e-14)
    assert x[:, 2] == pytest.approx(0.8 * np.exp([-2, -3, -4]))


def test_infinitely_many_switches_pass_in_finite_time():
    run = ip.simulate(catalogue.rock_paper_scissors(win=2), FLOW, START[0], [3, 1e6])
    assert run.profiles == pytest.approx(1 / 3, abs=1e-11)


def test_quick_switches_that_slow_down_are_not_summed():
    game, nudge = catalogue.rock_paper_scissors(win=0.999), np.array([1e-11, -1e-11, 0])
    near, far = (ip.simulate(game, FLOW, 1 / 3 + k * nudge, 30).nash_gap[-1] for k in (1, 1e9))
    assert near == pytest.approx(far, rel=0.01)
    assert near > 1e-4


def test_an_equilibrium_rests_and_twins_go_to_the_first():
    assert ip.simulate(catalogue.shapley(), FLOW, times=50).profiles == pytest.approx(1 / 3)
    twins = ip.simulate(ip.Game([[0, 1, 1]]), FLOW, [[1, 0, 0]], 50)
    assert twins.final[0] == pytest.approx([0, 1, 0])


def test_a_huge_penalty_hides_no_switch():
    game = ip.Game.symmetric([[1, 0, -1e20], [0, -1, 0], [-5, -5, -5]])
    x = ip.simulate(game, FLOW, [0, 0.5, 0.5], math.log(5e19) + 1).final[0]
    assert x[0] == pytest.approx(1 - 1 / math.e)


@given(st.sampled_from([(4,), (3, 4), (2, 3, 2)]), st.integers(0, 10**6), st.booleans())
def test_orbits_only_move_towards_best_replies(shape, seed, at_random):
    random = np.random.default_rng(seed)
    if len(shape) == 1:
        game = ip.Game.symmetric(random.integers(-1, 2, shape * 2))
    else:
        game = ip.Game(random.integers(-1, 2, (len(shape), *shape)))
    step, start = 1e-3, "random" if at_random else None
    run = ip.simulate(game, FLOW, start, np.arange(0, 5, step), seed=seed)
    for x, u in zip(run.strategies, payoff_vectors(game, run.strategies), strict=True):
        reply = (x[1:] - x[:-1] * math.exp(-step)) / -math.expm1(-step)
        assert reply.min() > -1e-9
        assert np.vecdot(reply, u.max(axis=1, keepdims=True)[1:] - u[1:]).max() < 5 * step


def test_three_players_follow_a_curved_tie():
    # Two play matching pennies with a bias that fades as the third leaves its first action.
    a, b, c = np.indices((2, 2, 2))
    pennies = np.where(a == b, 1 + 2 * (a == 0) * (c == 0), -1)
    run = ip.simulate(ip.Game([pennies, -pennies, c]), FLOW, [[1 / 3, 2 / 3]] * 2 + [[1, 0]], 6)
    x, y, z = (own[:, 0] for own in run.strategies)
    assert z == pytest.approx(np.exp(-run.times))
    assert x == pytest.approx(1 / (2 + z), abs=1e-5)
    assert y == pytest.approx(1 / (2 + z), abs=1e-5)


@pytest.mark.parametrize("game", [catalogue.shapley(), catalogue.jordan_pennies()], ids=["2", "3"])
@pytest.mark.parametrize(("rule", "error"), [(FLOW, 1e-7), (FICTITIOUS, 1e-3)], ids=["br", "fp"])
def test_means_are_integrals_of_play(game, rule, error):
    dense = ip.simulate(game, rule, "random", 4, save=20_001, seed=1)
    run = ip.simulate(game, rule, "random", 4, save=2, seed=1)
    letters = "abc"[: game.n_players]
    joint = np.einsum(",".join("t" + k for k in letters) + "->t" + letters, *dense.strategies)
    assert run.joint[0] == pytest.approx(joint[0])
    assert run.joint[1] == pytest.approx(trapezoid(joint, dense.times, axis=0) / 4, abs=error)
    assert run.ce_gap == pytest.approx(ip.ce_gap(game, run.joint))
    assert run.cce_gap == pytest.approx(ip.cce_gap(game, run.joint))


def test_beliefs_are_the_flow_in_logarithmic_time():
    game, rule = catalogue.shapley(), ip.rules.ContinuousFictitiousPlay(prior=3)
    run = ip.simulate(game, rule, START, 300)
    flow = ip.simulate(game, FLOW, START, np.log1p(run.times / 3))
    assert np.hstack(run.states) == pytest.approx(flow.profiles)
    assert (3 * np.array(START[0]) + 300 * run.average[0][-1]) / 303 == pytest.approx(flow.final[0])


def test_summed_switches_keep_their_correlation():
    run = ip.simulate(catalogue.rock_paper_scissors(), FICTITIOUS, START[0], [1e12], rtol=1e-4)
    assert run.joint[0] == pytest.approx(np.eye(3) / 3, abs=1e-3)
    assert run.cce_gap[0] < 1e-11


def test_bad_settings_are_named():
    with pytest.raises(ip.InputError, match="different clocks"):
        ip.simulate(catalogue.shapley(), [FLOW, FICTITIOUS], times=1)
    with pytest.raises(ip.InputError, match="rtol"):
        ip.simulate(catalogue.shapley(), FLOW, times=1, rtol=1)
    with pytest.raises(ip.InputError, match="prior"):
        ip.rules.ContinuousFictitiousPlay(0)
