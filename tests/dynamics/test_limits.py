import threading
import time

import numpy as np
import pytest

from interplay import Game, catalogue, rules, simulate
from interplay.dynamics.blocks import run_blocks
from tests.guards import refuses_under_cap

RPS = catalogue.rock_paper_scissors()
PENNIES = Game.zero_sum([[1, -1], [-1, 1]])
WIDE = Game(np.zeros((1, 100_000)))


@pytest.mark.parametrize(
    ("game", "rule", "settings", "match"),
    [
        (RPS, rules.Replicator(), {"times": 1, "runs": 10**12, "start": "random"}, "saved"),
        (
            RPS,
            rules.Replicator(),
            {"times": 1, "runs": 8 * 10**7, "save": 9, "start": "random"},
            "saved",
        ),
        (RPS, rules.Replicator(), {"times": [1, 2], "runs": 8 * 10**7, "start": "random"}, "saved"),
        (RPS, rules.Replicator(), {"times": 1, "save": 10**12}, "saved"),
        (RPS, rules.BestResponse(), {"times": 1, "save": 10**12}, "saved"),
        (RPS, rules.FictitiousPlay(), {"steps": 10**12, "save": 10**12}, "saved"),
        (RPS, rules.FictitiousPlay(), {"steps": 10**20}, "rounds"),
        (WIDE, rules.RegretMatching(), {"steps": 1}, "working"),
        (PENNIES, rules.FTRL(), {"times": 1e9, "method": "leapfrog", "step": 1e-9}, "steps"),
    ],
)
def test_too_much_is_refused_before_it_is_allocated(game, rule, settings, match):
    refuses_under_cap(lambda: simulate(game, rule, **settings), match)


def test_too_large_a_statistic_is_refused():
    run = simulate(WIDE, rules.Replicator(), times=[0.0])
    refuses_under_cap(lambda: run.swap_regret, "saved")


def test_an_interrupt_does_not_wait_for_a_long_slice():
    released = threading.Event()

    def job(block):
        released.wait(10)
        yield 1.0

    def interrupt(done, total):
        raise KeyboardInterrupt

    began = time.perf_counter()
    with pytest.raises(KeyboardInterrupt):
        run_blocks(job, 1, 1, threads=1, progress=interrupt, cost=1e10)
    assert time.perf_counter() - began < 5
    released.set()
