import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import interplay as ip
from interplay.ranking.completion.optspace import trimmed
from interplay.ranking.low_rank.entries import Entries
from interplay.ranking.low_rank.graph import PairGraph

METHODS = ["gauss-newton", "optspace"]


def low_rank(rows, columns, rank, seed=0):
    rng = np.random.default_rng(seed)
    return rng.uniform(-1, 1, (rows, rank)) @ rng.uniform(-1, 1, (rank, columns))


def skew(size, rank):
    half = low_rank(size, size, rank // 2)
    return half - half.T


def hidden(matrix, share, seed=1):
    return np.where(np.random.default_rng(seed).random(matrix.shape) < share, matrix, np.nan)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("rank", [3, None])
def test_recovers_a_rectangular_matrix(method, rank):
    truth = low_rank(50, 70, 3)
    found = ip.complete(hidden(truth, 0.4), rank, method=method)
    assert (found.rank, found.antisymmetric, found.exact) == (3, False, True)
    assert found.matrix == pytest.approx(truth, abs=1e-7)
    assert found.held_out_error < 1e-6


@pytest.mark.parametrize("method", METHODS)
def test_win_rates_are_seen_to_be_antisymmetric_about_a_half(method):
    truth = 0.5 + skew(60, 4) / 10
    found = ip.complete(hidden(truth, 0.25), method=method)
    assert (found.rank, found.antisymmetric) == (4, True)
    assert found.offset == pytest.approx(0.5)
    assert found.matrix == pytest.approx(truth, abs=1e-7)


def test_one_triangle_is_enough_when_declared_antisymmetric():
    truth = skew(41, 4)
    upper = np.where(np.triu(np.ones((41, 41)), 1), hidden(truth, 0.6), np.nan)
    assert ip.complete(upper, 3, antisymmetric=True).matrix == pytest.approx(truth, abs=1e-7)


def test_wins_and_losses_that_add_up_by_chance_are_not_antisymmetric():
    table = np.where(np.triu(np.ones((12, 12)), 1), 1.0, np.nan)
    table[[1, 2, 3, 11], [0, 0, 0, 10]] = 0
    table[0, 0] = 0.5
    assert not ip.complete(table).antisymmetric


@settings(max_examples=8)
@given(st.sampled_from([1e-200, 1e-9, -3.0, 1e9, 1e200]), st.sampled_from([0, 7, -1e4]))
def test_units_do_not_matter(scale, shift):
    noise = np.random.default_rng(2).normal(0, 0.05, (50, 50))
    table = hidden(low_rank(50, 50, 2) + noise, 0.8)
    plain, scaled = ip.complete(table), ip.complete(scale * (table + shift))
    assert scaled.rank == plain.rank == 2
    assert scaled.matrix / scale - shift == pytest.approx(plain.matrix, abs=1e-3)
    assert scaled.held_out_error / abs(scale) == pytest.approx(plain.held_out_error, rel=1e-3)


def test_held_out_error_is_the_error_on_unseen_entries():
    truth = ip.catalogue.random_game_of_skill(100).payoffs[0]
    found = ip.complete(hidden(truth, 0.3))
    unseen = np.sqrt(np.mean((found.matrix - truth)[~found.observed] ** 2))
    assert found.held_out_error == pytest.approx(unseen, rel=0.15)
    assert not found.exact
    assert found.matrix[found.observed] == pytest.approx(truth[found.observed])


def test_pure_noise_is_not_fitted():
    found = ip.complete(hidden(np.random.default_rng(0).normal(size=(60, 60)), 0.5))
    assert np.abs(found.low_rank).mean() < 0.1


def test_weights_discount_noisy_entries():
    truth, rng = low_rank(60, 60, 2), np.random.default_rng(3)
    matches = rng.choice([1, 400], truth.shape)
    table = hidden(truth + rng.normal(size=truth.shape) / np.sqrt(matches), 0.6)
    weighted, plain = (ip.complete(table, 2, weights=w).low_rank for w in (matches, None))
    assert np.std(weighted - truth) < 0.2 * np.std(plain - truth)


def test_a_mask_and_a_zero_weight_both_mean_unknown():
    truth = low_rank(30, 30, 2)
    unknown = np.isnan(hidden(truth, 0.6))
    junk = np.where(unknown, 99.0, truth)
    assert ip.complete(np.ma.array(junk, mask=unknown)).matrix == pytest.approx(truth, abs=1e-7)
    assert ip.complete(junk, weights=~unknown).matrix == pytest.approx(truth, abs=1e-7)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("rank", [None, 1, 99])
@pytest.mark.parametrize(
    "table",
    [[[0, 1], [-1, 0]], [[1, 2], [3, np.nan]], np.zeros((4, 4)), hidden(np.full((5, 9), 3.0), 0.8)],
)
def test_tiny_and_constant_tables(table, rank, method):
    found, known = ip.complete(table, rank, method=method), ~np.isnan(table)
    assert np.isfinite(found.matrix).all()
    assert found.matrix[known] == pytest.approx(np.asarray(table)[known])
    json.dumps(found.to_dict(), allow_nan=False)


def test_a_row_with_too_few_entries_is_pointed_out():
    table = hidden(low_rank(40, 40, 3), 0.7)
    table[0], table[0, 0] = np.nan, 1
    assert "1 row or column has fewer entries than the rank" in repr(ip.complete(table, 3))


def test_optspace_trims_crowded_rows():
    first, second = np.array([0, 0, 0, 0, 1, 2, 3]), 4 + np.array([0, 1, 2, 3, 1, 2, 3])
    entries = Entries((4, 4), False, PairGraph(8, first, second), np.ones(7), np.ones(7))
    assert trimmed(entries).tolist() == [0, 0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ([1, 2, 3], {}, "at least 2×2"),
        ([[1, np.inf], [1, 1]], {}, r"Entry \[0, 1\] is infinite"),
        ([[1, 2], [np.nan, np.nan]], {}, "Nothing is known of row '1'"),
        ([[1, np.nan], [np.nan, 2]], {}, "No chain of known entries"),
        (np.ones((2, 3)), {"antisymmetric": True}, "is square"),
        (np.ones((2, 2)), {"rank": 0}, "rank must be"),
        (np.ones((2, 2)), {"method": "svd"}, "methods are"),
        (np.ones((2, 2)), {"weights": [1, 2]}, "weights has shape"),
        (np.ones((2, 2)), {"weights": -np.ones((2, 2))}, "at least 0"),
        (np.ones((2, 10_001)), {}, "past the limit"),
    ],
)
def test_bad_input_is_explained(table, options, message):
    with pytest.raises(ip.InputError, match=message):
        ip.complete(table, **options)
