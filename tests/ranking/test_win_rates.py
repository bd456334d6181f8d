from dataclasses import replace

import numpy as np
import pytest

import interplay as ip
from benchmarks.bench_prediction import log_loss
from interplay.ranking.low_rank.graph import PairGraph
from interplay.ranking.model.pairs import pair_law
from tests.leagues import play_at_random, share_coverage, simulate_league, true_win_rates
from tests.support import DATA, needs_data


def hide(rng, rates, share):
    hidden = np.triu(rng.random(rates.shape) < share, 1)
    hidden |= hidden.T
    return ip.Matches.from_win_rates(np.where(hidden, np.nan, rates)), hidden


def test_cycles_are_found_and_predict_better():
    rng = np.random.default_rng(0)
    rates = true_win_rates(rng, 60, cyclic=1.5)
    board = ip.rank(play_at_random(rng, rates, 4000))
    by_ratings = 1 / (1 + 10 ** (np.subtract.outer(board.rating, board.rating).T / 400))
    assert board.models[0].rank == 2
    assert np.std(0.5 + board.edges[0] - rates) < 0.5 * np.std(by_ratings - rates)
    assert board.win_rate("agent00003", "agent00007") == 0.5 + board.edges[0][3, 7]
    assert board.to_dict()["models"][0]["error"] == board.models[0].error


@needs_data
def test_a_few_lopsided_results_are_predicted_about_as_well_as_by_ratings():
    matches = ip.read_matches(DATA / "matches" / "cutechess_tournament.pgn")
    loss = log_loss(matches, np.random.default_rng(0))
    assert loss.change < 2 * loss.error


def test_no_cycles_are_invented():
    assert (
        ip.rank(simulate_league(np.random.default_rng(1), 60, matches=3000)[0]).models[0].rank == 0
    )


def test_exact_entries_are_kept_and_the_reported_error_is_that_of_hidden_ones():
    rng = np.random.default_rng(2)
    rates = true_win_rates(rng, 70, cyclic=1, deviation=0.4)
    matches, hidden = hide(rng, rates, 0.6)
    board = ip.rank(matches)
    wrong = 0.5 + board.edges[0] - rates
    assert np.abs(wrong[~hidden]).max() < 1e-15
    assert board.models[0].error == pytest.approx(np.std(wrong[hidden]), rel=0.12)


def test_a_table_of_low_rank_is_recovered_with_its_ties():
    rng = np.random.default_rng(3)
    u, v = rng.integers(-1, 2, (2, 60, 2))
    rates = 0.5 + (u @ v.T - v @ u.T) / 8
    board = ip.rank(hide(rng, rates, 0.4)[0])
    assert board.models[0].link == "linear"
    assert np.array_equal(0.5 + board.edges[0], rates)
    assert board.nash_low == pytest.approx(ip.nash_average(ip.Game.symmetric(rates)).weights)


def test_many_weak_planes_are_left_to_the_completion():
    rates = 0.5 + ip.catalogue.blotto(5, 5).payoffs[0] / 6
    board = ip.rank(hide(np.random.default_rng(0), rates, 0.55)[0], alpha=2)
    assert board.models[0].completion_share > 0.5
    assert np.mean(np.abs(0.5 + board.edges[0] - rates) < 1e-12) > 0.99


def test_a_blend_depends_on_neither_units_nor_order():
    rng = np.random.default_rng(1)
    rates = true_win_rates(rng, 30, 1.5, 0.3)
    table, order = np.where(hide(rng, rates, 0.4)[1], np.nan, rates), rng.permutation(30)
    one, other = (
        ip.rank(ip.Matches.from_payoffs(each), alpha=2)
        for each in (table, 1e6 * table[np.ix_(order, order)] - 7)
    )
    assert 0.01 < one.models[0].completion_share < 0.99
    for field in ("alpharank", "alpharank_high", "nash", "nash_high"):
        assert getattr(other, field) == pytest.approx(getattr(one, field)[order], abs=1e-6)


def test_neither_order_nor_names_change_anything():
    rng = np.random.default_rng(4)
    table = np.where(
        hide(rng, np.full((25, 25), 0.5), 0.3)[1], np.nan, true_win_rates(rng, 25, 1.5, 0.2)
    )
    order = rng.permutation(25)
    for count in (None, 30):
        one, other = (
            ip.rank(ip.Matches.from_win_rates(each, matches_per_pair=count), alpha=2)
            for each in (table, table[np.ix_(order, order)])
        )
        for field in ("alpharank", "alpharank_high", "nash", "nash_high"):
            assert getattr(other, field) == pytest.approx(getattr(one, field)[order], abs=1e-6)


def test_the_seed_moves_only_the_intervals():
    matches = ip.read_matches(ip.example_league())
    one, other = ip.rank(matches), ip.rank(matches, seed=1)
    assert np.array_equal(one.alpharank, other.alpharank)
    assert not np.array_equal(one.alpharank_high, other.alpharank_high)


def test_intervals_cover_the_truth():
    rng = np.random.default_rng(5)
    held = np.hstack([share_coverage(rng, 10, 900, 1.0, 2) for _ in range(12)])
    assert np.nanmean(held, axis=1).min() > 0.88


def test_intervals_narrow_with_more_matches_and_need_doubt():
    rates = 0.5 + np.array([[0, 1, -2], [-1, 0, 3], [2, -3, 0]]) / 10
    few, many, exact = (
        ip.rank(ip.Matches.from_win_rates(rates, matches_per_pair=n)) for n in (400, 40_000, None)
    )
    assert many.nash_high - many.nash_low == pytest.approx(
        (few.nash_high - few.nash_low) / 10, rel=0.4
    )
    assert np.isnan(exact.nash_low).all()


def test_a_ladder_is_not_flattened():
    rungs = np.arange(149)
    names = [f"{i:03}" for i in range(150)]
    totals = np.full((3, 149), [[100.0], [40.0], [40.0]])
    board = ip.rank(ip.Matches.from_totals(names, rungs, rungs + 1, *totals))
    assert board.win_rate("149", "000") > 0.999
    assert board.alpharank[-1] > 0.99


def test_the_first_move_is_taken_out_of_a_pairs_record():
    matches = simulate_league(np.random.default_rng(6), 8, per_pair=400, spread=0.0, advantage=0.8)[
        0
    ]
    kept = (matches.first + matches.second) % 2 == (matches.first < matches.second)
    columns = ("first", "second", "sided", "played", "score", "squares")
    one_sided = replace(matches, **{name: getattr(matches, name)[kept] for name in columns})
    assert np.abs(ip.rank(one_sided).edges[0]).max() > 0.15
    assert np.abs(ip.rank(one_sided, advantage=True).edges[0]).max() < 0.08


@pytest.mark.parametrize("tie_share", [0.0, 0.6])
def test_a_pairs_law_has_the_moments_asked_for(tie_share):
    law = pair_law(np.full(100_000, 0.62), np.full(100_000, 0.03), tie_share)
    drawn = law.draw(np.random.default_rng(0))
    assert (drawn.mean(), drawn.var()) == pytest.approx((0.12, 0.03), rel=0.02)
    assert np.array(law.moments())[:, 0] == pytest.approx([0.12, 0.03])


@pytest.mark.parametrize("size", [20, 600])
def test_dense_and_sparse_sums_are_the_matrix_products(size):
    rng = np.random.default_rng(size)
    matrix = np.triu(rng.random((size, size)) * (rng.random((size, size)) < 4 / size), 1)
    cells, (left, right) = np.nonzero(matrix), rng.random((2, size, 3))
    graph = PairGraph(size, *cells)
    assert graph.spread(matrix[cells], left, -1) == pytest.approx((matrix - matrix.T) @ left)
    assert graph.inner_both_ways(left, right)[1] == pytest.approx((right @ left.T)[cells])
