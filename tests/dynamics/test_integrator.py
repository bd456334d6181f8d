import numpy as np
import pytest
from scipy.integrate import DOP853, solve_ivp

from interplay import Game, LimitError, rules, simulate
from interplay.dynamics.ode import implicit, tableau

RPS = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])
START = [0.7, 0.2, 0.1]


def stiff(scale):
    return Game.symmetric([[-scale, scale, 0], [scale, -scale, 0], [1, 1, 1]])


def test_the_tableau_is_scipys():
    dense = np.zeros((len(tableau.WEIGHTS), tableau.SLOPES))
    np.add.at(dense, (np.arange(len(dense))[:, None], tableau.SOURCES), tableau.WEIGHTS)
    theirs = [*DOP853.A[1:], DOP853.B, *DOP853.A_EXTRA, DOP853.E5, DOP853.E3, *DOP853.D]
    for ours, row in zip([*dense[:17], *dense[20:]], theirs, strict=True):
        assert ours == pytest.approx(np.pad(row, (0, 16 - len(row))), abs=1e-15)


@pytest.mark.parametrize("rtol", [1e-4, 1e-7, 1e-10, 1e-13])
def test_output_between_steps_is_as_accurate_as_asked(rtol):
    run = simulate(Game([[1, 0]]), rules.Replicator(), [[1e-4, 1 - 1e-4]], 20, save=999, rtol=rtol)
    logistic = 1 / (1 + 9999 * np.exp(-run.times))
    assert np.abs(run.strategies[0][:, 0] / logistic - 1).max() < 10 * rtol
    area = np.log1p(np.expm1(run.times) / 1e4)
    assert np.abs(run.average[0][:, 0] * run.times - area).max() < 100 * rtol


@pytest.mark.parametrize("game", [Game.symmetric(RPS * 300), stiff(1e5)], ids=["busy", "stiff"])
@pytest.mark.parametrize(
    "rule", [rules.Replicator(), rules.FTRL("tsallis"), rules.Smith()], ids=repr
)
def test_a_run_does_not_depend_on_its_company(game, rule):
    starts = np.random.default_rng(0).dirichlet(np.ones(3), 11)
    starts[3] = [0, 0, 1]
    together = simulate(game, rule, starts, 2, save=3).profiles
    for run in (0, 3, 10):
        assert np.array_equal(simulate(game, rule, starts[run], 2, save=3).profiles, together[run])


@pytest.mark.parametrize("game", [Game.symmetric(RPS * 100), stiff(1e5)], ids=["busy", "stiff"])
def test_runs_that_take_turns_in_a_block_are_those_that_do_not(game):
    starts = np.random.default_rng(0).dirichlet(np.ones(3), 150)
    queued, direct = (
        simulate(game, rules.Replicator(), starts[:runs], 2, save=7, threads=1)
        for runs in (150, 21)
    )
    assert np.array_equal(queued.profiles[:21], direct.profiles)
    assert np.array_equal(queued.regret[:21], direct.regret)


def test_kinks_do_not_slip_past_the_error_estimate():
    game = Game(np.random.default_rng(0).normal(size=(2, 3, 3)))
    usual, tight = (
        simulate(game, rules.Smith(), "random", 10, save=11, runs=300, seed=0, rtol=rtol).profiles
        for rtol in (None, 1e-13)
    )
    assert np.abs(usual - tight).max() < 5e-9


def test_statistics_belong_to_the_very_orbit_that_was_saved_even_in_chaos():
    A = RPS + 0.5 * np.eye(3)
    start = [[0.5, 0.01, 0.49], [0.5, 0.25, 0.25]]
    run = simulate(Game.zero_sum(A), rules.Replicator(), start, 3000, save=4)
    growth = np.log(run.final[0] / start[0]).max()
    assert run.regret[-1, 0] * 3000 == pytest.approx(growth, abs=1e-6)


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_the_unit_of_payoffs_is_the_unit_of_time(scale):
    plain = simulate(Game.symmetric(RPS), rules.Replicator(), START, 50)
    scaled = simulate(Game.symmetric(RPS * scale), rules.Replicator(), START, 50 / scale)
    assert scaled.profiles == pytest.approx(plain.profiles, abs=1e-9)


def test_a_very_stiff_game_and_its_statistics():
    run = simulate(stiff(1e9), rules.Replicator(), START, 3, save=4)
    assert run.final[0][2] == pytest.approx(0.72855907, abs=1e-7)
    growth = np.log(run.final[0] / START).max()
    assert run.regret[-1, 0] * 3 == pytest.approx(growth, abs=1e-6)


def test_stiffness_with_kinks():
    game = stiff(1e5)

    def smith(_, x):
        u = game.payoffs[0] @ x
        leads = np.maximum(u[:, None] - u, 0)
        return leads @ x - x * leads.sum(axis=0)

    expected = solve_ivp(smith, (0, 3), START, "LSODA", rtol=1e-11, atol=1e-13).y[:, -1]
    assert simulate(game, rules.Smith(), START, [3]).final[0] == pytest.approx(expected, abs=1e-7)


def test_a_jacobian_across_a_kink_cannot_freeze_a_run():
    class EnoughError(Exception):
        pass

    reports = []

    def watch(done, total):
        reports.append(done)
        if len(reports) > 300:
            raise EnoughError

    try:
        share = simulate(stiff(1e12), rules.Smith(), START, 3, progress=watch).final[0][2]
    except EnoughError, LimitError:
        assert max(reports) < 0.5  # slow is allowed
    else:
        assert share == pytest.approx(0.9587, abs=1e-3)


def test_settled_play_reaches_a_distant_time():
    run = simulate(Game.symmetric([[-1, 2], [0, 1]]), rules.Replicator(), [0.9, 0.1], [1e12])
    assert run.final[0] == pytest.approx([0.5, 0.5], abs=1e-10)
    assert run.average[0][-1] == pytest.approx([0.5, 0.5], abs=1e-10)


def test_a_singular_matrix_fails_alone():
    inverses = implicit._inverses(np.array([[[2.0]], [[0.0]]]))
    assert np.array_equal(inverses.ravel(), [0.5, np.nan], equal_nan=True)


def test_an_endless_run_is_refused(monkeypatch):
    monkeypatch.setattr("interplay.dynamics.ode.integrate.RAREST_REVIEW", 2048)
    with pytest.raises(LimitError, match="scale them down"):
        simulate(Game.symmetric(RPS * 1e12), rules.Replicator(), START, 100)


def test_a_long_implicit_step_does_not_pass_the_return_of_a_share(monkeypatch):
    game = Game.symmetric([[0, -2, 1], [1, 0, -2], [-2, 1, 0]])

    def scores():
        return simulate(game, rules.Replicator(), "random", [1e6], runs=40, seed=0).states[0]

    mixed = scores()
    monkeypatch.setattr(implicit, "MAX_STIFF_ROWS", 0)
    assert mixed == pytest.approx(scores(), abs=0.1)  # of logarithms near -500,000


def test_play_settled_on_a_face_reaches_a_distant_time():
    A = np.random.default_rng(1).normal(size=(6, 6)) - 2 * np.eye(6)
    A[5] -= 3
    near, far = (simulate(Game.symmetric(A), rules.Replicator(), None, [t]) for t in (2e3, 1e12))
    assert far.final[0] == pytest.approx(near.final[0], abs=1e-9)
