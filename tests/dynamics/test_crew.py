import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest

from interplay import NetworkGame, rules, simulate
from interplay.dynamics.crew import crew, share
from interplay.dynamics.network.arena import NetworkArena
from interplay.dynamics.routine import Routine, routine

AGENTS = 13_001


@pytest.fixture(scope="module")
def network():
    rng = np.random.default_rng(0)
    edges = np.unique(np.sort(rng.integers(AGENTS, size=(3 * AGENTS, 2))), axis=0)
    edges = rng.permuted(edges[edges[:, 0] < edges[:, 1]], axis=1)
    A, B = rng.normal(size=(2, len(edges), 3, 3))
    return NetworkGame(edges, A, B, sizes=[3] * AGENTS), edges, A, B


def play(game, threads, **options):
    options = {"save": 2, "rtol": 1e-3, "seed": 1, "threads": threads} | options
    return simulate(game, rules.FTRL(), "random", 0.3, **options).profiles


@routine
def note_first(first, last, out):
    for row in range(first, last):
        out[row, 0] = first


@routine
def note_ranges(x, out, scratch, numbers, indices):
    share(note_first, len(out), len(out), out)


def ranges():
    return Routine(note_ranges, rows=6)(np.zeros((1, 1))).ravel().tolist()


def test_a_loop_is_cut_only_for_the_thread_that_has_a_crew():
    before = threading.active_count()
    with crew(3):
        with crew(2):
            assert ranges() == [0, 0, 0, 3, 3, 3]
        assert ranges() == [0, 0, 2, 2, 4, 4]
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(ranges).result() == [0] * 6
    assert ranges() == [0] * 6
    assert threading.active_count() <= before


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_a_forked_leader_stands_in_for_its_helpers():
    def check():
        assert ranges() == [0, 0, 0, 3, 3, 3]

    with crew(2):
        check()
        child = multiprocessing.get_context("fork").Process(target=check, daemon=True)
        child.start()
        child.join(30)
    assert child.exitcode == 0


def test_the_leader_stands_in_for_helpers_that_cannot_start():
    with mock.patch.object(threading.Thread, "start", side_effect=RuntimeError), crew(3):
        assert ranges() == [0, 0, 2, 2, 4, 4]


def test_shared_links_are_each_played_once(network):
    game, edges, A, B = network
    x, (i, j) = np.random.default_rng(1).dirichlet(np.ones(3), AGENTS), edges.T
    expected = np.zeros_like(x)
    np.add.at(expected, i, np.einsum("eab,eb->ea", A, x[j]))
    np.add.at(expected, j, np.einsum("eab,ea->eb", B, x[i]))
    payoffs = NetworkArena(game, rules.FTRL()).payoffs(relative=False)
    with crew(4):
        earned = payoffs(x.T.reshape(-1, 1))
    assert np.abs(earned.reshape(3, -1).T - expected).max() < 1e-13


def test_one_run_is_the_same_on_any_number_of_threads(network):
    with ThreadPoolExecutor(3) as pool:
        alone, *shared = pool.map(lambda threads: play(network[0], threads), (1, 2, 3))
    assert all(np.array_equal(alone, each) for each in shared)


def test_blocks_of_an_ensemble_have_their_own_crews(network):
    assert np.array_equal(play(network[0], 1, runs=4), play(network[0], 4, runs=4))


def test_an_interrupt_dismisses_the_helpers(network):
    before, during = threading.active_count(), []

    def interrupt(done, total):
        during.append(threading.active_count())
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        simulate(network[0], rules.FTRL(), "random", 1000, save=2, threads=3, progress=interrupt)
    assert during[-1] >= threading.active_count() + 2
    assert threading.active_count() <= before
