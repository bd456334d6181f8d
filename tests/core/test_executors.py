import multiprocessing
import pickle
import random
import sys
import threading
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from functools import partial

import numpy as np
import pytest

from interplay.core.errors import InputError
from interplay.core.executors import Pool, match_call, results

RNG = np.random.default_rng(0)


class Agent:
    def __init__(self):
        self.dice = {"new": np.random.default_rng(1), "old": np.random.RandomState(1)}
        self.coin = random.Random(1)

    def act(self):
        return [*(die.random() for die in self.dice.values()), self.coin.random(), RNG.random()]


def draws(agent):
    return [*agent.act(), np.random.random(), random.random()]  # noqa: NPY002


def run(calls, executor, backlog=0):
    return results(partial(next, enumerate(calls), None), executor, backlog)


class Copying(Executor):
    def submit(self, call):
        future = Future()
        future.set_result(pickle.loads(pickle.dumps(call))())
        return future


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_no_two_workers_and_no_two_calls_draw_alike():
    drawn = []
    for _ in range(2):  # both workers are born with the same state
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            drawn += [row for _, row in run([partial(draws, Agent())] * 3, pool)]
    assert len(np.unique(drawn)) == 6 * 6


def test_a_generator_is_left_alone_on_threads_and_as_a_keyword():
    first, draw = np.random.default_rng(5).random(), np.random.Generator.random
    with ThreadPoolExecutor(1) as pool:
        assert list(run([partial(draw, np.random.default_rng(5))], pool)) == [(0, first)]
    ((_, point),) = run([partial(dict, rng=np.random.default_rng(5))], Copying())
    assert point["rng"].random() == first


def draw(_, rng):
    return rng.random()


def test_a_generator_that_is_a_keyword_of_play_does_not_repeat_itself():
    play = partial(draw, rng=np.random.default_rng(5))
    assert len({drawn for _, drawn in run([match_call(play, "a")] * 3, Copying())}) == 3


def test_a_generator_behind_a_lazy_import_is_reseeded(tmp_path, monkeypatch):
    (tmp_path / "lazy_dice.py").write_text("import random\nrandom.seed(0)\nDIE = random.Random(0)")
    (tmp_path / "lazy_play.py").write_text(
        "import random\nlazy import not_installed\nlazy from lazy_dice import DIE\n"
        "def play(): return [DIE.random(), random.random()] or not_installed"
    )
    monkeypatch.syspath_prepend(tmp_path)
    drawn = []
    for _ in range(2):  # each time, as the first call on a new worker
        drawn += [row for _, row in run([partial(__import__("lazy_play").play)], Copying())]
        del sys.modules["lazy_play"], sys.modules["lazy_dice"]
    assert len(np.unique(drawn)) == 4


def test_closing_cancels_the_backlog():
    release, started = threading.Event(), []

    def call(number):
        started.append(number)
        return number == 0 or release.wait(30)

    with ThreadPoolExecutor(1) as pool:
        with closing(run((partial(call, number) for number in range(99)), pool, 8)) as finished:
            assert next(finished) == (0, True)
        release.set()
    assert started in ([0], [0, 1])


@pytest.mark.parametrize("executor", [4, "threads", ThreadPoolExecutor])
def test_anything_else_is_refused(executor):
    with pytest.raises(InputError, match="executor must be"):
        Pool(executor)
