import json
import math

import numpy as np
import pytest

import interplay as ip
from benchmarks.bench_published import Arena, low_rank_game, mass_of, total_variation
from interplay.evaluation.opteval_entries import spread_pairs
from interplay.evaluation.runner import evaluate
from interplay.evaluation.scheduler import Scheduler
from interplay.evaluation.tally import Tally


def scores(payoffs):
    return (payoffs - payoffs.min()) / np.ptp(payoffs)


def win_rates(size, rank, seed=0):
    half = low_rank_game(size, rank // 2, seed)
    return scores(half - half.T)


@pytest.mark.parametrize("rank", [5, None])
def test_a_general_game_is_recovered_through_evaluate(rank):
    truth, budget = scores(low_rank_game(50, 5, 0)), int(0.6 * 50 * 5 * math.log(50))
    arena = Arena(truth, False, 0)
    board = evaluate(
        arena, range(50), budget, noisy=False, method="opteval", rank=rank, alpha=2, seed=0
    )
    assert (arena.played.sum(), arena.played.max(), arena.played.trace()) == (budget, 1, 0)
    assert board.completion.matrix == pytest.approx(truth, abs=1e-7)
    assert board.alpharank == pytest.approx(mass_of(truth, 2), abs=1e-7)
    assert json.loads(json.dumps(board.to_dict()))["completion"]["rank"] == 5


def test_win_rates_need_fewer_matches_than_a_general_game_has_unknowns():
    truth = win_rates(60, 4)
    board = evaluate(Arena(truth, False, 0), range(60), 420, noisy=False, method="opteval", seed=0)
    assert board.completion.antisymmetric
    assert board.game().payoffs[0] == pytest.approx(truth, abs=1e-7)


@pytest.mark.parametrize("size", [2, 3, 4, 7, 16])
def test_a_full_round_robin_is_ranked_exactly_whatever_its_rank(size):
    truth = 0.5 + ip.catalogue.random_game_of_skill(size, 3).payoffs[0] / 2
    board = evaluate(Arena(truth, False, 0), range(size), noisy=False, method="opteval", alpha=2)
    assert board.alpharank == pytest.approx(mass_of(truth, 2))


def test_the_default_budget_is_n_r_ln_n():
    scheduler = Scheduler(range(100), budget="default", noisy=False, method="opteval", rank=2)
    batch = np.array(scheduler.ask(10_000))
    assert len(batch) == math.ceil(200 * math.log(100))
    assert min(np.bincount(side).min() for side in batch.T) >= 5


@pytest.mark.parametrize("noisy", [False, True])
@pytest.mark.parametrize("budget", [1, 8, 25])
def test_any_budget_gives_a_leaderboard(noisy, budget):
    arena = Arena(win_rates(20, 2), noisy, 0)
    board = evaluate(arena, range(20), budget, noisy=noisy, method="opteval", seed=0)
    assert np.isfinite(board.alpharank).all()
    assert arena.played.sum() == budget


@pytest.mark.parametrize("noisy", [False, True])
def test_a_newcomer_gets_its_share(noisy):
    scheduler = Scheduler(range(30), noisy=noisy, method="opteval", rank=2, seed=0)
    for a, b in scheduler.ask(150):
        scheduler.tell(a, b, 0.5)
    scheduler.add(30)
    assert sum(30 in pair for pair in scheduler.ask(10)) >= 5


def test_noisy_matches_stay_on_the_chosen_entries_and_are_denoised():
    truth = win_rates(40, 2)
    arena = Arena(truth, True, 0)
    board = evaluate(arena, range(40), 20_000, method="opteval", rank=2, entries=400, seed=0)
    met = arena.played > 0
    assert (met == met.T).all()
    assert met.sum() == 400
    raw = arena.total[met] / arena.played[met] - truth[met]
    assert np.std(board.completion.matrix - truth) < 0.7 * np.std(raw)
    assert np.isfinite(board.low).all()


def test_noisy_payoffs_converge_even_if_the_rank_is_too_low():
    truth, rng = 0.5 + ip.catalogue.random_game_of_skill(8).payoffs[0] / 3, np.random.default_rng(0)
    board = evaluate(
        lambda a, b: truth[a, b] + rng.uniform(-0.02, 0.02),
        range(8),
        1000,
        method="opteval",
        rank=2,
        entries=56,
        seed=0,
    )
    assert board.completion.matrix == pytest.approx(truth, abs=0.01)


@pytest.mark.parametrize("antisymmetric", [False, True])
def test_payoffs_of_any_range(antisymmetric):
    truth = 1e6 * (win_rates(50, 4) if antisymmetric else low_rank_game(50, 4, 0)) - 3e6
    found = ip.opteval(lambda a, b: truth[a, b], range(50), rank=4, alpha=1e-7)
    assert found.completion.antisymmetric == antisymmetric
    assert found.alpharank == pytest.approx(mass_of(truth, 1e-7), abs=1e-8)
    assert "α-rank from 783 matches" in repr(found)


def test_a_small_general_game_is_played_in_both_orders():
    truth = np.random.default_rng(0).normal(size=(6, 6))
    found = ip.opteval(lambda a, b: truth[a, b], range(6), alpha=1)
    assert found.matches == 30
    assert found.alpharank == pytest.approx(mass_of(truth, 1))


@pytest.mark.parametrize("workers", [None, 3])
@pytest.mark.parametrize("size", [2, 3, 4, 12])
def test_evaluate_plays_a_general_game_in_both_orders(size, workers, tmp_path):
    truth = np.random.default_rng(size).random((size, size))
    arena = Arena(truth, False, 0)
    options = {"noisy": False, "method": "opteval", "alpha": 2, "log": tmp_path / "log.csv"}
    for budget in (size, None):  # the second run resumes
        board = evaluate(arena, range(size), budget, workers=workers, seed=0, **options)
    assert np.array_equal(arena.played, 1 - np.eye(size))
    assert board.alpharank == pytest.approx(mass_of(truth, 2))


def test_a_constant_sum_game_is_mirrored_only_three_times():
    arena = Arena(win_rates(12, 4), False, 0)
    evaluate(arena, range(12), noisy=False, method="opteval", seed=0)
    assert arena.played.sum() == 66 + 3


def test_a_table_has_no_seats_to_swap():
    table = ip.Matches.from_win_rates(win_rates(5, 2))
    scheduler = Scheduler(table.names, noisy=False, method="opteval")
    scheduler.include(table)
    assert scheduler.ask(5) == []


def test_noisy_general_payoffs_of_any_range():
    truth, rng = low_rank_game(30, 2, 0), np.random.default_rng(0)
    found = ip.opteval(
        lambda a, b: truth[a, b] + rng.uniform(-0.5, 0.5),
        range(30),
        budget=6000,
        noisy=True,
        bounds=(-3, 3),
        rank=2,
        entries=400,
        alpha=0.1,
    )
    assert not found.completion.antisymmetric
    assert np.std(found.completion.matrix - truth) < 0.08
    assert total_variation(found.alpharank, mass_of(truth, 0.1)) < 0.05


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"agents": [1]}, "at least two"),
        ({"agents": "aab"}, "distinct names"),
        ({"noisy": True}, "need bounds"),
        ({"budget": 2}, "budget"),
        ({"rank": 1.5}, "rank"),
        ({"completion": "svd"}, "completion methods"),
        ({"ranks": 2}, "does not take"),
        ({"play": lambda a, b: math.nan}, "finite number"),
    ],
)
def test_bad_input_is_explained(options, message):
    with pytest.raises(ip.InputError, match=message):
        ip.opteval(**{"play": pytest.fail, "agents": range(5)} | options)


def test_ties_survive_completion_at_infinite_alpha():
    skill = np.repeat([0.0, 1, 2], 12)
    truth = np.subtract.outer(skill, skill)
    found = ip.opteval(lambda a, b: truth[a, b], range(36), rank=2, alpha=math.inf)
    assert found.alpharank == pytest.approx((skill == 2) / 12)


def test_a_large_plan_is_even_and_keeps_to_the_open_pairs():
    tally = Tally(map(str, range(401)))
    tally.record(3, 1, 1.0)
    tally.barred[:50, 50:100] = tally.barred[50:100, :50] = True
    pairs = spread_pairs(tally, 4010, np.random.default_rng(0))
    assert len(pairs) == 4010
    assert [1, 3] in pairs.tolist()
    assert not tally.barred[*pairs.T].any()
    assert set(np.bincount(pairs.ravel())) <= {19, 20, 21}
