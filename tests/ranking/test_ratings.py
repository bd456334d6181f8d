import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.stats import norm

import interplay as ip
from interplay.ranking import fitted_prior, laplacian
from tests.leagues import coverage, simulate_league
from tests.support import DATA, hard_cases, needs_data

ELO = 400 / np.log(10)


def from_winners(rows):
    first, second, _ = zip(*rows, strict=True)
    scores = [0.5 if winner is None else float(winner == a) for a, _, winner in rows]
    return ip.Matches.from_results(first, second, scores)


def record(a, b, wins, losses, draws=0):
    return [(a, b, a)] * wins + [(a, b, b)] * losses + [(a, b, None)] * draws


@pytest.mark.parametrize("case", hard_cases("bradley_terry"))
def test_hard_cases(case):
    matches, expected = from_winners(case["input"]), case["expected"]
    default = ip.ratings(matches)
    assert np.all(np.isfinite(default.rating) & (default.high > default.low + 50))
    if not expected["mle_exists"] and expected["group_above"]:
        with pytest.raises(ip.InputError, match=f"'{expected['groups'][0][0]}' never dropped"):
            ip.ratings(matches, prior=None)
        return
    plain = ip.ratings(matches, prior=None)
    strength = expected.get("log_strength") or expected["log_strength_within_group"]
    exact = [1000 + ELO * strength[name] for name in plain.names]
    assert plain.rating == pytest.approx(exact, abs=1e-9)
    assert plain.group.max() + 1 == len(expected.get("connected_parts", [[]]))


@pytest.mark.parametrize("prior", [None, "auto"])
def test_a_table_of_win_rates(prior):
    table = [[0.5, 0.6, 0.8], [0.4, 0.5, 0.7], [0.2, 0.3, 0.5]]
    result = ip.ratings(ip.Matches.from_win_rates(table), prior)
    assert result.rating - 1000 == pytest.approx([102.748, 25.902, -128.650], abs=1e-3)
    assert np.isnan(result.low).all()
    assert np.isnan(result.superiority("0", "1"))
    assert result.best_rank.tolist() == result.worst_rank.tolist() == [1, 2, 3]


@needs_data
@pytest.mark.parametrize("name", ["food", "llmfao"])
def test_published_scores(name):
    result = ip.ratings(ip.read_matches(DATA / "matches" / f"{name}.csv"), prior=None)
    with (DATA / "matches" / f"{name}-golden.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["algorithm"] == "bradley_terry"]
    scores = {row["item"]: 400 * np.log10(float(row["score"])) for row in rows}
    difference = result.rating - [scores[name] for name in result.names]
    assert np.abs(difference - difference.mean()).max() < 1e-6


def test_two_agents_match_the_binomial_formulas():
    result = ip.ratings(from_winners(record("a", "b", 70, 30)), prior=None, anchor=("b", 1500))
    error = 1 / np.sqrt(100 * 0.7 * 0.3)
    assert result.rating == pytest.approx([1500 + ELO * np.log(7 / 3), 1500])
    assert result.high - result.rating == pytest.approx([1.959964 * ELO * error, 0])
    assert result.superiority("a", "b") == pytest.approx(norm.cdf(np.log(7 / 3) / error))
    assert result.superiority_table()[1] == pytest.approx([1 - result.superiority("a", "b"), 0.5])
    assert result.win_probability("a", "b") == pytest.approx(0.7)


@pytest.mark.parametrize(
    "league",
    [
        {"agents": 10, "per_pair": 40},
        {"agents": 12, "per_pair": 4, "draws": 0.5},
        {"agents": 80, "matches": 800},
        {"agents": 80, "matches": 200},
        {"agents": 100, "matches": 300, "spread": 3},
        {"agents": 60, "matches": 600, "band": 1, "spread": 3},
        {"agents": 60, "matches": 1500, "window": 0.3, "spread": 1.5},
        {"agents": 48, "matches": 1000, "division": 6, "spread": 1.5},
        {"agents": 4, "matches": 40, "window": 0.3, "spread": 2},
        {"agents": 6, "matches": 60, "window": 0.3, "spread": 2},
        {"agents": 10, "matches": 300, "window": 0.3, "spread": 1.5},
    ],
    ids=str,
)
def test_intervals_cover_the_truth(league):
    rng = np.random.default_rng(1)
    leagues = (simulate_league(rng, **league) for _ in range(80))
    hits = np.concatenate([coverage(ip.ratings(matches), truth) for matches, truth in leagues])
    assert 0.92 <= hits.mean() <= 0.99


def test_a_challenger_who_moves_first_does_not_hide_the_doubt_about_the_scale():
    rng = np.random.default_rng(0)
    leagues = [simulate_league(rng, 60, matches=600, band=3, advantage=0.3) for _ in range(15)]
    hits = [coverage(ip.ratings(log, advantage=True), truth).mean() for log, truth in leagues]
    assert np.mean(hits) > 0.93


def test_a_league_of_near_equals_keeps_most_of_its_scale():
    rng = np.random.default_rng(2)
    leagues = [simulate_league(rng, 60, matches=1000, band=10) for _ in range(20)]
    slopes = [np.polyfit(ELO * truth, ip.ratings(log).rating, 1)[0] for log, truth in leagues]
    assert 0.7 < np.mean(slopes) < 1  # the posterior's mode alone has 0.48


def test_an_unbeaten_newcomer_is_finite_wide_and_above_whom_it_beat():
    rows = record("a", "b", 140, 60) + record("b", "c", 140, 60) + record("new", "a", 3, 0)
    result = ip.ratings(from_winners(rows))
    width = result.high - result.low
    assert result.rating[0] < result.rating[3] < 1500
    assert width[3] > 2 * width[0]
    assert result.worst_rank[3] > result.best_rank[3] == 1


def test_a_league_without_upsets_is_ordered_with_confidence():
    rows = [row for a in range(8) for b in range(a) for row in record(str(a), str(b), 10, 0)]
    result = ip.ratings(from_winners(rows))
    assert result.best_rank.tolist() == result.worst_rank.tolist() == list(range(8, 0, -1))
    assert result.superiority("7", "0") > 0.9999


@pytest.mark.parametrize("agents", [16, 128, 512])
def test_a_knockout_says_nothing_of_the_spread(agents):
    """Every outcome of a knockout is equally likely at any spread, which leaves the hyperprior."""
    losers = np.arange(1, agents)
    result = ip.ratings(ip.Matches.from_results(losers & (losers - 1), losers, np.ones(agents - 1)))
    assert result.prior == pytest.approx([2 * ELO], rel=0.05)
    assert result.names[result.rating.argmax()] == "0"


def test_superiority_is_calibrated():
    rng, stated, true = np.random.default_rng(8), [], []
    for _ in range(60):
        matches, strength = simulate_league(rng, 40, matches=200, spread=1.5)
        table = ip.ratings(matches).superiority_table()
        likely = (table > 0.8) & (table < 0.99)
        stated.extend(table[likely])
        true.extend(np.greater.outer(strength, strength)[likely])
    assert np.mean(true) == pytest.approx(np.mean(stated), abs=0.02)


def test_the_prior_does_not_flatten_a_ladder():
    rows = [row for rung in range(19) for row in record(f"{rung:02}", f"{rung + 1:02}", 9, 1)]
    gaps = -np.diff(ip.ratings(from_winners(rows)).rating)
    assert np.all(gaps > 0.75 * ELO * np.log(9))


def test_groups_are_rated_as_if_alone():
    one, other = record("a", "b", 9, 3) + record("b", "c", 5, 5, 2), record("x", "y", 4, 0)
    both = ip.ratings(from_winners(one + other))
    alone = [ip.ratings(from_winners(rows)).low for rows in (one, other)]
    assert both.low == pytest.approx(np.concatenate(alone))
    assert both.group.tolist() == [0, 0, 0, 1, 1]
    assert np.isnan(both.superiority("a", "x"))
    assert np.isnan(both.win_probability("a", "x"))


def test_advantage_matches_a_general_optimiser_across_groups():
    rng = np.random.default_rng(2)
    first = rng.integers(8, size=900)
    second = first // 4 * 4 + (first + rng.integers(1, 4, size=900)) % 4
    score = (rng.random((2, 900)) < 0.62 + 0.05 * (first - second)).mean(axis=0)

    def loss(x):
        log_odds = x[first] - x[second] + x[8]
        return np.sum(np.logaddexp(0, log_odds) - score * log_odds)

    best = minimize(loss, np.zeros(9), tol=1e-10).x
    result = ip.ratings(ip.Matches.from_results(first, second, score), None, advantage=True)
    assert result.advantage.value == pytest.approx(ELO * best[8], abs=1e-3)
    assert result.rating == pytest.approx(1000 + ELO * best[:8], abs=1e-2)


def test_the_interval_of_the_advantage_covers_the_truth():
    rng = np.random.default_rng(3)
    leagues = (simulate_league(rng, 8, per_pair=10, advantage=0.4, draws=0.3) for _ in range(100))
    found = [ip.ratings(matches, advantage=True).advantage for matches, _ in leagues]
    assert 89 <= sum(low < 0.4 * ELO < high for _, low, high in found) <= 99


def test_an_advantage_that_cannot_be_told_from_strength():
    matches = from_winners(record("base", "a", 6, 4) + record("base", "b", 3, 7))
    with pytest.raises(ip.InputError, match="never change sides"):
        ip.ratings(matches, prior=None, advantage=True)
    _, low, high = ip.ratings(matches, advantage=True).advantage
    assert low < -100 < 100 < high


def test_iterative_and_direct_steps_agree(monkeypatch):
    matches, _ = simulate_league(np.random.default_rng(4), 60, matches=900, draws=0.2)
    direct = ip.ratings(matches)
    monkeypatch.setattr(laplacian, "DIRECT_NODES", 0)
    assert ip.ratings(matches).low == pytest.approx(direct.low, abs=1e-8)


def test_a_long_ladder_with_uneven_rungs_is_rated_exactly():
    """Conjugate gradients do not finish on it."""
    rungs = np.arange(400)
    played = 5 * np.exp(np.random.default_rng(0).uniform(0, 9, len(rungs))).round()
    names = [f"{agent:03}" for agent in range(len(rungs) + 1)]
    matches = ip.Matches.from_totals(names, rungs, rungs + 1, played, 0.6 * played, 0.6 * played)
    assert -np.diff(ip.ratings(matches, None).rating) == pytest.approx(ELO * np.log(1.5))


@pytest.mark.parametrize("operations", [1, 10**10])
def test_the_inverse_in_slices_is_the_pseudo_inverse(operations, monkeypatch):
    monkeypatch.setattr(laplacian, "SLICE_OPERATIONS", operations)
    rng, size, slices = np.random.default_rng(0), 270, []
    first, second = np.nonzero(
        np.triu(rng.random((size, size)) < 0.01, 2) | np.eye(size, k=1, dtype=bool)
    )
    weight, matrix = rng.lognormal(0, 2, len(first)), np.zeros((size, size))
    matrix[first, second] = matrix[second, first] = -weight
    expected = np.linalg.inv(matrix - np.diag(matrix.sum(axis=1)) + 1 / size) - 1 / size
    found = laplacian.Laplacian(size, first, second).inverse(weight, lambda: slices.append(1))
    np.testing.assert_allclose(found, expected, atol=1e-9)
    assert len(slices) == (9 if operations == 1 else 1)


@pytest.mark.parametrize("league", [{"spread": 3}, {"spread": 0.3}, {"band": 10}], ids=str)
def test_the_short_search_for_a_large_leagues_prior_changes_little(league, monkeypatch):
    matches, _ = simulate_league(np.random.default_rng(4), 310, matches=6000, **league)
    short = ip.ratings(matches)
    monkeypatch.setattr(fitted_prior, "MANY_AGENTS", 1000)
    full = ip.ratings(matches)
    assert np.max(np.abs(short.rating - full.rating) / (full.high - full.low)) < 0.02


@pytest.mark.parametrize("call", [ip.ratings, ip.cycles, ip.rank])
def test_progress_rises_to_its_total(call):
    heard = []
    call(
        ip.Matches.from_results("abc", "bca", [1, 1, 0]), progress=lambda *step: heard.append(step)
    )
    assert len(heard) > 1
    assert (np.diff([done for done, _ in heard]) > 0).all()
    assert heard[-1][0] == heard[-1][1]


results = st.lists(
    st.tuples(st.integers(0, 6), st.integers(0, 6), st.sampled_from([0, 0.5, 1, 0.25])), max_size=40
).filter(lambda rows: any(a != b for a, b, _ in rows))


@given(results, st.permutations(range(7)), st.randoms())
def test_order_sides_and_names_do_not_matter(rows, renamed, random):
    mixed = [
        (renamed[b], renamed[a], 1 - s) if random.random() < 0.5 else (renamed[a], renamed[b], s)
        for a, b, s in rows
    ]
    random.shuffle(mixed)
    one, other = (ip.ratings(ip.Matches.from_results(*zip(*r, strict=True))) for r in (rows, mixed))
    position = [other.names.index(str(renamed[int(name)])) for name in one.names]
    assert np.isfinite(one.rating).all()
    np.testing.assert_allclose(other.rating[position], one.rating, atol=1e-6)
    np.testing.assert_allclose(other.low[position], one.low, atol=1e-6)
    assert np.bincount(one.group, one.rating - 1000) == pytest.approx(0, abs=1e-8)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prior": 0}, "prior must be"),
        ({"prior": "flat"}, "prior must be"),
        ({"anchor": "alicee"}, "Close names: 'alice'"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ip.InputError, match=message):
        ip.ratings(from_winners(record("alice", "bob", 2, 1)), **options)


def test_online_elo():
    first_win = ip.online_elo(from_winners(record("a", "b", 1, 0)), k=200)
    assert first_win.rating.tolist() == [1100, 900]
    second_win = ip.online_elo(from_winners(record("a", "b", 2, 0)), k=200)
    assert (second_win.rating[0] - 1100) * 32 / 200 == pytest.approx(7.688098, abs=1e-6)
    late_loss = ip.online_elo(from_winners(record("a", "b", 1, 1)))
    assert late_loss.rating[0] < 1000
    with pytest.raises(ip.InputError, match="keep_order"):
        ip.online_elo(ip.Matches.from_win_rates([[0.5, 0.6], [0.4, 0.5]]))
