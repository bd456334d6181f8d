import json
from collections import Counter
from typing import get_args

import numpy as np
import pytest

import interplay as ip
from interplay.evaluation.edge_sampler import EdgeSampler, Layout, Plan, Sampler
from interplay.evaluation.runner import evaluate
from interplay.evaluation.scheduler import Scheduler

SAMPLERS = get_args(Sampler.__value__)
LADDER = np.array([[0.5, 0.9, 0.8], [0.1, 0.5, 0.85], [0.2, 0.15, 0.5]])


def coin(rates, seed=0):
    rng = np.random.default_rng(seed)
    return lambda a, b: float(rng.random() < rates[a, b])


def edge_set(graph):
    return set(map(tuple, graph.edges.tolist()))


def test_matches_needed_on_the_two_by_two_game():
    rates = np.array([[0.5, 0.85], [0.15, 0.5]])
    play, truth = coin(rates), edge_set(ip.response_graph(ip.Game([rates, 1 - rates])))
    runs = [
        ip.response_graph_ucb(lambda a, b: (win := play(a, b), 1 - win), (2, 2), seed=seed)
        for seed in range(11)
    ]
    assert all(edge_set(run.graph) == truth and not len(run.open_edges) for run in runs)
    assert np.median([run.matches for run in runs]) == pytest.approx(1222, abs=90)


@pytest.mark.parametrize("interval", ["hoeffding", "clopper-pearson"])
@pytest.mark.parametrize("sampler", SAMPLERS)
def test_three_players(sampler, interval):
    chances, rng = 0.5 + 0.4 * ip.catalogue.jordan_pennies().payoffs, np.random.default_rng(0)
    found = ip.response_graph_ucb(
        lambda *profile: np.where(rng.random(3) < chances[:, *profile], 5, -5),
        (2, 2, 2),
        sampler=sampler,
        interval=interval,
        bounds=(-5, 5),
    )
    truth = ip.Game(10 * chances - 5)
    assert not len(found.open_edges)
    assert edge_set(found.graph) == edge_set(ip.response_graph(truth))
    assert found.alpharank.mass == pytest.approx(ip.alpharank(truth).mass, abs=1e-6)


def test_a_tie_stays_open_and_actions_keep_their_names():
    payoff = {"x": 0.0, "y": 1.0, "z": 1.0}
    found = ip.response_graph_ucb(lambda a, b: (payoff[a], 0), [list("xyz"), 1], budget=300)
    assert found.open_edges.tolist() == [[1, 2]]
    assert found.matches == 300
    assert found.played[0, 0] < 40
    assert found.game.actions[0] == ("x", "y", "z")
    assert "1 of 3 edges open" in repr(found)
    json.dumps(found.to_dict())


@pytest.mark.parametrize(
    ("sampler", "shares"), [("uniform", [1, 1, 1, 1]), ("valence-weighted", [4, 4, 4, 2])]
)
def test_what_the_random_samplers_favour(sampler, shares):
    # Valences are 3, 1, 1, 1 in the star and 1, 1 in the lone pair.
    layout = Layout.of_pairs(np.array([[0, 1], [0, 2], [0, 3], [4, 5]]))
    edges = EdgeSampler(
        layout, Plan(sampler, "hoeffding", 0.9), np.ones(4), np.random.default_rng(0)
    )
    drawn = np.bincount([edges.choose() for _ in range(4000)]) / 4000
    assert drawn == pytest.approx(np.divide(shares, sum(shares)), abs=0.025)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sampler": "greedy"}, "samplers are"),
        ({"interval": "wald"}, "intervals are"),
        ({"confidence": 95}, "confidence"),
        ({"bounds": (1, 0)}, "bounds"),
        ({"budget": 3}, "each of the 4 profiles"),
        ({"alpha": -1}, "alpha"),
        ({"shape": 4}, "for each player"),
        ({"shape": (1, 1)}, "a choice of two"),
        ({"shape": (1000, 1000)}, "past the limit"),
        ({"play": lambda a, b: 1}, "must return 2 payoffs"),
        ({"play": lambda a, b: (2, np.nan)}, "bounds="),
    ],
)
def test_bad_input_is_explained(options, message):
    with pytest.raises(ip.InputError, match=message):
        ip.response_graph_ucb(**{"play": pytest.fail, "shape": (2, 2)} | options)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_one_population_stops_once_every_edge_is_settled(sampler):
    board = evaluate(coin(LADDER), range(3), 5000, method="rg-ucb", sampler=sampler, seed=0)
    assert not len(board.open_edges)
    assert board.matches.total < 1000
    assert board.alpharank.argmax() == 0


def test_the_budget_goes_to_the_tie_which_is_reported():
    rates = LADDER.copy()
    rates[1, 2] = rates[2, 1] = 0.7  # whoever is listed first has the edge
    play, calls = coin(rates), Counter()
    board = evaluate(
        lambda a, b: calls.update([a + b]) or play(a, b), range(3), 3000, method="rg-ucb", seed=0
    )
    assert calls[3] > 2400
    assert board.to_dict()["open_edges"] == [["1", "2"]]
    assert "still open in 1 of 3 pairs" in repr(board)


def test_exact_results_are_played_once():
    board = evaluate(
        lambda a, b: 0.5 if a + b == 1 else a > b, range(4), noisy=False, method="rg-ucb"
    )
    assert board.open_edges.tolist() == [[0, 1]]


def test_batches_out_of_order_a_newcomer_and_a_resumed_run():
    play, scheduler = coin(LADDER), Scheduler(range(2), method="rg-ucb", seed=0)

    def finish():
        waiting = []
        while waiting := waiting + scheduler.ask(8):
            for a, b in waiting[:-6:-1]:
                scheduler.tell(a, b, play(a, b))
            waiting = waiting[:-5]

    finish()
    scheduler.add(2)
    batch = scheduler.ask(6)
    assert Counter(map(sum, batch)) == {2: 3, 3: 3}
    for a, b in batch:
        scheduler.tell(a, b, play(a, b))
    finish()
    assert not len(scheduler.leaderboard().open_edges)
    scheduler.include(scheduler.matches)
    assert scheduler.ask() == []


def test_a_pair_that_always_fails_stays_open():
    play = coin(LADDER)
    board = evaluate(
        lambda a, b: None if a + b == 3 else play(a, b), range(3), 3000, method="rg-ucb", seed=0
    )
    assert board.open_edges.tolist() == [[1, 2]]
    assert board.matches.total < 1000
