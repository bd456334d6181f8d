import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from interplay import (
    InputError,
    LimitError,
    NetworkGame,
    conservation,
    exploitability,
    nash_equilibrium,
)
from tests.networks import MP, RPS, balanced_network, random_edges, random_strategies

SEEDS = st.integers(0, 10**6)


@given(SEEDS)
@settings(max_examples=12)
def test_a_rescalable_network_is_solved_in_any_units(seed):
    rng = np.random.default_rng(seed)
    edges, sizes = random_edges(rng, 5), rng.integers(1, 4, 5)
    cores = [rng.integers(-2, 3, sizes[ends]) for ends in edges]
    # What an agent's own action adds is outside the zero-sum part, but does change its replies.
    A = [core + rng.integers(-1, 2, (len(core), 1)) for core in cores]
    B = [3 - core for core in cores]
    units = 10.0 ** rng.integers(-9, 10, 5)
    scaled = [
        [m * units[k] for m, k in zip(own, ends, strict=True)]
        for own, ends in zip((A, B), edges.T, strict=True)
    ]
    plain = NetworkGame(edges, A, B)
    for game in (plain, NetworkGame(edges, *scaled), NetworkGame(edges, [a + 1e9 for a in A], B)):
        found = nash_equilibrium(game)
        assert type(found).__name__ == "NetworkEquilibrium"
        assert exploitability(plain.to_normal_form(), found.strategies) < 1e-10


@given(SEEDS)
@settings(max_examples=12)
def test_a_fully_mixed_equilibrium_is_found_where_there_is_one(seed):
    rng = np.random.default_rng(seed)
    game, _ = balanced_network(rng, rng.choice([-2.0, 1.0, 3.0], 4))
    found, dense = nash_equilibrium(game), game.to_normal_form()
    assert found.fully_mixed
    assert max(found.gap, exploitability(dense, found.strategies)) < 1e-10
    x = random_strategies(rng, game.sizes)
    assert exploitability(game, x) == pytest.approx(exploitability(dense, x))


def test_the_programme_finds_a_fully_mixed_point_far_from_even_play():
    # The column player must keep Σ y c = 0, and the nearest such point to even play is outside.
    c = np.array([-0.01, 1, 1, 1, 30])
    found = nash_equilibrium(NetworkGame.zero_sum([(0, 1)], [c, -c]))
    assert found.fully_mixed
    assert found.strategies[1] @ c == pytest.approx(0, abs=1e-14)


def test_boundary_equilibrium_and_payoffs():
    found = nash_equilibrium(NetworkGame.zero_sum([(0, 1)], [[2, 1], [0, -1]], rates=[1, 3]))
    assert np.array_equal(found.strategies, [[1, 0], [0, 1]])
    assert (found.payoffs.tolist(), found.fully_mixed) == ([1, -3], False)
    assert "Equilibrium of 2 agents" in repr(found)


@pytest.mark.parametrize("A", [RPS + np.diag([0.3, 0, 0]), [[3, 1, 4], [1, 0, 9]]])
@pytest.mark.parametrize("sign", [1, -1])
def test_layers_are_solved_as_single_agents(A, sign):
    game = NetworkGame.layered(3, [2, 30, 5], A, scales=sign * np.arange(1, 38))
    found = nash_equilibrium(game)
    assert exploitability(game.expanded(), found.strategies) < 1e-9


def test_other_networks_are_solved_if_small():
    def ring(agents):
        edges = np.column_stack([np.arange(agents), np.roll(np.arange(agents), 1)])
        return NetworkGame.coordination(edges, [[3, 2], [2, 0]])

    assert nash_equilibrium(ring(3)).gap == 0
    with pytest.raises(InputError, match="no positive weights"):
        nash_equilibrium(ring(31))


def test_a_large_tangle_is_refused_unless_even_play_solves_it():
    pairs = np.sort(np.random.default_rng(0).integers(8000, size=(32_000, 2)))
    edges = np.unique(pairs[pairs[:, 0] < pairs[:, 1]], axis=0)
    assert nash_equilibrium(NetworkGame.zero_sum(edges, MP)).fully_mixed
    with pytest.raises(LimitError, match="to factorise"):
        nash_equilibrium(NetworkGame.zero_sum(edges, MP + np.diag([1, 0])))


def test_payoffs_on_which_the_linear_programme_goes_round_in_circles():
    rng = np.random.default_rng(0)
    edges = random_edges(rng, 5)
    shape = len(edges), 3, 3
    A = rng.normal(size=shape) * np.where(rng.random(shape) < 0.15, 1e12, 1)
    game = NetworkGame.zero_sum(edges, A)
    assert exploitability(game, nash_equilibrium(game).strategies) < 1e-2


def test_shares_below_what_the_linear_programme_would_round_to_zero():
    c = np.array([-1e-10, 1, 1, 1, 30])
    assert nash_equilibrium(NetworkGame.zero_sum([(0, 1)], [c, -c])).fully_mixed


def test_one_uneven_edge_is_seen_outside_the_sample_of_agents():
    agents = np.arange(60_000)
    edges, A = np.c_[agents[:-1], agents[1:]], np.tile([[1.0, -1], [-1, 1]], (59_999, 1, 1))
    assert conservation(NetworkGame.zero_sum(edges, A)).recurrent
    A[12_345, 0, 0] = 2
    with pytest.raises(LimitError, match="even mixtures"):
        conservation(NetworkGame.zero_sum(edges, A))
