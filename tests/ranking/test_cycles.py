import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import interplay as ip
from tests.leagues import simulate_league


def firing_rate(runs, **league):
    rng = np.random.default_rng(5)
    leagues = (simulate_league(rng, **league)[0] for _ in range(runs))
    return np.mean([ip.cycles(matches, most=0).p_value < 0.05 for matches in leagues])


@pytest.mark.parametrize(
    "league",
    [
        {"agents": 6, "per_pair": 30},
        {"agents": 20, "per_pair": 1},
        {"agents": 16, "per_pair": 2, "draws": 0.3},
        {"agents": 50, "matches": 700},
    ],
    ids=str,
)
def test_fires_on_a_twentieth_of_transitive_leagues(league):
    assert 0.02 <= firing_rate(200, **league) <= 0.085


@pytest.mark.parametrize("draws", [0, 12])
@pytest.mark.parametrize("wins", [12, 200])
def test_one_busy_pair_beside_a_newcomer_shows_no_cycle(wins, draws):
    scores = [1, 0] * wins + [0.5] * draws
    first, second = "a" * len(scores) + "ccd", "b" * len(scores) + "abb"
    assert ip.cycles(ip.Matches.from_results(first, second, [*scores, 1, 1, 0])).p_value > 0.2


@pytest.mark.parametrize(
    "league", [{"agents": 8, "per_pair": 30}, {"agents": 60, "per_pair": 1}], ids=str
)
def test_finds_planted_cycles(league):
    assert firing_rate(20, cyclic=1.2, **league) >= 0.85


def table(game, **options):
    return ip.Matches.from_win_rates(0.5 + game.payoffs[0] / 2, game.actions[0], **options)


def test_shares_of_exact_tables():
    assert ip.cycles(table(ip.catalogue.rock_paper_scissors())).cyclic_share == pytest.approx(1)
    assert ip.cycles(table(ip.catalogue.elo_game(20))).transitive_share == pytest.approx(1)
    assert ip.cycles(table(ip.catalogue.triangular(20))).cyclic_share < 0.01


def test_noise_is_not_counted_as_cyclic():
    matches, _ = simulate_league(np.random.default_rng(6), 60, per_pair=3)
    assert ip.cycles(matches).cyclic_share < 0.06


@pytest.mark.parametrize(("agents", "per_pair"), [(3, 10), (12, 2), (12, 30)])
def test_draws_alone_fit_one_scale_perfectly(agents, per_pair):
    first, second = np.tile(np.triu_indices(agents, 1), per_pair)
    score = np.full(len(first), 0.5)
    result = ip.cycles(ip.Matches.from_results(first, second, score))
    assert not result.p_value < 1
    assert np.isnan(result.cyclic_share)


def test_a_star_cannot_be_tested():
    result = ip.cycles(ip.Matches.from_results("aaaaaa", "bbccdd", [1, 0, 1, 1, 0, 0.5]))
    assert np.isnan(result.p_value)
    assert result.strongest == ()


def test_cycles_are_named():
    result = ip.cycles(table(ip.catalogue.rock_paper_scissors(), matches_per_pair=20))
    assert result.p_value < 1e-6
    assert [str(cycle) for cycle in result.strongest] == ["paper > rock > scissors > paper"]


def test_a_longer_cycle_is_named_where_there_is_no_triangle():
    (cycle,) = ip.cycles(ip.Matches.from_results("bcdaa", "cdabe", [1] * 5)).strongest
    assert cycle == (tuple("abcd"), (1, 1, 1, 1))


@given(st.integers(3, 24), st.integers(0, 10**6))
def test_strongest_triangles_match_brute_force(agents, seed):
    game = ip.catalogue.random_game_of_skill(agents, noise=0.7, seed=seed)
    lead = game.payoffs[0]
    weakest = [
        min(lead[a, b], lead[b, c], lead[c, a])
        for a, b, c in itertools.permutations(range(agents), 3)
        if a < min(b, c)
    ]
    expected = sorted((0.5 + w / 2 for w in weakest if w > 0), reverse=True)[:5]
    found = [min(cycle.win_rates) for cycle in ip.cycles(table(game)).strongest]
    assert found == pytest.approx(expected)
