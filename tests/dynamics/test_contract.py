"""What every exported rule promises, whatever runs it."""

import dataclasses
import inspect
import pickle

import numpy as np
import pytest

from interplay import Game, InputError, NetworkGame, rules, simulate
from interplay.dynamics.rule import Rule
from interplay.equilibria.responses import cce_gap, ce_gap, exploitability

EXPORTED = [getattr(rules, name) for name in rules.__all__]
RULES = [
    *(
        kind()
        for kind in EXPORTED
        if inspect.isclass(kind) and issubclass(kind, Rule) and "Custom" not in kind.__name__
        if kind is not rules.GradientPlay  # its games have no mixed strategies
    ),
    rules.FTRL("euclidean"),
    rules.FTRL("tsallis"),
]
# Sixteenths from 0 to 1: rewards that every rule accepts, and that survive an offset exactly.
PAYOFFS = np.random.default_rng(7).integers(1, 16, (3, 3, 3, 4)) / 16
GAMES = {
    "one population": Game.symmetric(PAYOFFS[0, :, :, 0]),
    "rectangular": Game(PAYOFFS[:2, 0, :2]),
    "three players": Game(PAYOFFS[:, :2]),
}


def play(game, rule, start="random", **options):
    """A short run, in whichever kind of time the rule keeps."""
    try:
        return simulate(game, rule, start, times=5, save=6, seed=1, **options)
    except InputError as error:
        if "round by round" not in str(error):
            raise
    return simulate(game, rule, start, steps=50, save=6, seed=1, **options)


@pytest.mark.parametrize("kind", GAMES)
@pytest.mark.parametrize("rule", RULES, ids=repr)
def test_contract(rule, kind):
    game = GAMES[kind]
    run = play(game, rule, runs=70, threads=2)

    assert len(run.times) == 6
    for shares in (run.strategies, run.average):
        assert [x.shape for x in shares] == [(70, 6, size) for size in game.sizes]
        for x in shares:
            assert x.min() >= 0
            assert np.abs(x.sum(axis=-1) - 1).max() < 1e-12
    assert np.ptp(run.profiles, axis=1).max() > 1e-3

    joint, populations = run.joint, len(game.sizes)
    axes = tuple(range(2, joint.ndim))
    earned = np.stack([(joint * own).sum(axis=axes) for own in game.payoffs[:populations]], -1)
    assert run.average_payoffs == pytest.approx(earned, abs=1e-9)
    assert np.abs(run.ce_gap - ce_gap(game, joint)).max() < 1e-9
    assert np.abs(run.nash_gap - exploitability(game, run.strategies)).max() < 1e-12
    assert np.abs(run.average_nash_gap - exploitability(game, run.average)).max() < 1e-12
    assert np.abs(run.cce_gap - cce_gap(game, joint)).max() < 1e-9
    assert (run.swap_regret >= run.regret - 1e-9).all()

    assert np.array_equal(play(game, rule, runs=70, threads=1).profiles, run.profiles)
    single = play(game, rule, None)
    assert [x.shape for x in single.strategies] == [(6, size) for size in game.sizes]
    assert np.array_equal(pickle.loads(pickle.dumps(single)).regret, single.regret)
    assert type(rule).__name__ in repr(single)


@pytest.mark.parametrize("rule", RULES, ids=repr)
def test_a_network_plays_as_its_normal_form_does(rule):
    A, B = ([PAYOFFS[k, 0, :2], PAYOFFS[k, 1, :, :2], PAYOFFS[k, 2, :, :]] for k in (0, 1))
    network = NetworkGame([(0, 2), (1, 0), (1, 2)], A, B, weights=0.25, rates=[1, 0.5, 1])
    run = play(network, rule, runs=70, threads=2)
    same = play(network.to_normal_form(), rule, runs=70)

    for name in ("strategies", "average"):
        for ours, theirs in zip(getattr(run, name), getattr(same, name), strict=True):
            assert np.abs(ours - theirs).max() < 1e-7
    for name in ("payoffs", "average_payoffs", "regret", "swap_regret", "nash_gap"):
        assert np.abs(getattr(run, name) - getattr(same, name)).max() < 1e-7
    assert np.array_equal(play(network, rule, runs=70, threads=1).profiles, run.profiles)
    single = play(network, rule, None)
    assert np.array_equal(pickle.loads(pickle.dumps(single)).regret, single.regret)


@pytest.mark.parametrize("rule", RULES, ids=repr)
def test_agents_who_share_a_cohort_keep_to_their_own_edges(rule):
    triangle = np.array([(0, 1), (1, 2), (2, 0)])
    A, B = PAYOFFS[:2, :, :, :3] / 2
    small = NetworkGame(triangle, A, B)
    edges = (triangle + 3 * np.arange(25)[:, None, None]).reshape(-1, 2)
    large = NetworkGame(edges, np.tile(A, (25, 1, 1)), np.tile(B, (25, 1, 1)))
    start = np.random.default_rng(3).dirichlet(np.ones(3), 3)
    run = play(large, rule, np.tile(start, (25, 1)))

    assert len(run.arena.cohorts) <= 3
    assert np.abs(run.strategies.sum(axis=-1) - 1).max() < 1e-12
    assert np.abs(run.nash_gap - exploitability(large, run.strategies)).max() < 1e-12
    if run.times.dtype.kind == "f":  # rounds draw at random, and differently in each triangle
        alone = play(small, rule, start).strategies
        assert np.abs(run.strategies.reshape(25, *alone.shape) - alone).max() < 1e-7


@pytest.mark.parametrize("rule", [rule for rule in RULES if rule.relative], ids=repr)
def test_a_rule_of_differences_ignores_an_offset(rule):
    game = GAMES["rectangular"]
    shifted = play(Game(game.payoffs + 1e9), rule)
    assert shifted.profiles == pytest.approx(play(game, rule).profiles, abs=1e-12)


@pytest.mark.parametrize("rule", RULES, ids=repr)
def test_a_rule_is_frozen_settings(rule):
    assert pickle.loads(pickle.dumps(rule)) == rule
    with pytest.raises(dataclasses.FrozenInstanceError):
        rule.rate = 2
