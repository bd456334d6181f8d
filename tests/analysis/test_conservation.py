import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from interplay import (
    Game,
    InputError,
    NetworkGame,
    conservation,
    energy,
    linear_invariants,
    rules,
    simulate,
)
from tests.networks import (
    MP,
    RPS,
    balanced_network,
    coins,
    from_scores,
    random_edges,
    random_strategies,
)

SEEDS = st.integers(0, 10**6)


def test_choices():
    def choose(rule, scores):
        choice = rule.choice()
        choice.rows, choice.scratch = 3, 4
        return choice.map(np.array(scores, float))

    softmax = choose(rules.FTRL("entropy"), [1, 0, -1])
    assert softmax == pytest.approx([0.665241, 0.244728, 0.090031], abs=1e-6)
    assert choose(rules.FTRL("euclidean"), [0.8, 0.4, -1]) == pytest.approx([0.7, 0.3, 0])


@pytest.mark.parametrize("game", [NetworkGame.zero_sum([(0, 1)], MP), Game.zero_sum(MP)])
def test_pennies(game):
    found = conservation(game)
    assert (found.conserved, found.recurrent, found.weights.tolist()) == (True, True, [1, 1])
    assert json.loads(json.dumps(found.to_dict()))["equilibrium"] == [[0.5, 0.5]] * 2
    run = simulate(game, rules.Replicator(), coins(0.8, 0.5), 20)
    assert energy(run) == pytest.approx(0.223144, abs=1e-6)


def test_a_path_with_weights_of_both_signs():
    game = NetworkGame([(0, 1), (1, 2)], [MP, 2 * MP], [MP, -MP])
    found = conservation(game)
    assert (found.conserved, found.recurrent, found.weights.tolist()) == (True, False, [1, -1, -2])
    assert "agent 0 and agent 1 differ in sign" in repr(found)
    run = simulate(game, rules.FTRL(), coins(0.8, 0.4, 0.3), 10)
    assert energy(run) == pytest.approx(0.028379, abs=1e-6)


def test_the_coupling_is_conserved_where_the_bregman_distance_is_not():
    game = NetworkGame.zero_sum([(0, 1)], MP, regularisers=["entropy", "euclidean"])
    run = simulate(game, rules.FTRL(), coins(0.95, 0.5), 20, save=2001)
    assert energy(run) == pytest.approx(0.830366, abs=1e-6)
    x, y = run.strategies
    bregman = (0.5 * np.log(0.5 / x) + 0.5 * (y - 0.5) ** 2).sum(axis=-1)
    assert bregman.min() == pytest.approx(0.25, abs=1e-4)


def test_energy_falls_towards_an_equilibrium_on_the_boundary():
    game = NetworkGame.zero_sum([(0, 1)], [[2, 1], [0, -1]])
    found = conservation(game)
    assert (found.conserved, found.recurrent) == (False, False)
    run = simulate(game, rules.FTRL(), times=[0, 1, 5])
    assert energy(run) == pytest.approx([1.386294, 0.440190, 0.006761], abs=1e-6)


def test_coordination_conserves_a_difference_and_converges():
    run = simulate(
        NetworkGame.coordination([(0, 1)], np.eye(2)), rules.FTRL(), coins(0.8, 0.4), 900
    )
    assert energy(run) == pytest.approx(0.202733, abs=1e-6)
    assert np.array_equal(run.final, coins(1, 1))


def test_what_forbids_weights_is_named():
    game = NetworkGame.coordination([(0, 1), (1, 2), (2, 3), (3, 1)], np.eye(2), players="abcd")
    found = conservation(game)
    assert (found.conserved, found.weights, found.cycle) == (False, None, (1, 2, 3))
    with pytest.raises(InputError, match="cycle 'b', 'c' and 'd'"):
        energy(simulate(game, rules.FTRL(), times=1))

    for B in (np.eye(3), np.zeros((3, 3))):
        found = conservation(NetworkGame([(0, 1), (2, 1)], RPS, [-RPS, B]))
        assert (found.edge, found.cycle) == ((2, 1), None)
        assert "edge 1 (2, 1)" in found.reason


@pytest.mark.parametrize(("offset", "flaw"), [(1e3, 1e-8), (1e7, 1e-5), (1e8, 1e-5)])
@pytest.mark.parametrize("shifted", [[0], [2], [0, 1, 2, 3, 4]])
def test_the_rounding_of_an_offset_breaks_no_cycle_and_hides_no_flaw(offset, flaw, shifted):
    edges = np.array([(0, 1), (1, 2), (2, 3), (3, 4), (4, 0)])
    weights, offsets = np.array([1, 0.3, 7.1, 1.9, 0.7]), np.zeros((5, 1, 1))
    offsets[shifted] = offset
    stakes = np.random.default_rng(0).normal(size=(5, 3, 3))
    first, second = weights[edges.T, None, None]
    A, B = (offsets + stakes) / first, (offsets - stakes) / second
    assert conservation(NetworkGame(edges, A, B)).weights == pytest.approx(weights, rel=1e-7)
    B[3] *= 1 + flaw
    assert conservation(NetworkGame(edges, A, B)).weights is None


def test_weights_are_ruled_out_in_a_network_too_large_to_solve():
    A, B = np.random.default_rng(0).normal(size=(2, 100, 100))
    found = conservation(NetworkGame([(k, k + 1) for k in range(6_000)], A, B))
    assert (found.conserved, found.edge) == (False, (0, 1))


def test_an_edge_without_interaction_binds_no_weights():
    idle = np.add.outer([0.1, 0.1], [0.2, 0.7])
    game = NetworkGame([(0, 1), (1, 2), (0, 2)], [MP, MP, idle], [-2 * MP, -MP, idle.T])
    assert conservation(game).weights.tolist() == [1, 0.5, 0.5]


@given(SEEDS)
@settings(max_examples=20)
def test_energy_is_conserved(seed):
    rng = np.random.default_rng(seed)
    weights = rng.uniform(0.5, 2, 5) * rng.choice([1, -1], 5, p=[0.85, 0.15])
    game, target = balanced_network(rng, weights, rates=rng.uniform(0.5, 2, 5))
    rates = rng.uniform(0.5, 2, 5)
    each = [rules.FTRL("tsallis", rate, rng.choice([0.5, 1, 1.3, 2])) for rate in rates]
    found = conservation(game, each)
    assert found.weights * game.rates * rates == pytest.approx(weights / weights[0])
    assert (found.conserved, found.recurrent) == (True, (weights * weights[0] > 0).all())

    run = simulate(game, each, "random", 5, save=9, runs=2, seed=seed)
    for H in (energy(run), energy(run, target, found.weights)):
        assert np.ptp(H, axis=-1).max() < 1e-6 * (1 + np.abs(H).max())
    assert np.ptp(energy(run, random_strategies(rng, game.sizes))) > 1e-3


def test_other_rules_and_games_are_refused():
    with pytest.raises(InputError, match="FTRL or Replicator"):
        energy(simulate(Game.zero_sum(MP), rules.Smith(), times=1))
    with pytest.raises(InputError, match="two populations"):
        conservation(Game.symmetric(RPS))


def test_layered_invariants():
    game = NetworkGame.layered(2, 2, MP, scales=[[1, 2], [1, 0.5]])
    found = linear_invariants(game)
    run = simulate(game, rules.FTRL(), from_scores(1, -0.5, 0.3, 0.8), 10, reduce=False)
    assert np.abs(found.along(run) - [-1.25, 1.3]).max() < 1e-12
    assert "-1 z[0, 0] +0.5 z[1, 0]" in repr(found)
    assert found.to_dict()["invariants"][1]["scores"] == [2, 3]
    assert conservation(game).weights.tolist() == [1, 0.5, 1, 2]


@pytest.mark.parametrize(("A", "ranks"), [(MP, [2, 2, 4, 4]), (RPS, [4, 4, 8, 8])])
def test_ranks_of_layers(A, ranks):
    for layers, rank in zip([2, 3, 4, 5], ranks, strict=True):
        found = linear_invariants(NetworkGame.layered(layers, 3, A))
        assert (found.rank, len(found)) == (rank, 3 * layers * (len(A) - 1) - rank)


@given(SEEDS)
@settings(max_examples=25)
def test_every_invariant_of_any_network_is_found(seed):
    rng = np.random.default_rng(seed)
    edges, sizes = random_edges(rng, 5), rng.integers(1, 5, 6)
    A, B = ([rng.integers(-1, 2, sizes[ends]) for ends in edges] for _ in range(2))
    game = NetworkGame(edges, A, B, sizes=sizes, rates=rng.uniform(0.5, 2, 6))
    each = [rules.Replicator(rate) for rate in rng.uniform(0.5, 2, 6)]
    found, run = linear_invariants(game, each), simulate(game, each, "random", 2, runs=60, seed=1)
    assert np.abs(np.diff(found.along(run), axis=1)).max(initial=0) < 1e-9

    # The invariants are all that is at right angles to every change that play can make.
    z = np.concatenate([y[..., :-1] - y[..., -1:] for y in run.states], axis=-1)
    moves, basis = z[:, 1] - z[:, 0], found.coefficients.toarray()
    spanned = np.linalg.matrix_rank(moves, 1e-9) if moves.size else 0
    assert len(found) == z.shape[-1] - spanned
    assert not len(found) or np.linalg.matrix_rank(basis) == len(found)
    assert spanned == found.rank + (found.clock is not None)
    if found.clock is not None:
        assert moves @ found.clock == pytest.approx(run.times[1])

    tiny = NetworkGame(edges, A, B, sizes=sizes, rates=10.0 ** rng.integers(-12, 12, 6))
    assert len(linear_invariants(tiny)) == len(found)
