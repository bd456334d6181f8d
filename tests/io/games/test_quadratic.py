"""The files of quadratic games, and of their play."""

import json
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

import interplay as ip
from interplay import InputError, QuadraticGame

# Files of version 1, which every later release must read. Never edit them.
FROZEN = {
    "jacobian": """{"kind": "quadratic", "version": 1, "title": "T", "players": ["a", "b"],
        "sizes": [1, 1], "jacobian": [[2, "1/3"], [0, 1.5]], "offset": [-3, 1],
        "externalities": [{"player": "b", "matrix": [[2, 0], [0, 0]], "constant": 5}]}""",
    "entries": """{"kind": "quadratic", "version": 1, "title": "T", "players": ["a", "b"],
        "entries": [[1, 1, 1.5], [0, 0, 2], [0, 1, "1/3"]], "offset": [-3, 1],
        "externalities": [{"player": 1, "entries": [[0, 0, 4]], "vector": [-3, 0],
        "constant": 5}]}""",
    "blocks": """{"kind": "quadratic", "version": 1, "title": "T", "players": ["a", "b"],
        "own": [2, [[1.5]]], "couplings": [{"player": "a", "other": "b", "block": "1/3"}],
        "offsets": [-3, [1]], "externalities": [{"player": "b", "constant": 14}]}""",
}
FROZEN_PLANT = """{"kind": "linear-quadratic", "version": 1, "A": 1, "B": [1, 1], "Q": 1,
    "R": [1, 1], "horizon": 2, "start": 1, "targets": [0, 0]}"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        (path := tmp_path / "game.json").write_text(text)
        return ip.read_game(path)

    return read


@pytest.mark.parametrize("form", FROZEN)
def test_version_1(read, form):
    game = read(FROZEN[form])
    assert (game.title, game.players, game.is_sparse) == ("T", ("a", "b"), form == "entries")
    assert game.exact_entries.values.tolist() == [2, Fraction(1, 3), Fraction(3, 2)]
    assert game.costs([3, 2]) == pytest.approx([2, 19])


def test_counts_may_be_in_quotes(read):
    assert read(FROZEN_PLANT.replace('"horizon": 2', '"horizon": "3"')).sizes == (3, 3)
    assert read('{"kind": "quadratic", "sizes": ["2"], "entries": [["1", "1", "4"]]}').sizes == (2,)


def test_version_1_of_a_plant(read):
    assert ip.nash_equilibrium(read(FROZEN_PLANT)).profile == pytest.approx([-4 / 11, -1 / 11] * 2)


@pytest.mark.parametrize(
    "game",
    [
        ip.tug_of_war(3),
        ip.LinearQuadraticGame("1/7", [[[1, 2]], 1], [1, 2], 1, 2, targets=[1, 2], players="é☃"),
        ip.consensus_game([[1, 0.3], [2, 1]], [1, 2], sparse.eye_array(150, k=1)),
        ip.bilinear_game([[Fraction(1, 10**20 + 1), np.pi]]),
        QuadraticGame(np.eye(2), ["1/3", 1e300], externalities=[(None, [0, 2], 1), None]),
        QuadraticGame({}, sizes=[2]),
    ],
    ids=range(6),
)
def test_games_come_back_as_they_were(game, tmp_path):
    ip.write_game(game, tmp_path / "game.json")
    again, x = ip.read_game(tmp_path / "game.json"), np.cos(np.arange(game.dimension))
    assert (type(again), again.to_dict()) == (type(game), game.to_dict())
    assert np.array_equal(again.exact_entries.values, game.exact_entries.values)
    assert again.costs(x) == pytest.approx(game.costs(x))


def test_the_tug_of_war_has_a_name():
    assert ip.read_game("Tug of war").to_dict() == ip.tug_of_war().to_dict()
    assert ip.catalogue.load("tug-of-war:3,10").to_dict() == ip.tug_of_war(3, 10).to_dict()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, 'needs a "jacobian"'),
        ({"version": 2, "future": 1}, "upgrade"),
        ({"jacobain": [[1]]}, "Did you mean 'jacobian'"),
        ({"jacobian": [[True]]}, "not true"),
        ({"jacobian": [["1,5"]]}, "'1,5'"),
        ({"jacobian": [[1, 2], [3]]}, "rectangular"),
        ({"jacobian": [[1]], "entries": []}, "both"),
        ({"entries": [[0, 0, 1], [0, 0, 2]]}, "twice"),
        ({"entries": [[0.5, 0, 1]]}, r"\[row, column, value\]"),
        ({"entries": [[1, 2, 1]], "sizes": [1, 1]}, "from 0 to 1"),
        ({"own": [1, 1], "couplings": [{"player": 0, "other": 1}]}, 'no "block"'),
        ({"own": [1, 1], "couplings": [{"player": 1, "other": 0, "block": [1, 2]}]}, "player 2"),
        ({"kind": "linear-quadratic", "A": 1}, 'no "B"'),
    ],
)
def test_mistakes_are_named(read, keys, message):
    with pytest.raises(InputError, match=f"game.json: .*{message}"):
        read(json.dumps({"kind": "quadratic"} | keys))


@pytest.mark.parametrize(("step_size", "runs"), [(0.01, None), (5, 2)])
def test_play_comes_back_as_it_was(tmp_path, step_size, runs):
    rule = ip.rules.GradientPlay(step_size, alternating=True)
    run = ip.simulate(ip.tug_of_war(2), rule, "random", steps=500, save=4, runs=runs, seed=0)
    ip.write_trajectory(run, tmp_path / "run.npz")
    assert ip.read_trajectory(tmp_path / "run.npz").to_dict() == run.to_dict()
    table = ip.trajectory_table(run)
    own = (table["player"] == "player 3") & (table["coordinate"] == 1)
    assert np.array_equal(table["value"][own], run.strategies[2][..., 1].ravel())
