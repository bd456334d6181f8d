import json
import math
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import log_softmax

from interplay.core.errors import InputError
from interplay.games.normal_form import Game
from interplay.ranking.alpharank import alpha_sweep, alpharank, alpharank_log_mass, response_graph
from tests.guards import refuses_under_cap
from tests.ranking.alpharank_oracle import exact_log_mass, leagues, many_player_games
from tests.support import hard_cases

CYCLE = Game.symmetric([[0, -0.5, 1], [0.5, 0, -0.1], [-1, 0.1, 0]], ["rock", "paper", "scissors"])
COORDINATION = Game([np.diag([2, 1])] * 2)
TIED_ENDS = Game.symmetric([[0, 1, 0], [-1, 0, 1], [0, -1, 0]])
DILEMMA = np.array([[3, 0], [5, 1]])
SMALL_GAMES = [
    *(pytest.param(game, id=f"league-{kind}") for kind, game in leagues(9).items()),
    *(pytest.param(game, id=kind) for kind, game in many_player_games((3, 2, 2)).items()),
]


@pytest.mark.parametrize("case", hard_cases("alpharank"))
def test_hard_cases(case):
    given, expected = case["input"], case["expected"]
    result = alpharank(Game.symmetric(given["payoffs"]), given["alpha"], given["population"])
    assert_allclose(result.mass, expected["pi"], rtol=1e-12)
    assert_allclose(result.log_mass / math.log(10), expected["log10_pi"], rtol=1e-12)


@pytest.mark.parametrize(
    ("game", "settings", "mass"),
    [
        (
            Game.symmetric(np.subtract.outer(range(3), range(3)) / 2),
            {"alpha": 0.01},
            [0.188794, 0.308172, 0.503034],
        ),
        (CYCLE, {"alpha": 0.001}, [0.338622, 0.337777, 0.323601]),
        (CYCLE, {"alpha": 0.1}, [0.212956, 0.677147, 0.109897]),
        (CYCLE, {}, [1 / 3] * 3),
        (CYCLE, {"alpha": 0}, [1 / 3] * 3),
        (Game([DILEMMA, DILEMMA.T]), {"alpha": 0.01}, [0.093649, 0.249524, 0.249524, 0.407302]),
        (COORDINATION, {"epsilon": 0.01}, [0.495, 0.005, 0.005, 0.495]),
        (COORDINATION, {"alpha": math.inf}, [1, 0, 0, 0]),
        (TIED_ENDS, {"epsilon": 1e-300}, [0.6, 0.2, 0.2]),
        (TIED_ENDS, {"alpha": math.inf}, [0.962264, 0.018868, 0.018868]),
    ],
)
def test_known_masses(game, settings, mass):
    assert_allclose(alpharank(game, **settings).mass.ravel(), mass, atol=1e-6)


def test_known_log_mass_below_underflow():
    assert_allclose(alpharank(COORDINATION, 10).log_mass, [[0, -980], [-980, -490]], atol=1e-12)


@pytest.mark.parametrize("game", SMALL_GAMES)
def test_agrees_with_mpmath(game):
    for alpha, population in [(1e-9, 50), (0.1, 2), (1, 50), (100, 50), (1e6, 50), (1, 10**12)]:
        result = alpharank(game, alpha, population)
        exact = exact_log_mass(game, alpha, population)
        rounding = 1e-15 * alpha * population * np.abs(game.payoffs).max()
        assert_allclose(result.log_mass, exact, rtol=1e-14, atol=result.error + rounding)
        assert_allclose(result.mass, np.exp(exact), atol=1e-12)


@given(
    st.one_of(
        arrays(int, (5, 5), elements=st.integers(-2, 2), fill=st.nothing()).map(Game.symmetric),
        arrays(int, (2, 3, 3), elements=st.integers(0, 3), fill=st.nothing()).map(Game),
    )
)
def test_infinite_alpha_is_the_limit_even_with_ties_and_several_sinks(game):
    exact = exact_log_mass(game, 1000, 50)
    limit = alpharank(game, math.inf)
    assert_allclose(limit.mass, np.exp(exact), atol=1e-12)
    assert_allclose(alpharank(game, 1e200).mass, limit.mass, atol=1e-12)
    assert_array_equal(limit.resistance, np.round(-exact / 49_000))
    assert_array_equal(np.isfinite(limit.log_mass), limit.resistance == 0)
    assert (np.diff(exact.ravel()[limit.order]) < 1e-9).all()


@pytest.mark.parametrize("shape", [(4, 3, 3), (8, 7, 6)])
@pytest.mark.parametrize("kind", ["ties", "tied traps"])
def test_the_limit_ignores_units_that_round(shape, kind):
    game = many_player_games(shape)[kind]
    whole = alpharank(game, math.inf)
    for scale, shift in [(0.1, 0), (1 / 3, 1000), (1e-30, 0), (7e40, 0)]:
        moved = alpharank(Game(game.payoffs * scale + shift), math.inf)
        assert_allclose(moved.mass, whole.mass, atol=1e-9)
        assert_allclose(moved.resistance / scale, whole.resistance, atol=1e-9)


@pytest.mark.parametrize("alpha", [0.1, 100, math.inf])
@pytest.mark.parametrize(
    ("size", "noise", "method"), [(4, 0.1, "elimination"), (7, 0.1, "sparse"), (7, 0, "potential")]
)
def test_forbidden_actions_do_not_cost_the_others_their_digits(size, noise, method, alpha):
    rng = np.random.default_rng(0)
    allowed = rng.normal(size=[size - 2] * 3) + noise * rng.normal(size=[3] + [size - 2] * 3)
    payoffs = np.pad(allowed, [(0, 0), (1, 1), (1, 1), (1, 1)], constant_values=-1e30)
    result, expected = alpharank(Game(payoffs), alpha), alpharank(Game(allowed), alpha)
    assert result.method == method
    assert_allclose(result.log_mass[1:-1, 1:-1, 1:-1], expected.log_mass, atol=1e-9)


@pytest.mark.parametrize("alpha", [0.01, 1, 1000])
@pytest.mark.parametrize("n", [2, 33, 450])
def test_one_population_potential_game(n, alpha):
    rng = np.random.default_rng(n)
    skill, shared = rng.normal(size=n), rng.normal(size=(n, n))
    result = alpharank(Game.symmetric(skill[:, None] + shared + shared.T), alpha)
    assert_allclose(result.log_mass, log_softmax(49 * alpha * skill), rtol=1e-11, atol=1e-11)


@pytest.mark.parametrize("shape", [(5,), (4, 1, 5), (4, 4, 4), (10,) * 5])
def test_many_population_potential_game(shape):
    rng = np.random.default_rng(0)
    potential = rng.normal(size=shape)
    # What a player's own action cannot change does not matter.
    extras = [100 * rng.normal(size=shape).take([0], axis=axis) for axis in range(len(shape))]
    game = Game([potential + extra for extra in extras])
    for alpha in (0.01, 1000):
        expected = log_softmax(49 * alpha * potential)
        assert_allclose(alpharank(game, alpha).log_mass, expected, atol=2e-11 * alpha + 1e-12)


def test_a_game_that_only_nearly_has_a_potential_is_not_given_the_closed_form():
    payoffs = np.stack([np.random.default_rng(0).normal(size=(6, 6, 6))] * 3)
    assert alpharank(Game(payoffs)).method == "potential"
    payoffs[2, 5, 5, 5] += 1e-10
    assert alpharank(Game(payoffs)).method == "sparse"


@pytest.mark.parametrize("kind", leagues(2))
def test_order_of_agents_and_units_do_not_matter(kind):
    payoffs = leagues(150)[kind].payoffs[0]
    shuffle = np.random.default_rng(1).permutation(150)
    moved = 2.0**-40 * payoffs[shuffle][:, shuffle]
    expected = alpharank(Game.symmetric(payoffs)).log_mass[shuffle]
    assert_allclose(alpharank_log_mass(moved, 100 * 2.0**40), expected, rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("game", [Game.symmetric([[3]]), Game(np.ones((2, 1, 1)))])
@pytest.mark.parametrize("alpha", [0, 1, math.inf])
def test_a_lone_state_has_all_the_mass(game, alpha):
    assert alpharank(game, alpha).mass.item() == 1


@pytest.mark.parametrize("game", [Game.symmetric(np.zeros((4, 4))), Game(np.zeros((2, 12, 12)))])
def test_all_ties_are_uniform(game):
    assert_allclose(alpharank(game, math.inf).mass, 1 / math.prod(game.sizes))
    assert_allclose(alpha_sweep(game).mass, 1 / math.prod(game.sizes))


@pytest.mark.parametrize("seed", [91, 295, 350, 369])
def test_the_limit_keeps_its_ties_beside_deep_sinks(seed):
    rng, shape = np.random.default_rng(seed), [(3, 3, 3), (11, 11), (5, 5, 5)][seed % 4 - 1]
    whole = rng.integers(0, 6, shape) + (rng.random((len(shape), *shape)) < 0.2)
    for _ in range(3):
        whole[:, *rng.integers(0, shape)] = 10_001
    large = alpharank(Game(whole), 1000)  # with whole payoffs, this is exact
    for unit in (0.1, math.pi):
        limit = alpharank(Game(whole * unit), math.inf)
        assert_allclose(limit.mass, large.mass, atol=1e-6)
        assert_allclose(limit.resistance / unit, -large.log_mass / 49_000, atol=1e-3)


def test_result_has_names_and_displays():
    game = Game([DILEMMA, DILEMMA.T], [["share", "steal"]] * 2)
    result = alpharank(game, math.inf)
    assert result.names[result.order[0]] == "steal, steal"
    assert_array_equal(result.marginals, [[0, 1], [0, 1]])
    assert repr(result).splitlines()[2].split() == ["steal,", "steal", "1", "0"]
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["log_mass"][1] == [None, 0]


@pytest.mark.parametrize("game", [CYCLE, COORDINATION, many_player_games((6, 6, 6))["random"]])
def test_progress_reaches_the_end(game):
    calls = []
    alpharank(game, progress=lambda done, total: calls.append(done / total))
    assert calls[-1] == 1


def test_sweep_matches_single_calls():
    sweep = alpha_sweep(COORDINATION, [0, 0.1, math.inf], population=20)
    for alpha, log_mass in zip(sweep.alphas, sweep.log_mass, strict=True):
        assert_array_equal(log_mass, alpharank(COORDINATION, alpha, 20).log_mass)


def test_default_sweep_runs_from_neutral_to_the_limit_in_any_units():
    sweep = alpha_sweep(CYCLE)
    assert_allclose(sweep.mass[0], 1 / 3, rtol=0.05)
    assert sweep.mass.max() > 0.6
    assert_allclose(sweep.mass[-1], alpharank(CYCLE, math.inf).mass, atol=1e-4)
    assert_allclose(alpha_sweep(Game.symmetric(1e-9 * CYCLE.payoffs[0])).mass, sweep.mass)
    assert sweep.names == ("rock", "paper", "scissors")
    assert "paper" in repr(sweep)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: alpharank(np.eye(2)), r"Game.symmetric\(A\).*Game.zero_sum\(A\)"),
        (lambda: alpha_sweep([[0, 1], [1, 0]]), "Game.symmetric"),
        (lambda: alpharank(CYCLE, -1), "alpha must"),
        (lambda: alpharank(CYCLE, math.nan), "alpha must"),
        (lambda: alpharank(CYCLE, "high"), "alpha must"),
        (lambda: alpharank(CYCLE, population=1), "population must"),
        (lambda: alpharank(CYCLE, population=2.5), "population must"),
        (lambda: alpharank(CYCLE, population=math.inf), "population must"),
        (lambda: alpharank(CYCLE, epsilon=0), "epsilon must"),
        (lambda: alpha_sweep(CYCLE, []), "alphas must"),
        (lambda: alpha_sweep(CYCLE, [1, -1]), "alpha must"),
        (lambda: alpharank(Game.symmetric([[0, 1e308], [-1e308, 0]])), "Scale them down"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_too_many_moves_are_refused_with_a_remedy():
    huge = Game.zero_sum(np.zeros((1000, 1000)))
    for call in (alpharank, alpha_sweep, response_graph):
        refuses_under_cap(partial(call, huge), r"Game\.symmetric")
