import json
import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.special import softmax

from interplay import Game, InputError, NetworkGame, energy, rules, simulate
from interplay.dynamics.network import small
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
REGULARISERS = ["entropy", "euclidean", "tsallis"]
PENNIES = NetworkGame.zero_sum([(0, 1)], MP)


def apart(ours, theirs):
    return max(np.abs(x - y).max() for x, y in zip(ours, theirs, strict=True))


@pytest.fixture(params=["as one product", "link by link"])
def either_way(request, monkeypatch):
    """A small network is also played as a large one is."""
    monkeypatch.setattr(small, "MOST_PAYOFFS", 10**4 if request.param == "as one product" else -1)


@pytest.mark.parametrize("seed", range(6))
def test_agrees_with_scipy_on_any_shapes(seed, either_way):
    rng = np.random.default_rng(seed)
    edges, sizes, rates = random_edges(rng, 6), rng.integers(1, 10, 6), rng.uniform(0.5, 2, 6)
    A, B = ([rng.normal(size=sizes[ends]) for ends in edges] for _ in range(2))
    weights, start = rng.normal(size=len(edges)), random_strategies(rng, sizes)

    def strategies(y):
        return [softmax(own) for own in np.split(y, np.cumsum(sizes[:-1]))]

    def field(_, y):
        x, u = strategies(y), [np.zeros(size) for size in sizes]
        for (i, j), a, b, weight in zip(edges, A, B, weights, strict=True):
            u[i] += rates[i] * weight * a @ x[j]
            u[j] += rates[j] * weight * x[i] @ b
        return np.concatenate(u)

    end = solve_ivp(field, (0, 1), np.log(np.concatenate(start)), "DOP853", rtol=1e-10, atol=1e-10)
    run = simulate(NetworkGame(edges, A, B, weights=weights, rates=rates), rules.FTRL(), start, 1)
    assert apart(run.final, strategies(end.y[:, -1])) < 1e-8


@pytest.mark.parametrize("actions", [2, 3, 5])
def test_one_matrix_plays_as_a_matrix_for_each_edge(actions, either_way):
    rng = np.random.default_rng(actions)
    edges, start = random_edges(rng, 9), random_strategies(rng, [actions] * 9)
    (A, B), weights = rng.normal(size=(2, actions, actions)), rng.normal(size=len(edges))
    shared = NetworkGame(edges, A, B, weights=weights)
    each = NetworkGame(edges, weights[:, None, None] * A, weights[:, None, None] * B)
    ends = [simulate(game, rules.FTRL(), start, 1).final for game in (shared, each)]
    assert apart(*ends) < 1e-9


def test_pennies_orbit():
    run = simulate(PENNIES, rules.FTRL("entropy"), coins(0.8, 0.5), [1, 7.003015])
    assert (
        pytest.approx(np.array([[0.699660, 0.255773], [0.8, 0.5]]), abs=1e-6)
        == run.strategies[..., 0].T
    )


def test_each_agent_has_its_regulariser_and_rate():
    rng = np.random.default_rng(1)
    edges, rates, names = random_edges(rng, 6), rng.uniform(0.5, 2, 6), REGULARISERS * 2
    start, each = random_strategies(rng, [3] * 6), list(map(rules.FTRL, names, rates, strict=True))
    game = NetworkGame.zero_sum(edges, RPS)
    expected = simulate(game.to_normal_form(), each, start, 2)

    by_rule = simulate(game, each, start, 2)
    assert len(by_rule.arena.cohorts) == 3
    assert apart(by_rule.strategies, expected.strategies) < 1e-7
    assert by_rule.payoffs == pytest.approx(expected.payoffs, abs=1e-7)

    own = NetworkGame.zero_sum(edges, RPS, rates=rates, regularisers=names)
    assert apart(simulate(own, rules.FTRL(), start, 2).strategies, expected.strategies) < 1e-7
    named, replicator = (
        simulate(own, r, start, 2) for r in (rules.FTRL("entropy"), rules.Replicator())
    )
    assert apart(named.strategies, replicator.strategies) < 1e-9


def test_unlike_rules_meet(either_way):
    game, start = balanced_network(np.random.default_rng(2), np.ones(4))[0], None
    each = [rules.Smith(), rules.Replicator(2), rules.Logit(), rules.Replicator(0.5)]
    run, expected = (simulate(g, each, start, 2) for g in (game, game.to_normal_form()))
    assert apart(run.strategies, expected.strategies) < 1e-7
    assert json.loads(json.dumps(run.to_dict()))["strategies"][3] == run.strategies[3].tolist()


def test_many_agents_take_turns_as_a_few_do():
    rule = rules.ExponentialWeights(alternating=True)
    start = np.random.default_rng(0).dirichlet(np.ones(3), 2)
    pairs = NetworkGame.zero_sum(np.arange(80).reshape(-1, 2), RPS)
    run = simulate(pairs, rule, np.tile(start, (40, 1)), steps=30)
    assert (
        apart(run.strategies[-2:], simulate(Game.zero_sum(RPS), rule, start, steps=30).strategies)
        < 1e-12
    )


def test_an_offset_rounds_nothing_away(either_way):
    plain, shifted = (NetworkGame.zero_sum([(0, 1), (1, 2)], RPS + c) for c in (0, 1e12))
    runs = [simulate(g, rules.FTRL(), "random", 5, seed=1).profiles for g in (plain, shifted)]
    assert np.array_equal(*runs)


def test_starts_and_shapes():
    game = NetworkGame.zero_sum([(0, 2)], RPS, players=["a", "b", "c"])
    start = np.random.default_rng(0).dirichlet(np.ones(3), (3, 5))
    run = simulate(game, rules.FTRL(), start, 1, save=4)
    assert run.strategies[2].shape == (5, 4, 3)
    assert np.shares_memory(run.strategies[2], run.profiles)
    assert run.final[1] == pytest.approx(start[1])
    assert np.array_equal(
        simulate(game, rules.FTRL(), start[:, 3], 1, save=4).profiles, run.profiles[3]
    )
    by_name = {"c": start[2], "a": start[0], "b": start[1]}
    assert np.array_equal(simulate(game, rules.FTRL(), by_name, 1, save=4).profiles, run.profiles)

    for wrong, message in [
        (by_name | {"d": start[0]}, "'d', who is not an agent"),
        ({"a": start[0], "c": start[2]}, "no strategy for agent 'b'"),
        (start.swapaxes(0, 1), "second axis"),
        ([[1, 0, 0], [1, 1, 0], [1, 0, 0]], "agent 'b' adds up to 2"),
        ([[1, 0, 0], [1, 0, 0], [2, -1, 0]], "agent 'c' has the probability -1"),
        ([[1, 0, 0], [1, 0], [1, 0, 0]], "agent 'b' needs the shape"),
    ]:
        with pytest.raises(InputError, match=message):
            simulate(game, rules.FTRL(), wrong, 1)


def test_a_large_result_is_held_once():
    game = NetworkGame.zero_sum(np.arange(2000).reshape(-1, 2), RPS)
    simulate(game, rules.FTRL(), "random", 1, save=2, seed=0)  # compiles
    tracemalloc.start()
    try:
        run = simulate(game, rules.FTRL(), "random", 1, save=1000, seed=0)
        assert tracemalloc.get_traced_memory()[1] < 1.5 * run.profiles.nbytes
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("reduce", [True, False])
def test_layered_check(reduce):
    game = NetworkGame.layered(2, 2, MP, scales=[[1, 2], [1, 0.5]])
    start = from_scores(1, -0.5, 0.3, 0.8)
    run = simulate(game, rules.FTRL(), start, [3.412312, 10], reduce=reduce)
    z = -np.diff(run.states[:, 1]).ravel()
    assert z == pytest.approx([0.741120, -1.017760, 0.323510, 0.811755], abs=1e-6)
    assert run.strategies[:, 0] == pytest.approx(start, abs=1e-6)
    assert energy(run) == pytest.approx(0.302694, abs=1e-6)
    assert run.dimension == (2 if reduce else 4)


@given(SEEDS)
@settings(max_examples=15)
def test_reduced_equals_full(seed):
    """Copy the agents of any network, scale them, shuffle them, and add one who is isolated."""
    rng = np.random.default_rng(seed)
    links, sizes = random_edges(rng, 4), rng.integers(2, 5, 4)
    kind = rng.permutation(np.repeat(np.arange(4), rng.integers(2, 4, 4)))
    scale, edges, A, B = rng.choice([-0.7, 0.3, 1.1], len(kind)), [], [], []
    for g, h in links:
        a, b = rng.normal(size=(2, sizes[g], sizes[h])) / 2
        for i, j in np.argwhere(np.outer(kind == g, kind == h)):
            edges.append((i, j))
            A.append(scale[i] * a + rng.normal(size=sizes[h]))
            B.append(scale[j] * b)
    game = NetworkGame(edges, A, B, sizes=[*sizes[kind], 3])
    each = [rules.FTRL(rng.choice(REGULARISERS), rng.uniform(0.5, 2)) for _ in game.sizes]
    start = [rng.dirichlet(np.ones(size), 2) for size in game.sizes]
    start[0][0] = np.eye(game.sizes[0])[0]
    reduced, full = (simulate(game, each, start, 2, save=3, reduce=r) for r in (True, False))

    assert reduced.dimension == (sizes - 1).sum()
    assert apart(reduced.strategies, full.strategies) < 1e-6
    assert apart(reduced.average, full.average) < 1e-4  # the Euclidean choice has kinks
    assert np.array_equal(pickle.loads(pickle.dumps(reduced)).regret, reduced.regret)


def test_layers_equal_their_edges():
    rng = np.random.default_rng(4)
    game = NetworkGame.layered(4, 12, RPS + np.eye(3) / 4, scales=rng.uniform(-1, 1, (4, 12)))
    start = rng.dirichlet(np.ones(3), 48)
    full = simulate(game.expanded(), rules.Replicator(), start, 3, reduce=False)
    for same in (game, game.expanded()):
        run = simulate(same, rules.Replicator(), start, 3)
        assert "Reduced from dimension 96 to 8" in repr(run)
        assert np.abs(run.states - full.states).max() < 1e-7
        assert np.abs(run.regret - full.regret).max() < 1e-7
    rounds = [simulate(g, rules.FictitiousPlay(), start, steps=20) for g in (game, game.expanded())]
    assert np.array_equal(rounds[0].profiles, rounds[1].profiles)


def test_agents_who_differ_slightly_are_kept_apart():
    star = [(0, 1), (0, 2), (0, 3)]
    game = NetworkGame.zero_sum(star, [RPS, RPS, RPS + np.diag([1e-10, 0, 0])])
    assert simulate(game, rules.FTRL(), "random", 1, seed=0, reduce=True).dimension == 6


def test_a_huge_unplayed_payoff_does_not_merge_agents(either_way):
    hidden = np.array([[1e18, -1e18], [0, 0], [0, 0]])
    A = [hidden + np.vstack([[0, 0], own]) for own in (MP, np.eye(2) * [2, 0.1])]
    game = NetworkGame([(0, 1), (0, 2)], np.vstack([[0, 0], -MP]), A)
    start = [[0, 0.3, 0.7], [0.4, 0.6], [0.8, 0.2]]
    runs = [simulate(game, rules.FTRL(), start, 2, reduce=r) for r in (True, False)]
    assert apart(runs[0].strategies, runs[1].strategies) < 1e-9


def test_means_notice_a_follower_who_switches_late():
    game = NetworkGame.zero_sum([(0, 1), (0, 2), (0, 3)], [[0.0, 1.0]])
    start = [[1], [0.99, 0.01], [1e-30, 1], [0.99, 0.01]]
    runs = [simulate(game, rules.FTRL(), start, 200, save=2, reduce=r) for r in (True, False)]
    assert runs[0].dimension == 1
    assert apart(runs[0].average, runs[1].average) < 1e-8


def test_leapfrog_check():
    for game in (PENNIES, Game.zero_sum(MP)):
        run = simulate(
            game, rules.FTRL(), coins(0.8, 0.5), 100, save=1001, method="leapfrog", step=0.1
        )
        assert np.abs(energy(run) - np.log(1.25)).max() == pytest.approx(4.51e-4, abs=5e-7)


def test_discrete_ftrl_gains_energy():
    rule = rules.ExponentialWeights(0.1, sampled=False)
    x = simulate(PENNIES, rule, coins(0.8, 0.5), steps=1000).final
    assert (0.5 * np.log(0.5 / x)).sum() == pytest.approx(3.014085, abs=1e-6)


@pytest.mark.parametrize(("method", "order"), [("leapfrog", 2), ("yoshida", 4)])
def test_symplectic_steps_have_their_order_and_no_drift(method, order):
    rng = np.random.default_rng(5)
    game, _ = balanced_network(rng, np.ones(5), bipartite=True)
    start = [rng.dirichlet(np.full(size, 4.0), 2) for size in game.sizes]
    exact = simulate(game, rules.FTRL(), start, [0, 1, 3], rtol=1e-13)
    runs = [
        simulate(game, rules.FTRL(), start, [0, 1, 3], method=method, step=h) for h in (0.05, 0.025)
    ]
    for name, expected in (("strategies", order), ("average", 2)):
        coarse, fine = (apart(getattr(run, name), getattr(exact, name)) for run in runs)
        assert np.log2(coarse / fine) == pytest.approx(expected, abs=0.1)

    H = energy(simulate(game, rules.FTRL(), start, 2000, save=401, method=method, step=0.1))
    errors = np.abs(H - H[:, :1])
    assert errors[:, -100:].max() < 3 * errors[:, :100].max() < 0.03


@pytest.mark.parametrize(
    ("rule", "options", "message"),
    [
        (rules.FTRL(), {"method": "leapfrog", "step": 0.1}, "odd cycle runs through 0, 1, 2"),
        (rules.FTRL(), {"method": "leapfrog"}, "needs step="),
        (rules.FTRL(), {"method": "rk4", "step": 0.1}, "one of leapfrog, yoshida"),
        (rules.FTRL(), {"step": 0.1}, "goes with method"),
        (rules.Smith(), {"method": "leapfrog", "step": 0.1}, "FTRL or Replicator"),
        (rules.Smith(), {"reduce": True}, "FTRL or Replicator"),
    ],
)
def test_options_that_do_not_apply(rule, options, message):
    with pytest.raises(InputError, match=message):
        simulate(NetworkGame.zero_sum([(0, 1), (1, 2), (2, 0)], MP), rule, times=1, **options)
