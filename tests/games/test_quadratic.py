"""Quadratic games and their builders, against costs that are written out directly."""

import pickle
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

import interplay as ip
from interplay import InputError, LimitError, LinearQuadraticGame, QuadraticGame


def own_slopes(game, costs, x):
    """Each cost's derivative in its player's coordinates. Central differences are exact here."""
    steps = np.eye(game.dimension)
    return [
        (costs(x + e)[p] - costs(x - e)[p]) / 2 for e, p in zip(steps, game.owners, strict=True)
    ]


def test_the_cost_has_its_half():
    game = QuadraticGame([[2]], [-2])
    assert game.costs([[0.5], [1.0], [1.5]]).ravel() == pytest.approx([-0.75, -1, -0.75])
    assert game.gradients([1]) == [0]


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix, sparse.coo_array])
def test_gradients_are_the_slopes_of_costs(form):
    rng = np.random.default_rng(0)
    J, r, x = rng.normal(size=(6, 6)), rng.normal(size=6), rng.normal(size=6)
    J[1:4, 1:4] += J[1:4, 1:4].T
    J[4, 5] = J[5, 4]
    game = QuadraticGame(form(J), r, sizes=[1, 3, 2])
    assert game.is_sparse == (form is not np.array)
    assert game.gradients(x) == pytest.approx(J @ x + r)
    assert game.gradients(game.split(x)) == pytest.approx(own_slopes(game, game.costs, x))
    assert not game.is_potential
    assert QuadraticGame(form(J + J.T), r, [1, 3, 2]).is_potential
    assert np.array_equal(pickle.loads(pickle.dumps(game)).costs(x), game.costs(x))


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_a_potential_is_told_in_any_units(scale):
    assert QuadraticGame(scale * np.array([[1, 0.1 + 0.2], [0.3, 1]])).is_potential
    assert not QuadraticGame(scale * np.array([[1, 1e-7], [0, 1]])).is_potential


def test_fractions_stay_exact():
    odd = Fraction(10**20 + 1, 3 * 10**20)
    for jacobian in [[1, odd], [0, "1/7"]], {(1, 1): "1/7", (1, 0): 0, (0, 1): odd, (0, 0): 1}:
        rows, columns, values = QuadraticGame(jacobian).exact_entries
        assert (rows.tolist(), columns.tolist()) == ([0, 0, 1], [0, 1, 1])
        assert values.tolist() == [1, odd, Fraction(1, 7)]
    assert QuadraticGame([[0.1]]).exact_entries.values[0] == Fraction(1, 10)


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "dok", "lil", "dia", "bsr"])
def test_sparse_forms_are_read_as_the_array_is(form):
    J = np.array([[0.1, 0.3, 0], [0, 2, 0], [0, 0, 0]], np.float32)
    game = QuadraticGame(sparse.csr_array(J).asformat(form))
    assert game.jacobian.toarray().tolist() == [[0.1, 0.3, 0], [0, 2, 0], [0, 0, 0]]


def test_repeated_entries_must_have_a_finite_sum():
    with pytest.raises(InputError, match="repeated"):
        QuadraticGame(sparse.coo_array(([1e308, 1e308], ([0, 0], [0, 0]))))


def test_blocks_go_where_their_players_are():
    game = QuadraticGame.from_blocks(
        [2, np.eye(2)], {("a", "b"): [3, 4], (1, 0): [[5], [6]]}, [1, [2, 3]], players="ab"
    )
    assert game.jacobian.tolist() == [[2, 3, 4], [5, 1, 0], [6, 0, 1]]
    assert (game.offset.tolist(), game.sizes) == ([1, 2, 3], (1, 2))
    chain = QuadraticGame.from_blocks([1] * 300, {(p + 1, p): "1/3" for p in range(299)})
    assert chain.is_sparse
    assert set(chain.exact_entries.values) == {1, Fraction(1, 3)}


def test_externalities_move_costs_and_not_gradients():
    terms = [(np.diag([0, 4]), [0, 3], 7), None]
    plain, game = QuadraticGame(np.eye(2)), QuadraticGame(np.eye(2), externalities=terms)
    assert (game.costs([1, 2]) - plain.costs([1, 2])).tolist() == [8 + 6 + 7, 0]


def blocks(own=(1, [[1, 0], [0, 1]]), couplings=None, offsets=None):
    return QuadraticGame.from_blocks(own, couplings, offsets, players=["ann", "bob"])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: blocks([1, [[1, 2]]]), "own block of bob must be a square"),
        (lambda: blocks([1, [[1, 2], [3, 4]]]), "own block of bob must be symmetric"),
        (lambda: blocks(couplings={(0, 1): [[1], [2]]}), r"ann for the action of bob.*\(1, 2\)"),
        (lambda: blocks(couplings={(0, "cy"): 1}), "no player 'cy'"),
        (lambda: blocks(couplings={(0, 1): [1, np.nan]}), "ann.*finite"),
        (lambda: blocks(offsets=[1, [1, 2, 3]]), "offset of bob"),
        (lambda: blocks().step_sizes([0.1, 0]), "positive.*bob is 0"),
        (lambda: blocks().step_sizes([np.nan, 1]), "ann is nan"),
        (lambda: blocks().costs([[1], [1, 2, 3, 4]]), "2 numbers for bob"),
        (lambda: QuadraticGame([[1, 2]]), "square"),
        (lambda: QuadraticGame(np.eye(3), sizes=[1, 1]), "add up to 2"),
        (lambda: QuadraticGame(np.eye(2), sizes=[2, 0]), "size of player 2"),
        (lambda: QuadraticGame(np.eye(2), [1]), "offset needs"),
        (lambda: QuadraticGame({(2, 0): 1}, sizes=[1, 1]), r"entry at \[2, 0\]"),
        (lambda: QuadraticGame([[1, 2], [3, 4]], sizes=[2]).costs([0, 0]), "player 1 is not symm"),
        (lambda: QuadraticGame(np.eye(2), externalities=[None, (None, [0, 1], 0)]), "2 depends"),
        (lambda: LinearQuadraticGame(np.eye(2), [[1, 0], [1, 0, 0]], 1, 1, 3), "B of player 2"),
        (lambda: LinearQuadraticGame(1, [1, 1], 1, [1, np.eye(2)], 3), "R of player 2"),
        (lambda: LinearQuadraticGame(1e30, [1, 1], 1, 1, 30), "overflows"),
        (lambda: ip.bilinear_game(np.ones((2, 3)), np.ones((2, 3))), "block of player 2"),
        (lambda: ip.consensus_game(1, 1, [[0, -1], [1, 0]]), "player 1 for player 2 is -1"),
    ],
)
def test_mistakes_are_named(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_huge_games_are_refused_at_once():
    for build in lambda: ip.tug_of_war(10**9), lambda: QuadraticGame({(10**12, 0): 1}):
        with pytest.raises(LimitError):
            build()


def test_a_small_linear_quadratic_game():
    game = LinearQuadraticGame(1, [1, 1], 1, 1, 2, start=1)
    assert game.jacobian.tolist() == [[3, 1, 2, 1], [1, 2, 1, 1], [2, 1, 3, 1], [1, 1, 1, 2]]
    assert game.offset.tolist() == [2, 1, 2, 1]
    assert ip.nash_equilibrium(game).profile == pytest.approx([-4 / 11, -1 / 11] * 2)
    exact = LinearQuadraticGame("1/7", [1, 0.1], 1, 1, 2)
    assert exact.exact_entries.values[2] == Fraction(50, 490)


def test_linear_quadratic_costs_are_those_of_the_steered_state():
    rng, horizon = np.random.default_rng(1), 4
    A, start, targets = rng.normal(size=(3, 3)), rng.normal(size=3), rng.normal(size=(2, 3))
    B = [rng.normal(size=(3, width)) for width in (1, 2)]
    Q, R = ([(m := rng.normal(size=(n, n))) @ m.T for n in sizes] for sizes in ([3, 3], [1, 2]))
    game = LinearQuadraticGame(A, B, Q, R, horizon, start=start, targets=targets)

    def steered(x):
        controls, path = [x[:4].reshape(4, 1), x[4:].reshape(4, 2)], [start]
        for t in range(horizon):
            path.append(A @ path[-1] + B[0] @ controls[0][t] + B[1] @ controls[1][t])
        return path, [
            sum((z - targets[p]) @ Q[p] @ (z - targets[p]) / 2 for z in path)
            + sum(u @ R[p] @ u / 2 for u in controls[p])
            for p in range(2)
        ]

    x = rng.normal(size=12)
    assert game.states(x) == pytest.approx(np.array(steered(x)[0]))
    assert game.costs(x) == pytest.approx(steered(x)[1])
    assert game.gradients(x) == pytest.approx(own_slopes(game, lambda y: steered(y)[1], x))
    assert not game.is_potential
    assert LinearQuadraticGame(A, B, Q[0], R, horizon).is_potential


def test_the_tug_of_war():
    game = ip.tug_of_war()
    B, E = np.hstack(game.plant.B), 9 - np.maximum.outer(range(9), range(9))
    assert game.jacobian == pytest.approx(np.kron(B.T @ B, E) + 20 * np.eye(36))
    assert not game.jacobian[9:18, 18:27].any()  # not even by rounding
    found = ip.nash_equilibrium(game)
    assert found.profile[::9] == pytest.approx([0.292137, 0.413144, 0.636396, -0.607863], abs=1e-6)
    assert game.states(found.strategies)[9] == pytest.approx([0.449306] * 2, abs=1e-6)
    assert found.costs[3] == pytest.approx(23.116777, abs=1e-6)


def test_bilinear_costs():
    A, B, x, y = np.arange(6).reshape(2, 3), np.ones((3, 2)), [1, 2], [3, -1, 2]
    assert ip.bilinear_game(A, B).costs([x, y]).tolist() == [x @ A @ y, y @ B @ x]
    assert ip.bilinear_game(A).costs([x, y]).sum() == 0


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_consensus_costs(form):
    rng = np.random.default_rng(2)
    features, values, weights = rng.normal(size=(5, 2)), rng.normal(size=5), rng.random(5)
    penalties, x = rng.random((3, 3)) * [1, 0, 1], rng.normal(size=(3, 2))
    game = ip.consensus_game(features, values, form(penalties), weights)
    apart = ((x[:, None] - x) ** 2).sum(axis=-1)
    expected = (x @ features.T - values) ** 2 @ weights + (penalties * apart).sum(axis=1)
    assert game.costs(x) == pytest.approx(expected / 2)


def test_consensus_pulls_agents_together():
    game = ip.consensus_game(1, 1, [[0, 1], [1, 0]])
    assert np.linalg.eigvalsh(game.jacobian) == pytest.approx([1, 3])
    assert ip.spectral_radius(game, 0.1) == pytest.approx(0.9)
    assert ip.spectral_radius(QuadraticGame([[0, 1], [1, 0]]), 0.1) == pytest.approx(1.1)


def test_a_huge_cost_is_refused_without_a_warning():
    with pytest.raises(ip.InputError, match="overflows"):
        ip.LinearQuadraticGame([[1]], [[1], [1]], 1e308, 1, 3)
    assert ip.LinearQuadraticGame([[1]], [[1], [1]], 1e308, 1, 1).jacobian[0, 1] == 1e308
