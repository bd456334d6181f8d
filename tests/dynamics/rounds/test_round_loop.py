"""Draws, saves, statistics, mixed company and users' own rules."""

import tracemalloc

import numpy as np
import pytest

from interplay import Game, InputError, LimitError, SolverError, rules, simulate
from interplay.dynamics.rounds import driver
from interplay.equilibria.responses import cce_gap, ce_gap

RANDOM = np.random.default_rng(5).random((3, 3, 3, 4))
GAME = Game(RANDOM[:2, 0])
STILL = rules.Cross()  # where nothing is earned, it never moves


@pytest.mark.parametrize("rule", [rules.QLearning(), rules.FictitiousPlay()], ids=repr)
def test_a_run_ignores_saves_threads_and_the_other_runs(rule):
    full = simulate(GAME, rule, "random", steps=600, save=600, runs=150, seed=4, threads=1)
    few = simulate(GAME, rule, "random", steps=600, save=3, runs=65, seed=4, threads=2)
    assert few.times.tolist() == [200, 400, 600]
    for name in ("profiles", "joint", "swap_regret", "average_payoffs"):
        assert np.array_equal(getattr(few, name), getattr(full, name)[:65, 199::200])
    other = simulate(GAME, rule, "random", steps=600, save=3, runs=65, seed=5)
    assert not np.array_equal(other.joint, few.joint)


def test_draws_have_the_right_chances_and_are_independent():
    x, y = np.array([0, 0.2, 0, 0.8, 0]), np.array([0.5, 0.3, 0.2])
    run = simulate(Game(np.zeros((2, 5, 3))), STILL, [x, y], steps=400, save=1, runs=2000, seed=0)
    joint, chances = run.joint[:, 0], np.outer(x, y)
    assert not joint[:, x == 0].any()
    # Draws that were tied across rounds or runs would have another variance.
    assert joint.var(axis=0) == pytest.approx(chances * (1 - chances) / 400, rel=0.12)
    assert joint.mean(axis=0) == pytest.approx(chances, abs=2e-3)


def test_one_population_meets_an_independent_member():
    x = np.array([0.7, 0.3])
    run = simulate(Game.symmetric(np.zeros((2, 2))), STILL, x, steps=10**5, seed=0)
    assert run.joint[-1] == pytest.approx(np.outer(x, x), abs=5e-3)
    assert run.average[0] == pytest.approx(run.joint.sum(axis=-1))


@pytest.mark.parametrize(
    "company",
    [
        [rules.FictitiousPlay(), rules.QLearning(epsilon=0.2), rules.RegretMatching()],
        [rules.Cross(), rules.ExponentialWeights(), rules.FictitiousPlay()],
    ],
)
def test_statistics_of_mixed_company_are_those_of_the_rounds_played(company):
    game = Game(RANDOM)
    run = simulate(game, company, steps=60, seed=None)
    moves = [np.diff(own * run.times[:, None], axis=0) for own in run.average]
    joint = np.einsum("ti,tj,tk->tijk", *moves).cumsum(axis=0) / run.times[1:, None, None, None]
    assert run.joint[1:] == pytest.approx(joint, abs=1e-10)
    assert run.average_payoffs[1:] == pytest.approx(np.einsum("tijk,pijk->tp", joint, RANDOM))
    assert run.ce_gap == pytest.approx(ce_gap(game, run.joint), abs=1e-10)
    assert run.cce_gap == pytest.approx(cce_gap(game, run.joint), abs=1e-10)


def test_a_large_result_finds_the_same_means_by_replay(monkeypatch):
    eager = simulate(GAME, rules.Arthur(), steps=50, runs=3, seed=1)
    monkeypatch.setattr(driver, "_EAGER_AVERAGE", 0)
    lazy = simulate(GAME, rules.Arthur(), steps=50, runs=3, seed=1)
    assert np.array_equal(lazy.average[1], eager.average[1])


def test_memory_follows_what_is_saved():
    def peak(steps):
        tracemalloc.start()
        assert simulate(GAME, rules.RegretMatching(), steps=steps, save=5).ce_gap.shape == (5,)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    simulate(GAME, rules.RegretMatching(), steps=5).ce_gap.max()
    assert peak(500_000) < peak(10) + 50_000


def test_a_long_run_can_be_interrupted():
    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        simulate(GAME, rules.FictitiousPlay(), steps=10**15, progress=interrupt)


@pytest.mark.parametrize(
    ("rule", "options", "error", "message"),
    [
        (STILL, {"times": 5}, InputError, "give steps="),
        (STILL, {"steps": 5, "rtol": 1e-3}, InputError, "no rtol"),
        (STILL, {"steps": 1e30}, LimitError, "rounds"),
        (STILL, {"steps": 1e9, "save": 1e9}, LimitError, "Save fewer"),
        (STILL, {"steps": 5, "start": [[1] * 3, [1] * 4]}, InputError, "adds up to 3"),
        (rules.FictitiousPlay(), {"steps": 5, "start": [[0] * 3, [1] * 4]}, InputError, "zeros"),
        ([STILL, rules.Replicator()], {"steps": 5}, InputError, "cannot meet"),
        ([STILL, rules.ExponentialWeights(alternating=True)], {"steps": 5}, InputError, "turns"),
    ],
)
def test_bad_calls(rule, options, error, message):
    with pytest.raises(error, match=message):
        simulate(GAME, rule, **options)


def test_overflow_is_reported():
    with pytest.raises(InputError, match="Scale the payoffs down"):
        simulate(Game(1e305 * GAME.payoffs), rules.FictitiousPlay(), steps=10**4)
    with pytest.raises(SolverError, match="overflowed"):
        simulate(GAME, rules.ExponentialWeights(1e308), steps=10**4)


class Reinforce(rules.CustomRound):
    strength: float = 2.0
    fault: float = 0.0

    @staticmethod
    def update(x, memory, action, u, t, strength, fault):
        memory[action] += u[action]
        for a in range(len(x)):
            x[a] = memory[a] + strength / len(x) - fault * t
        if fault < 0:
            x[0] += np.random.random()  # noqa: NPY002


def test_a_users_rule_equals_the_built_in_one():
    own, built_in = (
        simulate(GAME, rule, steps=200, runs=70, seed=3)
        for rule in (Reinforce(), rules.ErevRoth(2))
    )
    assert np.abs(own.profiles - built_in.profiles).max() < 1e-12
    assert np.array_equal(own.regret, built_in.regret)


def test_a_users_mistakes_are_named():
    with pytest.raises(InputError, match="not negative"):
        simulate(GAME, Reinforce(fault=1), steps=20)
    with pytest.raises(SolverError, match="must not draw random numbers"):
        simulate(GAME, Reinforce(fault=-1), steps=20).regret.max()

    class Short(rules.CustomRound):
        @staticmethod
        def update(x, u):
            x[:] = u

    with pytest.raises(InputError, match=r"update\(x, memory, action, u, t\)"):
        simulate(GAME, Short(), steps=1)
