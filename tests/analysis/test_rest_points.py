import itertools
import json
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import block_diag, null_space
from scipy.optimize import nnls, root

import interplay as ip
from interplay import catalogue
from interplay.analysis.rest.spectrum import inertia
from interplay.equilibria.responses import payoff_vectors, split


def velocity(game, profile):
    own = split(game, profile)
    return np.concatenate(
        [x * (u - x @ u) for x, u in zip(own, payoff_vectors(game, own), strict=True)]
    )


def drawn(shape, seed, most):
    random = np.random.default_rng(seed)
    if len(shape) == 1:
        return ip.Game.symmetric(random.integers(0, most + 1, shape * 2))
    return ip.Game(random.integers(0, most + 1, (len(shape), *shape)))


GAMES = st.builds(
    drawn,
    st.sampled_from([(3,), (5,), (2, 4), (3, 3)]),
    st.integers(0, 10**6),
    st.sampled_from([2, 99]),
)


def test_zeemans_centre_is_a_sink():
    centre = ip.rest_points(ip.Game.symmetric([[0, 6, -4], [-3, 0, 5], [-1, 3, 0]]))[-1]
    assert (centre.kind, centre.nash) == ("sink", True)
    assert centre.exact_strategies == ((Fraction(1, 3),) * 3,)
    assert centre.eigenvalues == pytest.approx([-1 / 3 + 0.471405j, -1 / 3 - 0.471405j], abs=1e-6)
    assert json.loads(json.dumps(centre.to_dict()))["eigenvalues"][0][0] == pytest.approx(-1 / 3)


@pytest.mark.parametrize(("tilt", "kind"), [(0, "centre"), (1, "sink"), (-1, "source")])
@pytest.mark.parametrize("unit", [Fraction(1, 10**9), 10**9])
def test_the_kind_of_rock_paper_scissors_is_exact(tilt, kind, unit):
    game = catalogue.rock_paper_scissors(unit * (1 + Fraction(tilt, 10**30)), -unit)
    assert [(p.kind, p.nash) for p in ip.rest_points(game)] == [("saddle", False)] * 3 + [
        (kind, True)
    ]


@pytest.mark.parametrize(("outsider", "kind"), [(1, "saddle"), (-1, "centre")])
def test_a_cycle_that_can_be_invaded_is_no_centre(outsider, kind):
    payoffs = [[0, -1, 1, 0], [1, 0, -1, 0], [-1, 1, 0, 0], [outsider] * 4]
    (cycle,) = (p for p in ip.rest_points(ip.Game.symmetric(payoffs)) if p.strategies[0][:3].all())
    assert (cycle.kind, cycle.nash) == (kind, outsider < 0)


def test_a_zero_eigenvalue_is_settled_only_where_an_ess_tells():
    weak = np.array([[1, 0], [1, 1]])
    assert [p.kind for p in ip.rest_points(ip.Game.symmetric(weak))] == ["source", "sink"]
    assert [p.kind for p in ip.rest_points(ip.Game.symmetric(-weak))] == ["sink", "source"]
    leaning = ip.Game.symmetric([[0, -1, 2], [0, 0, 0], [0, 1, 1]])
    assert ip.rest_points(leaning)[0].kind == "degenerate"


def test_a_continuum_knows_its_nash_part():
    *points, line = ip.rest_points(ip.Game([[[0, 0], [-1, 1]], [[2, 2], [-1, 1]]]))
    assert [p.kind for p in points] == ["source", "sink"]
    assert (line.kind, line.dimension, line.nash) == ("continuum", 1, False)
    assert sorted(line.nash_corners[1].tolist()) == [[0.5, 0.5], [1, 0]]
    assert [p.dimension for p in ip.rest_points(ip.Game(np.zeros((3, 2, 3, 2))))] == [4]


@settings(max_examples=20)
@given(GAMES)
def test_the_list_holds_the_equilibria_of_every_restricted_game(game):
    found = ip.rest_points(game)
    corners = {
        tuple(np.concatenate(c).round(9)) for p in found for c in itertools.product(*p.corners)
    }
    supports = [
        [s for k in range(n) for s in itertools.combinations(range(n), k + 1)] for n in game.sizes
    ]
    for face in list(itertools.product(*supports))[::-3]:
        if game.one_population:
            restricted = ip.Game.symmetric(game.payoffs[0][np.ix_(*face * 2)])
        else:
            restricted = ip.Game(game.payoffs[:, *np.ix_(*face)])
        for equilibrium in ip.nash_equilibria(restricted):
            lifted = [
                x @ np.eye(n)[list(own)]
                for x, n, own in zip(equilibrium.strategies, game.sizes, face, strict=True)
            ]
            assert tuple(np.concatenate(lifted).round(9)) in corners or any(
                all(within(x, own) for x, own in zip(lifted, p.corners, strict=True)) for p in found
            )


def within(point, corners):
    return nnls(corners.T, point)[1] < 1e-9


@settings(max_examples=20)
@given(GAMES | st.builds(drawn, st.just((2, 2, 3)), st.integers(0, 10**6), st.just(99)))
def test_points_rest_and_have_the_eigenvalues_of_the_field(game):
    along = block_diag(*(null_space(np.ones((1, n))) for n in game.sizes))
    for point in ip.rest_points(game):
        x = np.concatenate(point.strategies)
        assert velocity(game, x) == pytest.approx(0, abs=1e-11)
        slopes = np.array([velocity(game, x + 1e-20j * d).imag * 1e20 for d in along.T]) @ along
        assert np.poly(point.eigenvalues / 100) == pytest.approx(
            np.poly(slopes / 100), rel=1e-6, abs=1e-15
        )
        gaps = [ip.exploitability(game, c) for c in itertools.product(*point.corners)]
        assert point.nash == (max(gaps) < 1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_intervals_find_what_newton_finds(seed):
    random = np.random.default_rng(seed)
    payoffs, planted = random.normal(size=(4, 2, 2, 2, 2)), random.dirichlet([3, 3], 4)
    for p, earned in enumerate(payoff_vectors(ip.Game(payoffs), planted)):
        np.moveaxis(payoffs[p], p, -1)[...] -= earned
    game = ip.Game(payoffs)
    found = ip.rest_points(game)
    inside = [[x[0] for x in p.strategies] for p in found if np.min(p.strategies) > 0]

    def leads(z):
        return [u[0] - u[1] for u in payoff_vectors(game, np.column_stack([z, 1 - z]))]

    assert found.undecided == ()
    for start in [planted[:, 0], *random.random((10, 4))]:
        if (solved := root(leads, start)).success and 0 < solved.x.min() <= solved.x.max() < 1:
            assert np.abs(inside - solved.x).max(axis=1).min() < 1e-6


def test_three_players_get_fractions_where_they_exist():
    jordan = ip.rest_points(catalogue.jordan_pennies())
    assert jordan[-1].exact_strategies == ((Fraction(1, 2),) * 2,) * 3
    volunteers = ip.rest_points(catalogue.volunteers_dilemma())
    assert Counter(p.nash for p in volunteers) == {True: 7, False: 5}
    assert volunteers[-1].exact_strategies is None
    assert volunteers[-1].strategies[0][0] == pytest.approx(0.5**0.5, abs=1e-14)


def test_a_curved_continuum_is_left_undecided():
    payoffs = catalogue.jordan_pennies().payoffs * np.reshape([1, 1, 0], (3, 1, 1, 1))
    found = ip.rest_points(ip.Game(payoffs))
    assert found.undecided == ((("0", "1"),) * 3,)
    assert "There may be more on 1 face" in repr(found)


@given(st.lists(st.tuples(st.integers(-1, 1), st.integers(0, 2)), min_size=1, max_size=4))
def test_inertia_counts_repeated_and_imaginary_eigenvalues(pairs):
    blocks = block_diag(*([[a, b], [-b, a]] if b else [[a]] for a, b in pairs)).astype(object)
    real = blocks.diagonal()
    assert inertia(blocks) == ((real > 0).sum(), (real < 0).sum(), pairs.count((0, 0)))
