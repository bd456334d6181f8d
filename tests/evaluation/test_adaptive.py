import numpy as np
import pytest

import interplay as ip
from interplay.evaluation.runner import evaluate
from interplay.evaluation.scheduler import Scheduler
from tests.leagues import true_win_rates
from tests.support import DATA, needs_data


def tournament(rates, *, noisy=True, seed=0, **options):
    rng, played = np.random.default_rng(seed), []

    def play(a, b):
        played.append((a, b))
        return rng.random() < rates[a, b] if noisy else rates[a, b]

    return evaluate(play, range(len(rates)), noisy=noisy, alpha=2, seed=seed, **options), played


def error(board, rates):
    return np.abs(board.alpharank - ip.alpharank(ip.Game.symmetric(rates), 2).mass).sum() / 2


def test_exact_pairs_are_played_once_and_find_the_ranking():
    rates = true_win_rates(np.random.default_rng(0), 60, 0.3, deviation=1.0)
    board, played = tournament(rates, noisy=False, budget=500)
    assert len({frozenset(pair) for pair in played if pair[0] != pair[1]}) == 500
    baseline = tournament(rates, noisy=False, budget=500, method="uniform")[0]
    assert error(board, rates) < error(baseline, rates) / 4
    assert board.alpharank.sum() == pytest.approx(1)


@needs_data
@pytest.mark.parametrize(("noisy", "budget", "bound"), [(False, 990, 0.02), (True, 20_000, 0.15)])
def test_a_board_game(noisy, budget, bound):
    rates = 0.5 + np.load(DATA / "metagames" / "tic_tac_toe_sub100.npz")["payoffs"] / 2
    assert error(tournament(rates, noisy=noisy, budget=budget)[0], rates) < bound


def test_mass_that_is_spread_wide():
    rates = 0.5 + ip.catalogue.blotto(10, 3).payoffs[0] / 2
    errors = [error(tournament(rates, noisy=False, budget=429, seed=s)[0], rates) for s in range(3)]
    assert np.median(errors) < 0.18  # OptEval has about 0.2, and equal masses 0.22


@pytest.mark.parametrize("target", [{}, {"target": "nash"}, {"top": 1}, {"top": 9}])
@pytest.mark.parametrize("size", [2, 3, 6])
def test_a_small_exact_tournament_ends_with_every_pair(size, target):
    rates = true_win_rates(np.random.default_rng(size), size, 1.0)
    board, played = tournament(rates, noisy=False, budget=100, **target)
    assert len(played) == size * (size - 1) // 2
    assert error(board, rates) < 1e-12


@pytest.mark.parametrize("score", [0.0, 0.5])
@pytest.mark.parametrize("noisy", [False, True])
def test_results_that_never_vary(score, noisy):
    board = evaluate(
        lambda a, b: score if a < b else 1 - score, range(20), budget=150, noisy=noisy, seed=0
    )
    assert board.alpharank[-1] == pytest.approx(0.05 if score else 1, abs=0.02)


def test_nash_weights_as_the_target():
    rates = true_win_rates(np.random.default_rng(1), 50, 0.3, deviation=1.0)
    board, _ = tournament(rates, noisy=False, budget=450, target="nash")
    assert board.nash == pytest.approx(ip.nash_average(ip.Game.symmetric(rates)).weights, abs=1e-9)


def test_confidence_stops_early_with_the_right_top():
    strength = np.append([3.0, 2.5, 2.0], np.linspace(1, -2, 17))
    rates = 1 / (1 + np.exp(np.subtract.outer(strength, strength).T))
    board, played = tournament(rates, budget=20_000, top=3, confidence=0.9)
    assert set(board.order(top=3)) == {0, 1, 2}
    assert len(played) < 3000


def test_confidence_is_not_claimed_for_a_toss_up():
    assert len(tournament(np.full((4, 4), 0.5), budget=400, confidence=0.9)[1]) == 400


def test_groups_are_linked_first_and_newcomers_play():
    scheduler = Scheduler(list("abcxy"), seed=0)
    scheduler.include(ip.Matches.from_results("abcx" * 9, "bcay" * 9, [1] * 36))
    assert sum(agent in "xy" for agent in scheduler.ask(5)[0]) == 1
    scheduler.add("new")
    assert "new" in scheduler.ask()[0]


def test_large_batches_with_nothing_told():
    scheduler = Scheduler(range(12), noisy=False, seed=0)
    for a, b in scheduler.ask(20):
        scheduler.tell(a, b, 0.3)
    assert len({frozenset(pair) for pair in scheduler.ask(30) + scheduler.ask(30)}) == 66 - 20


def test_a_bad_tolerance_is_refused():
    with pytest.raises(ip.InputError, match="tolerance"):
        Scheduler(range(2), tolerance=5)


def test_exact_ties_all_round_share_the_mass_evenly():
    board = ip.evaluate(lambda a, b: 0.5, range(20), 60, noisy=False, seed=0)
    assert board.alpharank == pytest.approx(np.full(20, 0.05), rel=0.01)
