import _thread
import json
import threading
import time

import numpy as np
import pytest
from scipy.integrate import simpson

from interplay import Game, InputError, LimitError, rules, simulate
from interplay.dynamics import plan
from interplay.dynamics.rounds import driver  # noqa: F401 (it must not import a patched limit)
from interplay.equilibria.responses import payoff_vectors

RPS = Game.symmetric([[0, -1, 1], [1, 0, -1], [-1, 1, 0]], ["rock", "paper", "scissors"])
WIDE = Game(np.random.default_rng(0).normal(size=(2, 2, 3)))
RULE = rules.Replicator()


def test_times():
    start = [0.5, 0.3, 0.2]
    whole = simulate(RPS, RULE, start, 10)
    assert np.array_equal(whole.times, np.linspace(0, 10, 101))
    assert whole.strategies[0][0] == pytest.approx(start, abs=1e-15)
    assert simulate(RPS, RULE, start, 10, save=1).times.tolist() == [10]
    some = simulate(RPS, RULE, start, [5, 5, 10])
    assert np.array_equal(some.profiles, whole.profiles[[50, 50, 100]])
    still = simulate(RPS, RULE, start, [0])
    assert still.average[0][0] == pytest.approx(start)


def test_starts():
    shared = simulate(WIDE, RULE, [[[0.5, 0.5], [0.1, 0.9]], [0.2, 0.3, 0.5]], 1, save=4)
    assert [x.shape for x in shared.strategies] == [(2, 4, 2), (2, 4, 3)]
    grid = simulate(RPS, RULE, np.full((2, 5, 3), 1 / 3), 1, save=4)
    assert (grid.regret.shape, grid.joint.shape) == ((2, 5, 4, 1), (2, 5, 4, 3, 3))
    drawn = [simulate(RPS, RULE, "random", [0], runs=500, seed=s).final[0] for s in (1, 1, 2)]
    assert np.array_equal(drawn[0], drawn[1])
    assert not np.array_equal(drawn[0], drawn[2])
    assert drawn[0].var(axis=0) == pytest.approx(1 / 18, rel=0.2)


def test_statistics_cover_the_time_between_saves():
    fine, coarse = (simulate(WIDE, RULE, times=8, save=save) for save in (2001, 2))
    (x, y), (u, v) = fine.strategies, payoff_vectors(WIDE, fine.strategies)

    def mean(values):
        return simpson(values, x=fine.times, axis=0) / 8

    earned = np.stack([np.vecdot(x, u), np.vecdot(y, v)], axis=1)
    assert fine.payoffs == pytest.approx(earned)
    assert coarse.average[1][-1] == pytest.approx(mean(y))
    assert coarse.joint[-1] == pytest.approx(mean(x[:, :, None] * y[:, None]))
    assert coarse.regret[-1] == pytest.approx([mean(u).max(), mean(v).max()] - mean(earned))
    swaps = mean(y[:, :, None] * (v[:, None] - v[:, :, None]))
    assert coarse.swap_regret[-1, 1] == pytest.approx(swaps.max(axis=1).sum())


def test_display():
    run = simulate(RPS, RULE, [0.5, 0.3, 0.2], 10, save=2)
    assert repr(run).splitlines()[2].split() == ["everyone", "rock", "0.5", "0.505043"]
    record = json.loads(json.dumps(run.to_dict()))
    assert (record["times"], record["actions"]) == ([0, 10], [["rock", "paper", "scissors"]])


@pytest.mark.parametrize("threads", [1, 2])
def test_progress_rises_to_the_number_of_runs(threads):
    seen = []
    options = {"runs": 130, "threads": threads, "progress": lambda *report: seen.append(report)}
    simulate(RPS, RULE, "random", 500, **options)
    assert seen == sorted(seen)
    assert seen[-1] == (130, 130)


@pytest.mark.parametrize("runs", [None, 200])
def test_ctrl_c_ends_a_long_run(runs):
    simulate(RPS, RULE, times=1)
    timer = threading.Timer(0.2, _thread.interrupt_main)
    began, before = time.perf_counter(), threading.active_count()
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        simulate(RPS, RULE, "random", 1e8, runs=runs, threads=2)
    timer.join()
    assert time.perf_counter() - began < 5  # it would take many minutes
    assert threading.active_count() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"game": np.eye(3)}, "Game.symmetric"),
        ({"rule": rules.Replicator}, r"Replicator\(\)"),
        ({"rule": "replicator"}, "Expected a rule"),
        ({"rule": [RULE, RULE]}, "one for each population"),
        ({"start": [0.5, 0.5]}, "shape"),
        ({"start": [1, 1, 1]}, "adds up to 3"),
        ({"start": "centre"}, "random"),
        ({"start": np.empty((0, 3))}, "no runs"),
        ({"start": np.eye(3), "runs": 2}, "holds 3 runs"),
        ({"start": "random", "seed": -1}, "seed"),
        ({"times": None}, "give times="),
        ({"steps": 10}, "not steps="),
        ({"times": []}, "list"),
        ({"times": -1}, "time 0"),
        ({"times": np.inf}, "finite"),
        ({"times": [2, 1]}, "1 follows 2"),
        ({"times": [1, 2], "save": 5}, "end time"),
        ({"rtol": 0}, "rtol"),
        ({"threads": 0}, "threads"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        simulate(**{"game": RPS, "rule": RULE, "times": 1} | arguments)


def test_too_much_output_is_refused():
    with pytest.raises(LimitError, match="Save fewer"):
        simulate(RPS, RULE, times=1, runs=10**6, save=10**6)
    run = simulate(Game.symmetric(np.eye(600)), RULE, times=1, save=1000)
    with pytest.raises(LimitError, match="Save fewer"):
        _ = run.joint


@pytest.mark.parametrize(("runs", "saved"), [(3, 101), (4, 11), (100, 2), (300, 1)])
def test_by_default_no_more_is_saved_than_fits(runs, saved, monkeypatch):
    monkeypatch.setattr(plan, "MAX_SAVED", 1000)
    flowing = simulate(RPS, RULE, times=2, runs=runs)
    rounds = simulate(RPS, rules.FictitiousPlay(), steps=500, runs=runs)
    assert (len(flowing.times), flowing.times[-1]) == (saved, 2)
    assert (len(rounds.times), rounds.times[-1]) == (saved, 500)
    assert len(simulate(RPS, rules.FictitiousPlay(), steps=50, runs=6).times) == 51


@pytest.mark.parametrize(
    ("rule", "length"),
    [
        (rules.Replicator(), {"times": 4}),
        (rules.BestResponse(), {"times": 4}),
        (rules.FictitiousPlay(), {"steps": 40}),
    ],
)
def test_rescaling_the_times_of_a_result_leaves_its_statistics_alone(rule, length):
    game = Game.zero_sum([[3, -1], [-2, 1]])
    changed, kept = (simulate(game, rule, **length) for _ in range(2))
    changed.times[:] *= 2
    assert np.array_equal(changed.regret, kept.regret)
