import json
import pickle

import networkx as nx
import numpy as np
import pytest

from interplay import Game, InputError, LimitError, NetworkGame
from tests.networks import MP, RPS

WIDE = np.arange(6.0).reshape(2, 3)


def test_one_edge_is_a_two_player_game():
    game = NetworkGame([(0, 1)], WIDE, WIDE**2)
    assert np.array_equal(game.to_normal_form().payoffs, Game([WIDE, WIDE**2]).payoffs)
    turned = NetworkGame([(1, 0)], WIDE, WIDE**2)
    assert np.array_equal(turned.to_normal_form().payoffs, [(WIDE**2).T, WIDE.T])


def test_builders():
    edges = [(0, 1), (2, 1)]
    assert np.array_equal(NetworkGame.zero_sum(edges, WIDE).edge_payoffs(1), [WIDE, -WIDE])
    assert np.array_equal(NetworkGame.coordination(edges, WIDE).edge_payoffs(1), [WIDE, WIDE])
    shared = NetworkGame.constant_sum(edges, WIDE, [1, 7], weights=[1, 2], rates=[1, 3, 5])
    assert np.array_equal(shared.edge_payoffs(-1), [10 * WIDE, 6 * (7 - WIDE)])
    assert NetworkGame.constant_sum(edges, WIDE).to_normal_form().payoffs.sum(0) == pytest.approx(2)


def test_a_shared_matrix_is_stored_once():
    game = NetworkGame.constant_sum(np.arange(2000).reshape(-1, 2), RPS)
    assert [table.shape for table in game.bundles[0][1:]] == [(1, 3, 3)] * 2


def test_the_game_keeps_its_own_copy():
    edges, A = np.array([[0, 1]]), MP.copy()
    game = NetworkGame.zero_sum(edges, A)
    edges[0], A[0] = 7, 9
    assert game.edges.tolist() == [[0, 1]]
    assert np.array_equal(game.edge_payoffs(0)[0], MP)


def test_isolated_agents():
    assert NetworkGame.zero_sum([(0, 3)], RPS).sizes.tolist() == [3] * 4
    assert NetworkGame.zero_sum([(0, 2)], WIDE, sizes=[2, 5, 3, 1]).n_players == 4
    assert NetworkGame.zero_sum([], MP, players="abc").sizes.tolist() == [2] * 3


def test_graphs_and_names():
    graph = nx.DiGraph([(2, 0), (0, 1)])
    graph.add_node(3)
    game = NetworkGame.zero_sum(graph, MP)
    assert (game.edges.tolist(), game.n_players) == ([[2, 0], [0, 1]], 4)

    graph = nx.Graph([("ann", "bo", {"A": WIDE, "w": 2}), ("bo", "cy", {"A": RPS, "w": 3})])
    game = NetworkGame.zero_sum(graph, "A", weights="w", actions=[["u", "d"], *[list("rps")] * 2])
    assert (game.players, game.actions[2]) == (("ann", "bo", "cy"), ("r", "p", "s"))
    assert np.array_equal(game.edge_payoffs(1)[0], 3 * RPS)
    assert NetworkGame.zero_sum([("b", "a")], MP, players="abc").edges.tolist() == [[1, 0]]
    assert "3 agents, 2 edges, 2 to 3 actions" in repr(game)
    assert json.dumps(pickle.loads(pickle.dumps(game)).to_dict()) == json.dumps(game.to_dict())


def test_layers():
    game = NetworkGame.layered(3, [1, 2, 1], WIDE, scales=[1, 2, -3, 4])
    assert game.sizes.tolist() == [2, 3, 3, 2]
    assert game.edges.tolist() == [[0, 1], [0, 2], [3, 1], [3, 2]]
    assert np.array_equal(game.edge_payoffs(3), [4 * WIDE, 3 * WIDE])

    huge = NetworkGame.layered(4, 100_000, RPS)
    assert (huge.n_edges, len(huge.links)) == (3 * 10**10, 3)
    assert "400,000 agents in 4 layers" in repr(huge)
    with pytest.raises(LimitError, match="edges to list"):
        huge.expanded()


@pytest.mark.parametrize(
    ("edges", "A", "options", "message"),
    [
        ([(0, 1), (2, 2)], MP, {}, r"edge 1 \(2, 2\) is a self-loop"),
        ([("a", "b"), ("b", "a")], MP, {}, r"edge 0 \('a', 'b'\) and on edge 1"),
        ([(0, 1), (1, 2)], WIDE, {}, r"agent 1 has 2 actions on edge 1 .* 3 on edge 0"),
        ([(0, 1), (1, 2)], [MP, RPS], {}, r"agent 1 has 2 actions on edge 0 .* 3 on edge 1"),
        ([(0, 1)], MP, {"sizes": 3}, "agent 0 has 3 actions as given"),
        ([(0, 1), (1, 2)], [MP, MP * np.inf], {}, r"A of edge 1 \(1, 2\) has inf"),
        ([(0, 1), (1, 2)], [MP, [1, 2]], {}, "A of edge 1 .* must be a matrix"),
        ([(0, 1), (1, 2)], [MP] * 3, {}, r"one for each edge \(2\)"),
        ([(0, 2)], WIDE, {}, "how many actions agent 1 has"),
        ([(0, -1)], MP, {}, "numbered from 0, but edge 0"),
        ([(0, 1.5)], MP, {}, "numbered from 0, but edge 0"),
        (np.ones((3, 3)), MP, {}, "adjacency"),
        ([], MP, {}, "needs an agent"),
        ([(0, 10**12)], MP, {}, "agents is past the limit"),
        ([(0, 1)], MP, {"rates": [1, 0]}, "positive, but agent 1 has 0"),
        ([(0, 1)], MP, {"weights": np.nan}, r"finite, but edge 0 \(0, 1\)"),
        ([(0, 1)], MP, {"regularisers": ["entropy", "l1"]}, "agent 1 has 'l1'"),
        ([(0, 1)], MP, {"actions": list("rps")}, "3 actions, but agent 0 has 2"),
        ([(0, 1)], MP, {"players": "aa"}, "distinct"),
        (nx.path_graph(2), "A", {}, "from 0 to 1 has no 'A'"),
    ],
)
def test_a_mistake_names_its_agent_or_edge(edges, A, options, message):
    with pytest.raises(InputError, match=message):
        NetworkGame.zero_sum(edges, A, **options)


def test_both_matrices_of_an_edge_have_one_shape():
    with pytest.raises(InputError, match=r"edge 0 \(0, 1\), A has the shape \(2, 3\)"):
        NetworkGame([(0, 1)], WIDE, WIDE.T)
