import numpy as np
import pytest

import interplay as ip
from tests.guards import refuses_under_cap

NAN = np.nan


def test_totals_by_pair_and_self_play():
    matches = ip.Matches.from_results("abbcc", "baacb", [1, 0.5, 1, 1, 0])
    assert matches.total == 4
    assert matches.notes == ("Set aside 1 match of self-play.",)
    assert np.array(matches.pairs).T.tolist() == [[0, 1, 3, 1.5, 1.25], [1, 2, 1, 1, 1]]
    assert np.array(matches.per_agent()).tolist() == [[3, 4, 1], [1.5, 2.5, 0]]


def test_groups_go_by_size_and_then_by_name():
    rates = np.full((7, 7), NAN)
    rates[0, 1] = rates[2, 3] = rates[4, 5] = rates[5, 6] = 0.6
    assert ip.Matches.from_win_rates(rates, "yzabmno").group.tolist() == [2, 2, 1, 1, 0, 0, 0]


def test_two_views_of_a_pair_are_averaged():
    matches = ip.Matches.from_win_rates([[0.5, 0.7, NAN], [0.4, 0.5, NAN], [0.2, NAN, 0.5]])
    assert matches.score == pytest.approx([0.65, 0.8])
    assert matches.total is None


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-9, 0), (3, 1e9)])
def test_payoffs_become_win_rates_in_any_units(scale, shift):
    payoffs = np.array([[0, 1, NAN], [-1, 0, 2], [4, -2, 0]]) * scale + shift
    assert ip.Matches.from_payoffs(payoffs).score == pytest.approx([0.625, 0, 0.75])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ip.Matches.from_results("ab", "ba", [1, 2]), "match 1 has 2"),
        (lambda: ip.Matches.from_results("ab", "b", [1, 0]), "two names and one score"),
        (lambda: ip.Matches.from_win_rates([[0.5, 60], [40, 0.5]], "ab"), "'a' has 60 against 'b'"),
        (lambda: ip.Matches.from_payoffs([[0, np.inf], [0, 0]]), "must be finite"),
        (lambda: ip.Matches.from_payoffs(np.eye(2), "aa"), "'a' repeated"),
        (
            lambda: ip.Matches.from_results(range(30_000), [0] * 30_000, [1] * 30_000),
            "past the limit",
        ),
        (
            lambda: ip.ratings(ip.Matches.from_results("a", "a", [1])),
            "no result between two agents",
        ),
    ],
)
def test_bad_input(build, message):
    with pytest.raises(ip.InputError, match=message):
        build()


@pytest.mark.parametrize("name", [None, NAN, np.float32("nan"), "", " "])
def test_a_missing_name_is_no_agent(name):
    with pytest.raises(ip.InputError, match=r"Match 1 has .* for a name"):
        ip.Matches.from_results(["a", "b"], ["b", name], [1, 0])


def test_a_masked_name_is_missing():
    with pytest.raises(ip.InputError, match="Match 1 has None for a name"):
        ip.Matches.from_results(np.ma.array([1, 2], mask=[0, 1]), [2, 3], [1, 0])


def test_whole_floats_and_integers_name_the_same_agents():
    matches = ip.Matches.from_results([1, 2, "nan"], [np.float64(2), 1.0, "1.0"], [1, 0, 1])
    assert matches.names == ("1", "1.0", "2", "nan")


def test_options_that_are_not_numbers_are_refused():
    matches = ip.Matches.from_results("ab", "bc", [1, 0])
    with pytest.raises(ip.InputError, match="not '3'"):
        ip.Matches.from_win_rates(np.full((2, 2), 0.5), matches_per_pair="3")
    with pytest.raises(ip.InputError, match="not '3'"):
        ip.online_elo(matches, k="3")
    with pytest.raises(ip.InputError, match="number of cycles"):
        ip.cycles(matches, most=-1)


def test_too_many_agents_are_refused_before_allocating():
    table, names = np.broadcast_to(0.5, (100_000, 100_000)), np.arange(100_000)
    refuses_under_cap(lambda: ip.Matches.from_win_rates(table), "100,000 agents")
    refuses_under_cap(lambda: ip.Matches.from_payoffs(table), "100,000 agents")
    refuses_under_cap(
        lambda: ip.Matches.from_results(names, names[::-1], table[0]), "100,000 agents"
    )


def test_long_lists_are_read_in_pieces(monkeypatch):
    monkeypatch.setattr("interplay.ranking.tables.PIECE", 2)
    assert ip.Matches.from_results("aaa", "bbb", [1, 0.5, 1]).score.tolist() == [2.5]
    assert ip.Matches.from_win_rates([[0.5, 0.75], [0.25, 0.5]]).score.tolist() == [0.75]
    with pytest.raises(ip.InputError, match="rectangular"):
        ip.Matches.from_win_rates([[0.5, 0.75], [0.25]])
