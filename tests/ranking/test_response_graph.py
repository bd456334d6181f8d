import math

import numpy as np
import pytest

from interplay.core.errors import InputError
from interplay.games.normal_form import Game
from interplay.ranking.alpharank import alpharank
from interplay.ranking.response_graph import response_graph
from tests.ranking.alpharank_oracle import leagues, many_player_games


def test_edges_lead_to_the_winner_and_the_cycle_is_the_sink():
    payoffs = [[0, -1, 1, 2], [1, 0, -1, 2], [-1, 1, 0, 2], [0, 0, 0, 0]]
    graph = response_graph(Game.symmetric(payoffs, ["rock", "paper", "scissors", "fold"]))
    assert graph.edges.tolist() == [[0, 1], [1, 2], [2, 0], [3, 0], [3, 1], [3, 2]]
    assert graph.gain.tolist() == [2] * 6
    assert graph.sinks == (("rock", "paper", "scissors"),)
    assert graph.sink.tolist() == [0, 0, 0, -1]
    assert "4 nodes, 6 edges, 1 sink" in repr(graph)


def test_each_strict_equilibrium_is_a_sink():
    graph = response_graph(Game([np.diag([2, 1])] * 2, [["stag", "hare"]] * 2))
    assert graph.sinks == (("stag, stag",), ("hare, hare",))
    assert graph.sink.tolist() == [[0, -1], [-1, 1]]


def test_a_tie_up_to_rounding_is_an_edge_each_way():
    graph = response_graph(Game.symmetric([[0, 0.1 + 0.2], [0.3, 0]]))
    assert graph.edges.tolist() == [[0, 1], [1, 0]]


def test_a_lone_profile_is_a_sink():
    assert response_graph(Game(np.ones((2, 1, 1)))).sinks == (("0, 0",),)


def test_edges_match_the_definition():
    game = many_player_games((3, 1, 4, 2))["ties"]
    profiles = list(enumerate(np.ndindex(game.shape)))
    expected = {
        (i, j)
        for i, s in profiles
        for j, t in profiles
        for movers in [np.flatnonzero(np.not_equal(s, t))]
        if len(movers) == 1 and game.payoffs[movers[0]][t] >= game.payoffs[movers[0]][s]
    }
    assert set(map(tuple, response_graph(game).edges.tolist())) == expected


@pytest.mark.parametrize("game", [*leagues(12).values(), *many_player_games((4, 3, 3)).values()])
def test_the_limit_of_alpharank_lives_on_whole_sinks(game):
    sink, support = response_graph(game).sink, alpharank(game, math.inf).mass > 0
    assert (sink[support] >= 0).all()
    assert (np.isin(sink, sink[support]) == support).all()


def test_a_bare_matrix_is_refused():
    with pytest.raises(InputError, match=r"Game\.symmetric"):
        response_graph(np.eye(2))
