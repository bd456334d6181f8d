import functools
import itertools
import os
import random
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest

import interplay as ip
from interplay.evaluation.policy import METHODS

evaluate = functools.partial(ip.evaluate, method="uniform", seed=0)


class Recorded:
    def __init__(self, play=lambda a, b: a > b):
        self.play, self.calls = play, []

    def __call__(self, a, b):
        self.calls.append((a, b))
        return self.play(a, b)


@pytest.mark.parametrize("method", METHODS)
def test_the_same_seed_gives_the_same_matches(method):
    plays = [Recorded() for _ in range(3)]
    for play, seed in zip(plays, (1, 1, 2), strict=True):
        ip.evaluate(play, range(8), 40, method=method, seed=seed)
    assert plays[0].calls == plays[1].calls != plays[2].calls


def test_exact_results_are_asked_for_once_and_ranked_as_they_are():
    lead = np.random.default_rng(0).uniform(-0.25, 0.25, (6, 6))
    rates = 0.5 + lead - lead.T
    play = Recorded(lambda a, b: rates[a, b])
    board = evaluate(play, range(6), 1000, noisy=False, alpha=2)
    assert len(play.calls) == 15
    assert board.alpharank == pytest.approx(ip.alpharank(ip.Game.symmetric(rates), 2).mass)


def test_a_mapping_names_its_objects_and_a_second_run_resumes(tmp_path):
    agents, log, play = {"z": 3, "a, b": 1, "=m": 2}, tmp_path / "log.csv", Recorded()
    evaluate(play, agents, 10, log=log)
    evaluate(play, agents, 10, log=log)
    assert len(play.calls) == 10
    seen = []
    board = evaluate(play, agents, 12, log=log, progress=lambda *step: seen.append(step))
    assert seen == [(10, 12), (11, 12), (12, 12)]
    assert board.names == ("z", "a, b", "=m")
    again = ip.rank(ip.read_matches(log))
    assert dict(zip(again.names, again.rating, strict=True)) == pytest.approx(
        dict(zip(board.names, board.rating, strict=True))
    )


@pytest.mark.parametrize("workers", [None, 4])
def test_failures_use_budget_and_are_never_losses(workers, caplog):
    outcomes = itertools.cycle([0.5, None, 0.5, np.nan, 0.5, "1", 0.5, -1, 0.5, [0, 1]])
    play = Recorded(lambda a, b: next(outcomes))
    board = evaluate(play, range(5), 100, workers=workers)
    assert (len(play.calls), board.matches.total, len(board.failures)) == (100, 50, 50)
    assert np.ptp(board.rating) < 1e-6
    assert len(caplog.records) == 50
    assert "50 matches failed" in board.caveats[0]


@pytest.mark.parametrize("retries", [0, 2])
def test_a_pair_that_always_fails_is_tried_a_bounded_number_of_times(retries):
    play = Recorded(lambda a, b: 1 / (a + b != 1))
    board = evaluate(play, range(4), 100, retries=retries)
    assert (len(play.calls), len(board.failures)) == (100, retries + 1)
    assert "'0 v 1'" in board.caveats[1]


@pytest.mark.parametrize("method", METHODS)
def test_agents_that_always_fail_cost_little_and_win_nothing(method):
    rng = random.Random(0)
    play = Recorded(lambda a, b: None if {a, b} & {0, 11} else rng.random() < 0.5 + (a - b) / 60)
    board = ip.evaluate(play, range(30), 600, method=method, seed=0)
    assert 0 < len(board.failures) <= 2 * 18 + 3
    assert "kept failing: '0' and '11'." in board.caveats[1]
    assert board.alpharank[[0, 11]].tolist() == board.nash[[0, 11]].tolist() == [0, 0]


def test_an_unreliable_game_costs_no_agent_its_place():
    rng = random.Random(0)
    board = evaluate(lambda a, b: None if rng.random() < 0.4 else a > b, range(10), 3000)
    assert board.matches.total + len(board.failures) == 3000
    assert not any("Gave up on agents" in note for note in board.notes)


@pytest.mark.parametrize("size", [2, 100])
def test_if_everything_fails_the_cause_is_raised_early(size):
    play = Recorded(lambda a, b: 1 / 0)
    with pytest.raises(ip.MatchError, match="division by zero") as caught:
        evaluate(play, range(size), 10_000)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    assert len(play.calls) <= 50


def test_an_outage_ends_the_run_and_keeps_the_results():
    play = Recorded(lambda a, b: 1 / (len(play.calls) <= 200))
    with pytest.raises(ip.MatchError, match="last 50") as caught:
        evaluate(play, range(10), 10_000)
    assert caught.value.matches.total == 200


@pytest.mark.parametrize("pool", [None, 2])
def test_a_match_that_hangs_times_out(pool):
    release = threading.Event()
    play = Recorded(lambda a, b: release.wait() if len(play.calls) == 1 else 0.5)
    executor = pool and ThreadPoolExecutor(pool)
    try:
        board = evaluate(play, range(3), 10, timeout=0.3, executor=executor)
    finally:
        release.set()
    assert [each.reason for each in board.failures] == ["TimeoutError: no result within 0.3 s"]
    assert board.matches.total == 9


def test_an_executor_is_kept_full_and_left_open():
    together = threading.Barrier(3, timeout=30)
    with ThreadPoolExecutor(3) as pool:
        board = evaluate(lambda a, b: together.wait() / 2, range(4), 12, executor=pool)
        assert pool.submit(int).result() == 0
    assert board.matches.total == 12


def test_an_interrupt_keeps_what_was_played_and_frees_the_log(tmp_path):
    def play(a, b):
        if len(recorded.calls) == 8:
            raise KeyboardInterrupt
        return 1

    with pytest.raises(KeyboardInterrupt) as caught:
        evaluate(recorded := Recorded(play), range(4), 20, log=tmp_path / "log.csv")
    assert caught.value.matches.total == 7
    evaluate(recorded := Recorded(), range(4), 20, log=tmp_path / "log.csv")
    assert len(recorded.calls) == 13


def test_the_published_methods_keep_an_executor_full_and_keep_to_their_budgets():
    together = threading.Barrier(3, timeout=30)
    truth = np.outer(np.arange(1, 13), np.arange(12) % 5 + 1.0)
    with ThreadPoolExecutor(3) as pool:
        play = Recorded(lambda a, b: [together.wait() * 0 + a, b])
        graph = ip.response_graph_ucb(play, (2, 2), budget=30, executor=pool)
        assert (len(play.calls), graph.game.payoffs[0].tolist()) == (30, [[0, 0], [1, 1]])
        play = Recorded(lambda a, b: truth[a, b])
        found = ip.opteval(play, range(12), budget=90, rank=1, executor=pool)
    assert len(set(play.calls)) == len(play.calls) == found.matches == 90
    assert found.completion.matrix == pytest.approx(truth, abs=1e-5)


def crash(a, b):
    os._exit(1)


def test_a_broken_pool_is_an_error_and_no_hang():
    with (
        ProcessPoolExecutor(1, get_context("spawn")) as pool,
        pytest.raises(ip.MatchError, match="BrokenProcessPool"),
    ):
        evaluate(crash, range(4), 100, executor=pool)


LAZY_SCRIPT = """
lazy import wsgiref.headers
lazy from math import isqrt
def root(): return isqrt(4)
def width(a): return root() + len(wsgiref.headers.Headers([("a", "b")] * a))
"""


def test_a_dask_cluster_carries_on_when_a_worker_is_killed(interplay, tmp_path):
    distributed = pytest.importorskip("distributed")
    marker, rng = tmp_path / "killed", np.random.default_rng(0)

    def play(a, b):
        time.sleep(0.01)
        if (tmp_path / "log.csv").read_text().count("\n") > 10 and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), 9)
        return rng.random()  # Dask sends a copy of it with every match

    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        agents = [("sum", 1), ("sum", 2)]
        board = evaluate(play, agents, 40, log="log.csv", executor=client.get_executor())
        swept = ip.sweep(lambda a: rng.random(), {"a": [("sum", 1)] * 3}, executor=client)
        exec(LAZY_SCRIPT, script := {"__name__": "__main__"})
        assert ip.sweep(script["width"], {"a": [1]}, executor=client).values == [3]
        (tmp_path / "agents.txt").write_text("0\n1\n")
        arguments = ["--play", "expr {a} + 1 - {a} + 0 * {b}", "--budget", 6, "--method", "uniform"]
        status, output, _ = interplay(
            "evaluate", "agents.txt", *arguments, "--dask", cluster.scheduler_address
        )
    assert marker.exists()
    assert len(set(swept.values)) == 3
    scores = ip.read_matches("log.csv", keep_order=True).history.score
    assert len(set(scores)) == board.matches.total == 40  # no replay was taken from Dask's cache
    assert (status, output.splitlines()[0]) == (0, "2 agents, 6 matches.")
