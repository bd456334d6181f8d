import copy
import dataclasses
import json

import numpy as np
import pytest

import interplay as ip


def test_shapes_and_names():
    game = ip.Game(np.zeros((3, 2, 1, 3)), ["ab", "c", "def"])
    assert (game.n_players, game.shape, game.sizes) == (3, (2, 1, 3), (2, 1, 3))
    assert game.profile_names((1, 0, 2)) == ("b", "c", "f")
    assert json.loads(json.dumps(game.to_dict()))["actions"][2] == ["d", "e", "f"]


def test_only_symmetric_has_one_population():
    A = np.array([[3, 0], [5, 1]])
    assert ip.Game.symmetric(A).payoffs.tolist() == ip.Game([A, A.T]).payoffs.tolist()
    assert copy.deepcopy(ip.Game.symmetric(A)).sizes == (2,)
    assert ip.Game([A, A.T]).sizes == ip.Game.zero_sum(A).sizes == (2, 2)
    assert not ip.Game.zero_sum(A).payoffs.sum(axis=0).any()


def test_a_game_cannot_change():
    source = np.zeros((2, 2, 2))
    game = ip.Game(source)
    source[:] = 1
    assert not game.payoffs.any()
    with pytest.raises(ValueError, match="read-only"):
        game.payoffs[0, 0, 0] = 1
    with pytest.raises(dataclasses.FrozenInstanceError):
        game.title = "other"


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ip.Game.symmetric([[0, np.nan], [1, 0]], "ab"), r"gets nan at \(a, b\)"),
        (lambda: ip.Game.zero_sum([[0, np.inf]]), r"gets inf at \(0, 1\)"),
        (lambda: ip.Game(np.eye(3)), "Game.zero_sum"),
        (lambda: ip.Game([np.eye(2), np.eye(3)]), "rectangular"),
        (lambda: ip.Game.symmetric(np.ones((2, 3))), "square"),
        (lambda: ip.Game.symmetric(np.eye(2), "aa"), "'a' repeated"),
        (lambda: ip.Game.symmetric(np.eye(2), "abc"), "3 names"),
        (lambda: ip.Game.zero_sum([[1j]]), "complex"),
        (lambda: ip.Game(np.ones((2, 0, 2))), "needs an action"),
    ],
)
def test_bad_input(build, message):
    with pytest.raises(ip.InputError, match=message):
        build()


def test_names_stay_text_on_display():
    game = ip.Game.symmetric(np.eye(2), ["<script>", "\x1b[31m"])
    assert "&lt;script&gt;" in game._repr_html_()
    assert r"\x1b[31m" in repr(game)
    assert len(repr(ip.catalogue.triangular(500)).splitlines()) < 25


def test_a_masked_payoff_is_missing_and_not_what_lies_under_the_mask():
    table = np.ma.masked_equal([[0, 1, 9], [-1, 0, 2], [9, -2, 0]], 9)
    assert ip.Matches.from_payoffs(table).score.tolist() == [0.75, 1]
    for method in ("exact", "self-play"):
        with pytest.raises(ip.InputError, match="nan"):
            ip.solve_zero_sum(table, method=method)
