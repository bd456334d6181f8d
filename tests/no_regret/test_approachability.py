import itertools
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.optimize import linprog, nnls

import interplay as ip
from interplay.dynamics.rules import UnconditionalRegretMatching
from interplay.no_regret import blending, cells, covering
from interplay.no_regret.targets import Ball, Box, Orthant, Polytope, Projection

RPS = np.array([[0.0, -1, 1], [1, 0, -1], [-1, 1, 0]])
REGRETS = ip.VectorGame.regrets(RPS)
COPYING = np.eye(3)[:, None] - np.eye(3)  # the payoff is p − q
# Each pure action has a reply that pays 0, but against (½, ½) the coordinates add up to 1.
MIXED_WITNESS = np.array([[[0.0, 0], [2, 0]], [[0, 2], [0, 0]]])


def best_level(payoffs, q):
    """The least c for which some reply to q pays at most c in every coordinate."""
    outcomes = np.einsum("ijk,j->ki", payoffs, q)
    d, m = outcomes.shape
    faces, bounds = np.c_[outcomes, -np.ones(d)], [(0, None)] * m + [(None, None)]
    return linprog(np.eye(m + 1)[m], faces, np.zeros(d), [np.r_[np.ones(m), 0]], [1], bounds).fun


def assert_refuted(payoffs, level):
    verdict = ip.approachable(payoffs, Orthant(level))
    assert not verdict
    assert best_level(payoffs, verdict.witness) > level
    beyond = payoffs @ verdict.normal @ verdict.witness - verdict.offset
    assert beyond.min() == pytest.approx(verdict.distance)
    assert verdict.distance > 0
    return verdict


def test_pure_actions_do_not_settle_it():
    assert np.allclose(assert_refuted(MIXED_WITNESS, 0.499).witness, 0.5, atol=0.03)
    assert ip.approachable(MIXED_WITNESS, Orthant(0.5))


@pytest.mark.parametrize("shape", [(3, 2, 3), (4, 3, 3), (3, 4, 2), (9, 8, 8), (4, 30, 3)])
def test_the_verdict_turns_where_an_independent_solver_says(shape):
    rng = np.random.default_rng(sum(shape))
    payoffs = rng.normal(size=shape)
    low, high = -4.0, 4.0
    for _ in range(18):
        middle = (low + high) / 2
        low, high = (low, middle) if ip.approachable(payoffs, Orthant(middle)) else (middle, high)
    witness = assert_refuted(payoffs, low).witness
    mixtures = rng.dirichlet(np.full(shape[1], 0.3), 30)
    nearby = 0.99 * witness + 0.01 * mixtures
    assert max(best_level(payoffs, q) for q in [*mixtures, *nearby]) <= high + 1e-7
    units = 10.0 ** rng.integers(-9, 9, shape[2])
    assert ip.approachable(payoffs * units, Orthant(high * units))
    assert not ip.approachable(payoffs * units, Orthant(low * units))


@pytest.mark.parametrize("shape", [(2, 2), (4, 4), (7, 7), (6, 30)])
def test_no_regret_is_just_approachable(shape):
    game = ip.VectorGame.regrets(np.random.default_rng(0).integers(0, 9, shape))
    assert ip.approachable(game.payoffs, Orthant())  # by search, without the theorem
    assert ip.approachable(game, Orthant())
    assert_refuted(game.payoffs, -1e-6)


@pytest.mark.parametrize("search", [covering.cover, blending.blend])
def test_each_search_finds_the_edge_alone(search):
    payoffs = np.random.default_rng(3).normal(size=(6, 2, 5))
    levels = np.array([best_level(payoffs, [q, 1 - q]) for q in np.linspace(0, 1, 101)])
    assert 0 < levels.argmax() < 100
    for level, expected in (levels.max() - 1e-7, True), (levels.max() + 0.02, False):
        M = np.ascontiguousarray(payoffs.swapaxes(1, 2)) - level
        pairs = (step.candidate for step in search(M, 1e-9) if step.candidate)
        assert any((M @ q @ w).min() > 0 for w, q in pairs) is expected


def test_cuts_make_a_polygon_with_more_sides_than_a_word_has_bits():
    cell, angles = cells.Cell.whole(3), np.linspace(0, 2 * np.pi, 70, endpoint=False)
    for angle in np.random.default_rng(0).permutation(angles):
        heights = (cell.corners[:, :2] - 1 / 3) @ [np.cos(angle), np.sin(angle)] - 0.1
        cell = cell.split(heights)[0]
    radii = np.linalg.norm(cell.corners[:, :2] - 1 / 3, axis=1)
    assert radii == pytest.approx(np.full(70, 0.1 / np.cos(np.pi / 70)))


def test_blends_go_on_where_cells_have_too_many_corners(monkeypatch):
    monkeypatch.setattr(cells, "MAX_CORNERS", 2)
    assert ip.approachable(MIXED_WITNESS, Orthant(0.51))
    monkeypatch.setattr(sys.modules["interplay.no_regret.approachable"], "MAX_WORK", 1)
    with pytest.raises(ip.LimitError, match="undecided"):
        ip.approachable(MIXED_WITNESS, Orthant(0.51))


def test_a_cell_that_rounding_cuts_away_whole():
    payoffs = np.zeros((5, 5, 2))
    payoffs[0, 4] = 1, 0
    payoffs[1] = (-1e3, -1e3), (-1e5, 1e5), (0, -1e3), (0, 0), (10, -10)
    payoffs[2, 2:4] = (0, 1e3), (-1e3, 0)
    payoffs[3, 1:] = (-1e5, -1e5), (1e5, 1e5), (0, 0), (1e-3, -1e-3)
    payoffs[4, :4] = (-1e5, 1e5), (1e-2, 0), (0, 0), (0, 1e-4)
    verdict = ip.approachable(payoffs, Orthant(0), tol=1e-12)
    assert not verdict
    assert (payoffs @ verdict.normal @ verdict.witness).min() > 0


def test_a_single_point_can_be_approachable():
    assert ip.approachable(COPYING, Box(0, 0))
    assert ip.approachable(COPYING, Polytope.hull([[0, 0, 0]]))
    assert not ip.approachable(COPYING, Polytope.hull([[0.01, -0.01, 0]]))


@pytest.mark.parametrize(("count", "d"), [(1, 2), (2, 3), (3, 3), (4, 1), (12, 2), (12, 4)])
@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_projection_on_a_hull_is_in_it_and_at_an_obtuse_angle_to_every_corner(count, d, unit):
    rng = np.random.default_rng(count)
    corners = 5 + rng.normal(size=(count, d))
    hull = Polytope.hull(unit * corners)
    for point in 5 + 3 * rng.normal(size=(4, d)):
        nearest = hull.project(unit * point) / unit
        assert ((corners - nearest) @ (point - nearest)).max() < 1e-9
        blend = linprog(np.zeros(count), A_eq=np.c_[corners, np.ones(count)].T, b_eq=[*nearest, 1])
        assert blend.success


@pytest.mark.parametrize(("faces", "d"), [(60, 3), (60, 8), (400, 40)])
@pytest.mark.parametrize("room", [0, 1])
def test_projection_where_many_faces_meet(faces, d, room):
    """The move must be a blend of the tight faces' normals, with no negative weight."""
    rng = np.random.default_rng(d)
    H = rng.choice([-1.0, 1, 2], (faces, d))
    b = H @ rng.integers(-2, 3, d) + room * rng.integers(0, 2, faces)
    polytope = Polytope(H, b)
    for point in 10 * rng.normal(size=(5, d)):
        excess = H @ (nearest := polytope.project(point)) - b
        assert excess.max() < 1e-9
        assert nnls(H[excess > -1e-9].T, point - nearest)[1] < 1e-9


def test_regrets_against_a_best_reply():
    run = ip.approach(REGRETS, Orthant(), lambda t, p: (p @ RPS).argmin(), rounds=10_000)
    assert (run.distance * np.sqrt(run.times)).max() == pytest.approx(1.667, abs=1e-3)
    assert np.allclose(run.bound, np.sqrt(5 / run.times))


@pytest.mark.parametrize(
    ("A", "told"),
    [(RPS, False), (np.diag([1.0, 2, 3]), False), (np.random.default_rng(0).random((6, 3)), True)],
)
def test_on_regret_vectors_it_is_regret_matching(A, told):
    game = ip.VectorGame.regrets(A)
    mixtures = np.random.default_rng(1).dirichlet(np.full(3, 0.3), 200)
    run = ip.approach(game if told else game.payoffs, Orthant(), mixtures, rounds=200)
    learner = ip.OnlineLearner(len(A), UnconditionalRegretMatching(), payoff_range=(-1, 3))
    for strategy, mixture in zip(run.strategies, mixtures, strict=True):
        assert np.allclose(strategy, learner.strategy)
        learner.update(A @ mixture)


@pytest.mark.parametrize(
    "target",
    [
        Orthant(above=True),
        Box(-0.01, 0.02),
        Ball([0.1, 0, 0], 0.1),
        Polytope.hull([[0, 0, 0], [1, 1, 0], [0, 1, 1]]),
        Projection(lambda z: np.full(3, z.mean())),
    ],
)
@pytest.mark.parametrize(
    "opponent", ["adversary", 2, [0.2, 0.3, 0.5], [0, 0, 1, 2], lambda t, p: p.argmin()]
)
def test_the_distance_stays_within_its_bound(target, opponent):
    run = ip.approach(COPYING, target, opponent, rounds=150)
    assert run.witness is None
    assert (run.distance <= run.bound).all()
    assert run.distance[-1] < 0.05
    assert np.allclose(run.average[-1], (run.strategies - run.opponent).mean(axis=0))


def test_play_claims_no_bound_for_a_target_that_is_out_of_reach():
    run = ip.approach(MIXED_WITNESS, Orthant(), [0.5, 0.5], rounds=200)
    assert best_level(MIXED_WITNESS, run.witness) > 0
    assert np.isnan(run.bound[-1])
    assert not (run.distance > run.bound).any()
    assert "not approachable" in repr(run)
    legend = ip.plot.approach(run, ax=Figure().subplots()).get_legend()
    assert legend.get_texts()[-1].get_text() == "proved not approachable"


def test_the_picture_shows_the_distance_beside_its_bound():
    run = ip.approach(REGRETS, Orthant(), itertools.cycle([0, 0, 1]), rounds=50)
    bound, distance = ip.plot.approach(run, ax=Figure().subplots()).lines
    assert np.allclose([bound.get_ydata(), distance.get_ydata()], [run.bound, run.distance])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ip.approach(RPS, Orthant()), "need the shape"),
        (lambda: ip.approach(REGRETS, Orthant([0, 0])), "has 2 coordinates"),
        (lambda: ip.approach(REGRETS, Orthant(), [0, 1, 0]), "mixture or a sequence"),
        (lambda: ip.approach(REGRETS, Orthant(), [0.5, 0.6, 0]), "add up to 1"),
        (lambda: ip.approach(REGRETS, Orthant(), iter([0, 1])), "ran out of moves after 2"),
        (lambda: ip.approach(REGRETS, Orthant(), rounds=10**9), "past the limit"),
        (lambda: ip.approach(REGRETS, Projection(np.sum)), "must have shape"),
        (lambda: ip.approachable(REGRETS, Ball(0, 1)), "not a Ball"),
        (lambda: ip.approachable(ip.VectorGame.regrets(np.eye(11)), Orthant(-1)), "limit of 10"),
        (lambda: Polytope([[1, 0], [-1, 0]], [0, -1]), "empty"),
        (lambda: Box(1, 0), "empty"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ip.InputError, match=message):
        call()


def test_a_run_inside_the_target_is_drawn_below_its_bound():
    ax = ip.plot.approach(ip.approach(REGRETS, Box(), rounds=100), ax=Figure().subplots())
    bound, distance = (line.get_ydata() for line in ax.lines[:2])
    assert (distance < bound).all()


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_distances_scale_with_the_units(unit):
    def distances(unit):
        game = MIXED_WITNESS * unit
        shapes = Ball(0, 0.3 * unit), Polytope.hull(np.tri(3, 2, -1) * 0.3 * unit)
        played = [ip.approach(game, target, [0.3, 0.7], rounds=9).distance[-1] for target in shapes]
        return np.array([*played, ip.approachable(game, Orthant(0.3 * unit)).distance]) / unit

    assert distances(unit) == pytest.approx(distances(1.0))


def test_a_target_shows_its_numbers():
    assert repr(Ball([1, 2], 3)) == "Ball(centre=[1. 2.], radius=3.0)"


@pytest.mark.parametrize("rate", [3, 2000])
@pytest.mark.parametrize("best", [0, 140, 298])
def test_many_actions_are_weighed_from_the_best(best, rate):
    payoffs = np.random.default_rng(0).random(299) / 1000
    payoffs[best] += 0.9
    learner = ip.OnlineLearner(299, ip.rules.ExponentialWeights(rate))
    learner.update(payoffs)
    weights = np.exp(rate * (payoffs - payoffs.max()))
    assert learner.strategy == pytest.approx(weights / weights.sum())
