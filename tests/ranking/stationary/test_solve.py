"""The fast routes against plain elimination, which test_alpharank.py holds to mpmath."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from interplay.core.errors import SolverError
from interplay.games.normal_form import Game
from interplay.ranking.alpharank import alpharank
from interplay.ranking.fixation import fixation_chain, stand_in_chain
from interplay.ranking.response_graph import moves_of
from interplay.ranking.stationary import chain as chains
from interplay.ranking.stationary import sparse, traps
from interplay.ranking.stationary.chain import Weights
from interplay.ranking.stationary.complete import solve_complete
from interplay.ranking.stationary.elimination import solve_by_elimination
from interplay.ranking.stationary.excursions import exit_rates, follow_excursions
from interplay.ranking.stationary.pockets import NO_SHORTCUTS
from tests.ranking.alpharank_oracle import leagues, many_player_games


def ignore(done, total):
    pass


def chain_of(game, alpha, population=50):
    moves = moves_of(game, round_ties=alpha == math.inf)
    return fixation_chain(moves, float(alpha), float(population))


def chains_of(game):
    yield from (chain_of(game, alpha) for alpha in (0, 0.01, 0.1, 0.3, 1, 10, 1000, math.inf))
    yield from (chain_of(game, alpha, 1e12) for alpha in (1e-11, math.inf))
    yield from (stand_in_chain(moves_of(game, round_ties=True), e) for e in (0.01, 1e-200))


def assert_same_ratios(chain, found, expected, error):
    cost, log = np.subtract(found, expected)
    if chain.beta == math.inf:
        assert np.ptp(cost) < 1e-12
        assert np.ptp(log) <= error
    else:
        rounding = 4e-15 * chain.beta * np.abs(chain.gain).max()
        assert np.ptp(log - chain.beta * (cost - cost[0])) <= error + rounding


@pytest.mark.parametrize("kind", leagues(2))
def test_both_routes_for_one_population(kind):
    for chain in chains_of(leagues(66)[kind]):
        expected = solve_by_elimination(chain, ignore).weights
        assert_same_ratios(chain, solve_complete(chain, ignore).weights, expected, 1e-12)
        found = sparse.solve_from_root(chain, ignore)
        assert_same_ratios(chain, found.weights, expected, found.error)


def test_a_long_ladder_of_likeliest_paths_stays_in_range():
    # The cheapest way down visits every rung, and its probability is about 1/600!.
    chain = chain_of(leagues(600)["convex ladder"], math.inf)
    cost = solve_complete(chain, ignore).weights.cost
    assert_allclose(cost, np.arange(600)[::-1] / 300, atol=1e-12)


@pytest.mark.parametrize("shape", [(5, 4, 4), (2,) * 6])
@pytest.mark.parametrize("kind", many_player_games((2,)))
def test_sparse_solver_is_within_its_certificate(shape, kind):
    for chain in chains_of(many_player_games(shape)[kind]):
        found, expected = sparse.solve_sparse(chain, ignore), solve_by_elimination(chain, ignore)
        assert found.error <= 1e-6
        assert_same_ratios(chain, found.weights, expected.weights, found.error)


@pytest.mark.parametrize("alpha", [0.1, 0.5, 1000])
def test_sparse_solver_finds_the_closed_form_of_a_potential_game(alpha):
    potential = np.random.default_rng(0).normal(size=(6, 6, 6, 6))
    chain = chain_of(Game([potential] * 4), alpha)
    found = sparse.solve_sparse(chain, ignore)
    exact = Weights(-potential.ravel(), np.zeros(potential.size))
    assert_same_ratios(chain, found.weights, exact, found.error)


@pytest.mark.parametrize("largest", [0, 3])
@pytest.mark.parametrize("alpha", [1, math.inf])
def test_traps_that_fit_no_pocket_are_followed_one_by_one(largest, alpha, monkeypatch):
    monkeypatch.setattr(traps, "MAX_POCKET", largest)
    chain = chain_of(many_player_games((4, 4, 3, 3))["many traps"], alpha)
    assert len(traps.find_traps(chain, exit_rates(chain), 0.3)[0]) > 1
    found, expected = sparse.solve_sparse(chain, ignore), solve_by_elimination(chain, ignore)
    assert_same_ratios(chain, found.weights, expected.weights, found.error)


def test_hundreds_of_equilibria_take_one_solve():
    chain = chain_of(many_player_games((3,) * 8)["many traps"], 100)
    steps = []
    assert sparse.solve_sparse(chain, lambda _, total: steps.append(total)).error < 1e-6
    assert np.count_nonzero(chain.gain.max(axis=1) < 0) > 300
    assert steps == [2]


def test_excursions_that_sweeps_alone_solve_exactly():
    rng, choice = np.random.default_rng(0), np.indices((2,) * 12)
    alike = (choice[:, None] == choice).sum(axis=1)
    result = alpharank(Game(alike * (1 + choice / 10) + rng.random(choice.shape) / 100), math.inf)
    assert (result.method, result.mass.flat[-1]) == ("sparse", 1)


def test_a_missed_trap_is_not_certified():
    # Two cycles, each of which is left about once in exp(49) jumps.
    pennies = np.array([[1, -1], [-1, 1]])
    payoffs = [np.kron(np.eye(2), 2 + sign * pennies) for sign in (1, -1)]
    chain = chain_of(Game(payoffs), 1)
    exits = exit_rates(chain)
    both = Weights(np.zeros(2), np.zeros(2))
    assert follow_excursions(chain, exits, NO_SHORTCUTS, np.array([0, 15]), both, 1e-6)[1] < 1e-11
    with pytest.raises(SolverError):
        follow_excursions(
            chain, exits, NO_SHORTCUTS, np.array([0]), Weights(np.zeros(1), np.zeros(1)), 1e-6
        )


def test_too_many_traps_fall_back_on_elimination_or_raise(monkeypatch):
    game = many_player_games((5, 5, 5))["many traps"]
    expected = alpharank(game)
    monkeypatch.setattr(sparse, "MAX_TRAPS", 1)
    monkeypatch.setattr(traps, "MAX_POCKET", 0)
    result = alpharank(game)
    assert (expected.method, result.method) == ("sparse", "elimination")
    assert_allclose(result.log_mass, expected.log_mass, atol=1e-9)
    with pytest.raises(SolverError, match=r"\d+ traps"):
        alpharank(many_player_games((8, 8, 8, 6))["many traps"])


@pytest.mark.parametrize(
    "game", [leagues(40)["elo"], *(many_player_games((n, 4, 4))["many traps"] for n in (3, 7))]
)
def test_slicing_the_work_changes_nothing(game, monkeypatch):
    expected = alpharank(game).log_mass
    monkeypatch.setattr(chains, "MOVES_PER_SLICE", 100)
    assert_allclose(alpharank(game).log_mass, expected, rtol=1e-14)
