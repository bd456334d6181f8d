import itertools
import json
import pickle
from collections import Counter

import numpy as np
import pytest

import interplay as ip
from interplay.evaluation.policy import METHODS


def uniform(agents="abcd", **options):
    return ip.Scheduler(list(agents), method="uniform", seed=0, **options)


def test_uniform_plays_whole_rounds_and_alternates_seats():
    scheduler = uniform()
    first = scheduler.ask(6)
    assert len(set(map(frozenset, first))) == 6
    assert Counter(first + scheduler.ask(6)) == Counter(itertools.permutations("abcd", 2))


def test_results_may_come_in_any_order_with_seats_swapped_or_unasked():
    scheduler = uniform(budget=5)
    asked = scheduler.ask(3)
    scheduler.tell(*asked[2], 1)
    scheduler.tell(*asked[0][::-1], 0.25)
    assert (scheduler.pending, scheduler.spent) == (1, 3)
    scheduler.tell(*asked[2], np.True_)
    assert (scheduler.pending, scheduler.matches.total, len(scheduler.ask(9))) == (1, 3, 1)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("noisy", [True, False])
def test_every_method_takes_batches_late_results_failures_and_newcomers(method, noisy):
    rng = np.random.default_rng(0)
    scheduler = ip.Scheduler(range(8), method=method, noisy=noisy, budget=200, seed=0)
    flying, told, calls = [], [], 0
    while (asked := scheduler.ask(4)) or flying:
        flying += asked
        calls += len(asked)
        a, b = flying.pop(rng.integers(len(flying)))
        if rng.random() < 0.1:
            scheduler.fail(a, b)
            continue
        chance = 1 / (1 + np.exp(b - a))
        scheduler.tell(a, b, rng.random() < chance if noisy else chance)
        told.append((a, b) if method == "opteval" else frozenset((a, b)))
        if len(told) == 5:
            scheduler.add(8)
    assert calls == scheduler.spent <= 200
    assert noisy or len(set(told)) == len(told)
    assert any(8 in pair for pair in told)
    assert scheduler.leaderboard().names == tuple(range(9))


def test_a_log_may_hold_agents_that_left_and_may_return(tmp_path):
    log = tmp_path / "log.csv"
    with uniform(log=log) as scheduler:
        for a, b in scheduler.ask(6):
            scheduler.tell(a, b, a < b)
    with uniform("cba", log=log, budget=8) as scheduler:
        board = scheduler.leaderboard()
        assert (board.names, board.matches.total, scheduler.spent) == (("c", "b", "a"), 3, 6)
        assert "3 earlier matches of agents no longer listed ('d')" in board.caveats[0]
        scheduler.add("d")
        assert (scheduler.matches.total, scheduler.spent, len(scheduler.ask(9))) == (6, 6, 2)


def test_resuming_with_the_same_seed_does_not_repeat_the_draws():
    def first_asked(count):
        scheduler = uniform(range(30))
        scheduler.include(ip.Matches.from_results([0] * count, [1] * count, [1] * count))
        return scheduler.ask(5)

    assert first_asked(1) == first_asked(1) != first_asked(2)


def test_agents_may_be_any_objects():
    agents = [np.zeros(2), np.zeros(2), lambda: 0, lambda: 1, object(), ("x", 1), 7, [1]]
    place = {id(agent): index for index, agent in enumerate(agents)}
    board = ip.evaluate(lambda a, b: place[id(a)] > place[id(b)], agents, method="uniform", seed=0)
    assert all(name is agent for name, agent in zip(board.names, agents, strict=True))
    assert board.order().tolist() == list(range(8))[::-1]
    assert board.superiority(agents[7], agents[0]) > 0.99
    assert json.loads(json.dumps(board.to_dict()))["agents"][1]["name"] == "7"
    assert board.win_rate(7, agents[0]) > 0.5
    assert "('x', 1)" in repr(board)
    assert ip.plot.leaderboard(board).axes


def test_standings_can_be_stored():
    board = ip.evaluate(lambda a, b: a > b, range(3), method="uniform")
    assert pickle.loads(pickle.dumps(board)).to_dict() == board.to_dict()


@pytest.mark.parametrize(
    ("agents", "options", "message"),
    [
        (["a"], {}, "at least two"),
        ("ab", {}, "list or a mapping"),
        (["a", "b", "a"], {}, "listed twice"),
        ([object(), object()], {}, "lasting name"),
        (["a", " a"], {}, "lasting name"),
        (["a", "b"], {"method": "best"}, "'adaptive'"),
        (["a", "b"], {"rank": 3}, "does not take 'rank'"),
        (["a", "b"], {"confidence": 0.9}, "does not take 'confidence'"),
        (["a", "b"], {"target": "top"}, "go together"),
        (["a", "b"], {"alpha": -1}, "alpha"),
        (["a", "b"], {"budget": 0}, "budget"),
        (["a", "b"], {"seed": -1}, "seed"),
        (range(6000), {}, "limit"),
    ],
)
def test_bad_settings_are_refused_before_a_log_is_made(tmp_path, agents, options, message):
    with pytest.raises(ip.InputError, match=message):
        ip.Scheduler(agents, log=tmp_path / "log.csv", **{"method": "uniform"} | options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("result", [("a", "z", 1), ("a", "a", 1), ("a", "b", 2), ("a", "b", "1")])
def test_a_bad_result_changes_nothing(result):
    scheduler = uniform()
    with pytest.raises(ip.InputError):
        scheduler.tell(*result)
    assert scheduler.spent == 0


def test_a_pair_alternates_within_one_list_however_lopsided_its_past():
    scheduler = ip.Scheduler(["x", "y"], seed=0)
    scheduler.include(ip.Matches.from_results(["x"] * 20, ["y"] * 20, [0, 1] * 10))
    assert scheduler.ask(4) == [("y", "x"), ("x", "y")] * 2


def test_a_source_without_sides_does_not_decide_who_goes_first():
    table, seats = ip.Matches.from_win_rates([[0.5, 0.6], [0.4, 0.5]], matches_per_pair=20), set()
    for seed in range(8):
        scheduler = ip.Scheduler(table.names, method="uniform", seed=seed)
        scheduler.include(table)
        seats.update(scheduler.ask())
    assert len(seats) == 2
