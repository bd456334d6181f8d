import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import interplay as ip
from interplay.ranking import shares
from tests.leagues import simulate_league
from tests.support import data_files


@pytest.mark.parametrize("path", [p for p in data_files("m*/*") if "golden" not in p.id])
def test_every_real_file_ranks_with_no_options(path, monkeypatch):
    monkeypatch.setattr(shares, "DRAWS", (3, 3))  # most of the cost, and tested elsewhere
    board = ip.rank(ip.read_matches(path))
    assert np.isfinite(board.rating).all()
    assert np.isfinite(board.log_alpharank).all()
    assert np.bincount(board.group, board.alpharank) == pytest.approx(1)
    assert np.bincount(board.group, board.nash) == pytest.approx(1)
    assert (board.edges[0] @ board.nash[board.group == 0]).max() < 1e-7
    assert len(json.loads(json.dumps(board.to_dict(), allow_nan=False))["agents"]) == len(
        board.names
    )


@given(
    st.integers(2, 9),
    st.integers(0, 999),
    st.sampled_from([(1e-9, 0), (1e9, 0), (0.1, 7), (1, 1e9)]),
)
def test_units_and_order_do_not_matter(agents, seed, units):
    rng = np.random.default_rng(seed)
    payoffs, order = rng.integers(-3, 4, (agents, agents)), rng.permutation(agents)
    one = ip.rank(ip.Game.symmetric(payoffs))
    other = ip.rank(ip.Game.symmetric(payoffs[np.ix_(order, order)] * units[0] + units[1], order))
    for field in ("rating", "alpharank", "nash"):
        assert getattr(other, field) == pytest.approx(getattr(one, field)[order], abs=1e-6)
    assert [row["name"] for row in one.rows()] == [row["name"] for row in other.rows()]


def test_groups_are_ranked_apart_by_every_method():
    board = ip.rank(ip.Matches.from_results("abcx" * 9, "bcay" * 9, [1] * 36))
    assert board.alpharank == pytest.approx([1 / 3] * 3 + [1, 0])
    assert board.nash == pytest.approx([1 / 3] * 3 + [1, 0])
    assert [row["rank"] for row in board.rows(top=2)] == [1, 2, 1, 2]
    assert "2 groups that never met" in board.caveats[0]
    assert "in the largest group" in board.caveats[1]
    assert board.filled == 0


def test_an_unplayed_pair_is_not_a_tie():
    board = ip.rank(ip.Matches.from_results("ab" * 20, "bc" * 20, [1] * 32 + [0] * 8))
    assert board.game().payoffs[0, 0, 2] > 0.85
    assert board.nash.tolist() == [1, 0, 0]
    assert board.filled == pytest.approx(1 / 3)
    assert any(sentence.startswith("33% of pairs never met") for sentence in board.caveats)


def test_one_upset_does_not_overturn_the_ratings():
    first, second = "a" * 50 + "b" * 50 + "c", "b" * 50 + "c" * 50 + "a"
    board = ip.rank(ip.Matches.from_results(first, second, ([1] * 45 + [0] * 5) * 2 + [1]))
    assert board.alpharank[0] > 0.99


def test_a_clone_moves_no_nash_score():
    payoffs = ip.catalogue.random_game_of_skill(12, noise=2).payoffs[0]
    plain = ip.rank(ip.Game.symmetric(payoffs))
    cloned = [*range(12), plain.nash.argmax()]
    board = ip.rank(ip.Game.symmetric(payoffs[np.ix_(cloned, cloned)]))
    assert board.nash_score[:12] == pytest.approx(plain.nash_score)


def test_losers_are_ordered_by_alpharank():
    board = ip.rank(ip.catalogue.triangular(12))
    assert board.order("alpharank").tolist() == list(range(11, -1, -1))


def test_an_unmodelled_advantage_is_pointed_out():
    for advantage in (0, 0.6):
        matches, _ = simulate_league(np.random.default_rng(7), 8, per_pair=30, advantage=advantage)
        assert ("listed first does better" in ip.rank(matches).caveats[-1]) == bool(advantage)


def test_nobody_rates_highest_among_equals():
    drawn = ip.rank(ip.Matches.from_results("abc" * 9, "bca" * 9, [0.5] * 27))
    assert drawn.caveats[0] == "All agents have the same rating."
    clones = ip.rank(ip.Matches.from_results("abb" * 9, "cca" * 9, [1, 1, 0.5] * 9))
    assert clones.caveats[0] == "'a' and 'b' share the highest rating."


def test_a_slight_but_certain_misfit_is_not_called_zero():
    rates = 0.5 + ip.catalogue.elo_game(6).payoffs[0] / 2
    rates[0, 1], rates[1, 0] = rates[0, 1] + 0.01, rates[1, 0] - 0.01
    board = ip.rank(ip.Matches.from_win_rates(rates, matches_per_pair=10**6))
    assert "Ratings miss under 1% of" in " ".join(board.caveats)


def test_only_symmetric_games_rank():
    assert ip.rank(ip.Game.zero_sum([[0.5, 0.7], [0.3, 0.5]])).nash.tolist() == [1, 0]
    with pytest.raises(ip.InputError, match="both seats"):
        ip.rank(ip.catalogue.battle_of_the_sexes())
    with pytest.raises(ip.InputError, match="from_payoffs"):
        ip.rank(np.eye(2))


def test_alpharank_favours_nobody_in_an_even_cycle():
    rates = [[0.5, 0.9, 0.45], [0.1, 0.5, 0.545], [0.55, 0.455, 0.5]]
    board = ip.rank(ip.Matches.from_win_rates(rates))
    assert board.alpharank.argmax() != board.rating.argmax()
    assert board.alpharank == pytest.approx(1 / 3, abs=1e-3)
    assert "α-rank favours" not in " ".join(board.caveats)
