"""The figures of Du et al. (2021), and those that alternating least squares reaches."""

import math

import numpy as np
import pytest

import interplay as ip
from benchmarks import bench_published as published
from benchmarks.bench_published import largest_error, low_rank_game, mass_of, ranking_error
from tests.support import needs_data


def sampled(matrix, entries, seed):
    table = np.full(matrix.shape, np.nan)
    cells = np.random.default_rng([seed, 1]).choice(matrix.size, entries, replace=False)
    table.flat[cells] = matrix.flat[cells]
    return table


def test_rank_and_k_of_the_tabulated_games():
    for name, found, expected, _ in published.ranks():
        assert found == expected, name


# From uniform entries, alternating least squares recovers 0, 3, 16, 19 and 20 of 20 games at 0.4,
# 0.5, 0.6, 0.8 and 1 times n·r·ln n. At 0.4 there are fewer entries than unknowns.
@pytest.mark.parametrize(("multiple", "least"), [(0.6, 4), (1, 5)])
def test_exact_recovery_is_as_frequent(multiple, least):
    errors = []
    for seed in range(5):
        truth = low_rank_game(100, 5, seed)
        found = ip.complete(sampled(truth, int(multiple * 500 * math.log(100)), seed), 5)
        errors.append(largest_error(mass_of(found.matrix, 0.001), mass_of(truth, 0.001)))
    assert sum(error <= 1e-4 / 100 for error in errors) >= least


def test_opteval_meets_the_published_criterion_and_the_baselines_do_not():
    too_few, enough = published.exact_recovery([100], [0.4, 0.6], runs=2)
    assert (published.recovered(too_few), published.recovered(enough)) == (0, 2)
    for baseline in ("mean payoff", "uniform guess"):
        assert min(enough.errors["largest error"][baseline]) > 1e-4 / 100


@pytest.mark.parametrize(("matches", "error"), [(10, 0.22), (100, 0.066), (1000, 0.021)])
def test_error_falls_with_the_root_of_the_matches(matches, error):
    truth = low_rank_game(100, 5, 0)
    noise = np.random.default_rng(2).normal(size=truth.shape) / math.sqrt(matches)
    found = ip.complete(sampled(truth + noise, 3000, 0), 5)
    assert np.sqrt(np.mean((found.low_rank - truth) ** 2)) == pytest.approx(error, rel=0.12)


def test_blotto_from_a_fifth_of_its_entries():
    truth = published.blotto()
    table, mass = sampled(truth, truth.size // 5, 0), mass_of(truth, 0.001)
    found = mass_of(ip.complete(table, 16).matrix, 0.001)
    assert largest_error(found, mass) <= 1.7e-6
    assert ranking_error(found, mass) <= 0.0011
    assert largest_error(np.full(1001, 1 / 1001), mass) == pytest.approx(5.9e-5, rel=0.02)
    lead = np.nanmean(table, axis=1) - np.nanmean(table, axis=0)
    assert ranking_error(lead, mass) == pytest.approx(0.017, rel=0.3)


def test_a_smaller_blotto_is_recovered_at_its_full_rank():
    truth = ip.catalogue.blotto(5, 5).payoffs[0]
    found = ip.complete(sampled(truth, truth.size * 3 // 5, 0), 20, antisymmetric=True)
    assert found.matrix == pytest.approx(truth, abs=1e-6)


@needs_data
def test_kuhn_poker_is_hard_at_larger_alpha():
    result = published.compare("Kuhn", [published.metagame("kuhn_poker")] * 3, 8, 806, 1, 0)
    largest = result.errors["largest error"]
    assert largest["uniform guess"][0] == pytest.approx(0.15, abs=0.005)
    assert 1e-3 < np.median(largest["OptEval"]) < 0.31


def test_the_metrics():
    truth = mass_of(np.subtract.outer([0.0, 1, 2], [0, 1, 2]) / 2, 0.01)
    assert largest_error(truth[::-1], truth) == pytest.approx(0.503034 - 0.188794, abs=1e-6)
    assert ranking_error(truth[::-1], truth) == pytest.approx(6 / 9)
