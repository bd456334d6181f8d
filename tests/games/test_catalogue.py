import numpy as np
import pytest

import interplay as ip
from interplay import catalogue
from tests.support import DATA, needs_data


@pytest.mark.parametrize(
    "name", ["triangular", "transitive", "elo-game", "disc", "random-game-of-skill"]
)
def test_games_of_skill_are_antisymmetric_and_bounded(name):
    payoffs = catalogue.load(f"{name}:30").payoffs[0]
    assert payoffs.shape == (30, 30)
    assert np.array_equal(payoffs, -payoffs.T)
    assert 0.3 < payoffs.max() <= 1


def test_every_name_loads_its_own_game():
    assert len({catalogue.load(name).title for name in catalogue.names()}) == len(catalogue.names())


@pytest.mark.parametrize(("name", "rank"), [("disc", 2), ("transitive", 2), ("blotto", 50)])
def test_ranks(name, rank):
    assert np.linalg.matrix_rank(catalogue.load(name).payoffs[0]) == rank


@needs_data
@pytest.mark.parametrize(("soldiers", "fields"), [(5, 3), (10, 4), (10, 5)])
def test_blotto_is_the_published_game(soldiers, fields):
    published = np.load(DATA / "metagames" / f"blotto_{soldiers}_{fields}.npz")["payoffs"]
    payoffs = catalogue.blotto(soldiers, fields).payoffs[0]
    np.testing.assert_allclose(payoffs / payoffs.max(), published, rtol=1e-6, atol=1e-12)


def test_payoffs_follow_the_rules():
    assert catalogue.travellers_dilemma().payoffs[:, 8, 3].tolist() == [3, 7]
    assert catalogue.public_goods(4).payoffs[:, 1, 1, 0, 0].tolist() == [0, 0, 1, 1]
    assert catalogue.volunteers_dilemma().payoffs[:, 0, 1, 0].tolist() == [2, 1, 2]
    assert catalogue.jordan_pennies().payoffs[:, 0, 0, 1].tolist() == [1, -1, 1]
    assert catalogue.load("Hawk_Dove: 1, 3").payoffs[0].tolist() == [[-1, 1], [0, 0.5]]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("chess", "has no 'chess'"),
        ("blotto:many", "soldiers, fields"),
        ("blotto:2.5", "whole number"),
        ("blotto:1000000,1000000", "past the limit"),
        ("public-goods:99", "past the limit"),
    ],
)
def test_bad_names(name, message):
    with pytest.raises(ip.InputError, match=message):
        catalogue.load(name)


@pytest.mark.parametrize(
    ("builder", "counts"),
    [
        (catalogue.blotto, (4, 3)),
        (catalogue.public_goods, (3,)),
        (catalogue.volunteers_dilemma, (3,)),
        (catalogue.travellers_dilemma, (2, 5)),
        (catalogue.elo_game, (4, 1, 7)),
        (catalogue.random_game_of_skill, (4, 1, 7)),
        (catalogue.disc, (4, 7)),
    ],
)
def test_whole_floats_serve_as_counts(builder, counts):
    plain, floats = builder(*counts), builder(*map(float, counts))
    assert floats.actions == plain.actions
    assert np.array_equal(floats.payoffs, plain.payoffs)


@pytest.mark.parametrize("name", ["blotto:100000,1", "disc:5,-1", "rock-paper-scissors:2,,1"])
def test_unusable_arguments_are_refused(name):
    with pytest.raises(ip.InterplayError):
        catalogue.load(name)


def test_only_its_own_names_are_listed():
    games = {name.replace("-", "_") for name in catalogue.names()}
    assert set(dir(catalogue)) == games | {"load", "names", "random_game"}
