import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import interplay as ip
from tests.networks import random_edges

PENNIES = [[1, -1], [-1, 1]]
# Version 1, as users have it on disk. Every later release must read these alike.
FROZEN = """{
  "kind": "network", "version": 1, "title": "Frozen",
  "players": ["ann", "bob", "zoë", "loner"],
  "actions": {"ann": ["h", "t"], "bob": ["h", "t"], "zoë": ["a", "b", "c"], "loner": ["x"]},
  "rates": {"bob": 2}, "regularisers": {"zoë": "euclidean"},
  "A": [[1, -1], [-1, 1]], "B": "zero-sum",
  "edges": [
    ["ann", "bob"],
    {"from": "zoë", "to": "ann", "A": [[1, "1/4"], [0, 2], [3, 0]], "B": "coordination"},
    {"from": "bob", "to": "zoë", "weight": 0.5, "A": [[1, 2, 3], [4, 5, 6]],
     "B": [[0, 0, 2], [4, 0, 0]]}
  ]
}"""
FROZEN_LAYERS = """{"kind": "network", "version": 1, "layers": 3, "width": [1, 2, 1],
  "scales": [1, 2, -1, 1], "A": [[1, -1], [-1, 1]], "B": "zero-sum"}"""


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("networks") / "game.json"


def read(path, text, encoding="utf-8"):
    path.write_text(text, encoding)
    return ip.read_game(path)


def matrices(game):
    return [[own.tolist() for own in game.edge_payoffs(edge)] for edge in range(game.n_edges)]


def assert_kept(game, path):
    ip.write_game(game, path)
    back = ip.read_game(path)
    assert matrices(back) == matrices(game)
    for name in "players", "actions", "regularisers", "sizes", "groups":
        assert list(getattr(back, name)) == list(getattr(game, name))
    assert (back.title, back.edges.tolist()) == (game.title, game.edges.tolist())
    return back


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_version_1(path, encoding):
    game = read(path, FROZEN, encoding)
    assert (game.title, game.players) == ("Frozen", ("ann", "bob", "zoë", "loner"))
    assert (game.sizes.tolist(), game.actions[2]) == ([2, 2, 3, 1], ("a", "b", "c"))
    assert game.regularisers.tolist() == ["entropy", "entropy", "euclidean", "entropy"]
    assert game.edges.tolist() == [[0, 1], [2, 0], [1, 2]]
    assert matrices(game) == [
        [PENNIES, [[-2, 2], [2, -2]]],
        [[[1, 0.25], [0, 2], [3, 0]]] * 2,
        [[[1, 2, 3], [4, 5, 6]], [[0, 0, 1], [2, 0, 0]]],
    ]
    assert_kept(game, path)


def test_numbers_as_other_programs_write_them(path):
    text = '{"kind": "network", "A": [[1, 0e-999]], "B": "zero-sum", "edges": [[0.0, 1.0]]}'
    assert read(path, text).edges.tolist() == [[0, 1]]
    with pytest.raises(ip.InputError, match="1e-999 would become 0"):
        read(path, text.replace("0e-", "1e-"))


def test_layers_of_version_1(path):
    game = read(path, FROZEN_LAYERS)
    assert game.edges.tolist() == [[0, 1], [0, 2], [3, 1], [3, 2]]
    assert [B[0][0] for _, B in matrices(game)] == [-2, 1, -2, 1]
    assert_kept(game, path)
    assert_kept(game.expanded(), path)


@given(st.integers(0, 2**32), st.booleans(), st.booleans(), st.booleans())
def test_nothing_is_lost(path, seed, shared, named, zero_sum):
    rng = np.random.default_rng(seed)
    count = rng.integers(3, 7)
    sizes, edges = rng.integers(2, 3 if shared else 4, count), random_edges(rng, count - 1)
    A, B = ([rng.normal(size=sizes[pair]) * 1e9 for pair in edges] for _ in "AB")
    game = ip.NetworkGame(
        edges,
        A[0] if shared else A,
        None if zero_sum else B,
        weights=rng.choice([1, 0.1, -3], len(edges)),
        rates=rng.uniform(0.5, 2, count),
        regularisers=rng.choice(["entropy", "tsallis"], count),
        sizes=sizes,
        players=["1", "0", 'a"b', "\ud800", "é\n", "=x"][:count] if named else None,
    )
    back = assert_kept(game, path)
    assert np.array_equal(back.rates, game.rates)
    assert np.array_equal(back.weights, game.weights)


def test_builders_stay_compact(path):
    assert_kept(ip.NetworkGame.constant_sum([(0, 1), (1, 2)], PENNIES, total=[1, 2]), path)
    assert_kept(ip.NetworkGame.zero_sum([], [], sizes=[2, 3]), path)
    assert_kept(ip.NetworkGame.coordination([(0, 1), (1, 3)], PENNIES), path)
    assert json.loads(path.read_text())["B"] == "coordination"
    ip.write_game(ip.NetworkGame.layered(4, 20_000, PENNIES), path)
    assert path.stat().st_size < 200
    assert ip.read_game(path).n_edges == 3 * 20_000**2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2, "new": 0}, "version 2, and this release reads up to version 1"),
        ({"kind": "tree"}, 'no kind "tree"'),
        ({"regularizers": "entropy"}, "Did you mean 'regularisers'"),
        ({"B": None}, r"Edge 0 \('a', 'b'\) has no \"B\""),
        ({"B": "opposite"}, '"zero-sum" or "coordination"'),
        ({"edges": [["a", "b"], ["b", "b"]]}, r"edge 1 \('b', 'b'\) is a self-loop"),
        ({"edges": [["a", "b", 2]]}, r'Edge 0 is \["a", "b", 2\]'),
        ({"edges": [["a", "b"], ["B ", "c"]]}, "has 'B ', and an earlier one 'b'"),
        ({"edges": [["a", 1]]}, "names are used too"),
        ({"edges": [{"from": 0, "to": 1, "wieght": 2}]}, "Edge 0 .* Did you mean 'weight'"),
        ({"edges": [{"from": 0, "to": 1, "A": [[1, "x"]]}]}, r'edge 0 \(0, 1\) must hold .* "x"'),
        ({"edges": [{"from": 0, "to": 1, "A": [[1], [1, 2]]}]}, r"edge 0 \(0, 1\) must be a rect"),
        ({"edges": [[0, 1], {"from": 1, "to": 2, "A": [[1]]}]}, "agent 1 has 2 actions"),
        ({"players": ["a", "c"]}, 'Edge 0 .* "b", who is not among'),
        ({"rates": {"c": 2}}, "names 'c'"),
        ({"rates": {"b": 0}}, "agent 'b' has 0"),
        ({"actions": ["x", "y", "z"]}, "agent 'a' has 3 actions"),
    ],
)
def test_mistakes_are_named(path, change, message):
    document = {"kind": "network", "A": PENNIES, "B": "zero-sum", "edges": [["a", "b"]]}
    with pytest.raises(ip.InputError, match=f"game.json: .*{message}"):
        read(path, json.dumps(document | change))


VALUES = st.recursive(
    st.sampled_from([None, True, 0, 1, 2, -1, 0.5, 1e308, 10**30, "", "ann", "zero-sum"]),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(st.sampled_from(["ann", "from", "to", "A", "weight"]), inner)
    ),
)


@settings(max_examples=20)
@given(st.sampled_from([FROZEN, FROZEN_LAYERS]), VALUES)
def test_no_value_crashes_the_reader(path, text, value):
    document = json.loads(text)
    for key in [*document, "sizes"]:
        try:
            assert read(path, json.dumps(document | {key: value})).n_players > 0
        except ip.InputError as error:
            assert str(error).startswith(str(path))  # noqa: PT017


def test_broken_json_and_wrong_options(path):
    with pytest.raises(ip.InputError, match=r"Line 2, .* trailing commas"):
        read(path, '{"kind": "network",\n "edges": [[0, 1],]}')
    with pytest.raises(ip.InputError, match="'A' appears twice"):
        read(path, FROZEN.replace('"version"', '"A"'))
    game = read(path, FROZEN)
    with pytest.raises(ip.InputError, match="holds a whole game"):
        ip.read_game(path, symmetric=True)
    with pytest.raises(ip.InputError, match=r"must end with \.json"):
        ip.write_game(game, path.with_suffix(".nfg"))


@pytest.mark.parametrize("rule", [ip.rules.FTRL(), ip.rules.FictitiousPlay()])
def test_a_saved_run_of_a_network_comes_back(path, rule):
    length = {"times": 3} if isinstance(rule, ip.rules.FTRL) else {"steps": 30}
    run = ip.simulate(read(path, FROZEN), rule, "random", runs=2, save=5, seed=0, **length)
    ip.write_trajectory(run, path.with_suffix(".npz"))
    back = ip.read_trajectory(path.with_suffix(".npz"))
    assert all(map(np.array_equal, back.strategies, run.strategies, strict=True))
    assert np.array_equal(back.regret, run.regret)
    assert back.payoffs == pytest.approx(run.payoffs)
