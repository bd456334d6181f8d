import dataclasses
import json
import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse
from scipy.linalg import block_diag

import interplay as ip
from interplay.analysis.decoupling import decide, symmetry, walks
from tests.analysis.decoupling.games import (
    diamond,
    first_steps,
    fractions,
    impulses,
    planted,
    rotation,
)

TUG_PAIRS = [[0, 3], [1, 2], [2, 1], [3, 0]]


def judge(J, step=1, sizes=None, **options):
    return ip.decoupling(ip.QuadraticGame(J, sizes=sizes), step_size=step, **options)


def pairs(result):
    return np.argwhere(result.decoupled).tolist()


def chain(count, link, own=1.0, back=0.0):
    return own * np.eye(count) + link * np.eye(count, k=-1) + back * np.eye(count, k=1)


def test_the_bound_is_the_total_dimension():
    result = judge([[1, 0, 0, 0], [1, 2, 1, 0], [0, 1, 2, 0], [0, 0, 1, 1]], 0.1, [1, 2, 1])
    assert result.path_sums(2, 0).ravel() == pytest.approx([0, 0, 0, -0.001])
    verdict = result.verdict(2, 0)
    assert (verdict.decoupled, verdict.reason, verdict.first_step) == (False, "leak", 4)
    assert verdict.gain == pytest.approx(1e-4)
    assert result.verdict(0, 2).reason == "no path"


def test_the_diamond():
    result = judge(diamond())
    assert result.exact
    assert result.verdict(3, 0).reason == "paths cancel"
    assert not result.decoupled.diagonal().any()
    assert result.graph.toarray() == pytest.approx(np.abs(np.tril(diamond(), -1)))
    broken = judge(diamond(w=(0.5, 0.5, 0.6, 0.5)))
    assert broken.path_sums(3, 0).ravel() == pytest.approx([0, 0, 0, -0.006])
    assert repr(broken.verdict(3, 0)).endswith("it arrives at step 4 with gain 0.006.")


def test_the_tug_of_war():
    tug = ip.tug_of_war()
    for step in (0.01, 0.00229654, 1e-200, 50):
        assert pairs(ip.decoupling(tug, step)) == TUG_PAIRS
    result = ip.decoupling(tug, step_size=0.01)
    assert not result.exact
    assert result.margin[result.decoupled].max() < 1e-14 < 1e-3 < result.margin[1, 0]
    assert ip.decoupling(tug, [0.005, 0.01, 0.01, 0.002]).decoupled[3, 0]
    assert ip.decoupling(tug, [0.01, 0.01, 0.005, 0.01]).first_step[3, 0] == 3
    moved = np.abs(impulses(tug.jacobian, tug.sizes, [0.01] * 4, alternating=True)) > 1e-15
    in_turn = ip.decoupling(tug, 0.01, alternating=True)
    assert (in_turn.first_step == first_steps(moved, tug.sizes)).all()
    kept = np.flatnonzero(tug.owners != 2)
    sums = judge(tug.jacobian[np.ix_(kept, kept)], 0.01, [9] * 3).path_sums(2, 0, 2)
    assert np.abs(sums).max(axis=(1, 2)) == pytest.approx([0, 0, 0.01425])
    json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.parametrize("turn", [0.3, 1.0, 2.5])
def test_a_right_angle_may_leave_dust_in_the_direct_block(turn):
    angles = turn + np.pi / 4 * np.array([0, 1, 3, 2])
    B, times = np.stack([np.cos(angles), np.sin(angles)]), np.arange(9)
    J = np.kron(B.T @ B, 9 - np.maximum.outer(times, times)) + 20 * np.eye(36)
    units = np.repeat([1e9, 1, 1e-9, 3], 9)
    assert judge(J, 0.01, [9] * 4).ignored
    assert pairs(judge(J, 0.01, [9] * 4)) == TUG_PAIRS
    assert pairs(judge(units[:, None] * J * units, units[::9] ** -2, [9] * 4)) == TUG_PAIRS
    J[27, 0] = 1e-9
    assert judge(J, 0.01, [9] * 4).first_step[3, 0] == 2


def test_a_bilinear_game_by_coordinates():
    for alternating in (False, True):
        game = ip.bilinear_game([[1, 1], [1, -1]])
        result = ip.decoupling(game, 0.1, alternating=alternating, coordinates=True)
        assert pairs(result) == [[0, 1], [1, 0], [2, 3], [3, 2]]
        assert result.verdict("player 2[0]", "player 1[0]").first_step == 2 - alternating


def test_bilinear_games_follow_the_formula_and_the_simulation():
    rng = np.random.default_rng(0)
    for seed in range(200):
        A, B = rng.integers(-1, 2, (2, 3, 3))
        game, alternating = ip.bilinear_game(A, B), bool(seed % 2)
        result = ip.decoupling(game, [2, 3], alternating=alternating, coordinates=True)
        powers = np.array([np.linalg.matrix_power(A @ B, k) for k in range(3)])
        assert (result.decoupled[:, :3] == ~np.hstack([powers, B @ powers]).any(axis=0)).all()
        moved = impulses(game.jacobian.astype(int), [3, 3], [2, 3], alternating) != 0
        assert (result.first_step == first_steps(moved, [1] * 6)).all()


def test_a_leak_shows_by_the_shorter_bound():
    rng = np.random.default_rng(1)
    J = rng.integers(-1, 2, (20_000, 6, 6)) * (rng.random((20_000, 6, 6)) < 0.5)
    full = np.any([np.linalg.matrix_power(J, k)[:, 5, 0] for k in range(1, 6)], axis=0)
    inner = [J[:, 5:, 1:5] @ np.linalg.matrix_power(J[:, 1:5, 1:5], k) for k in range(4)]
    short = (J[:, 5, 0] != 0) | np.any(inner @ J[:, 1:5, :1], axis=(0, 2, 3))
    assert (short == full).all()
    for batch in range(0, 20_000, 1000):  # side by side, as one game
        game = ip.QuadraticGame(
            sparse.block_diag(list(map(sparse.coo_array, J[batch : batch + 50])))
        )
        found = ip.decoupling(game, sources=range(0, 300, 6)).decoupled[5::6].diagonal()
        assert (found == ~full[batch : batch + 50]).all()


@pytest.mark.parametrize("unit", [1, math.pi])
def test_symmetry_clears_only_the_pairs_that_no_walk_joins(unit, monkeypatch):
    rng, cleared = np.random.default_rng(6), 0
    monkeypatch.setattr(symmetry, "ROUNDS_BETWEEN_COUNTS", 1)
    for seed in range(120):
        half = rng.integers(-2, 3, (5, 5)) * (rng.random((5, 5)) < 0.4)
        J, heard = block_diag(1, half, half, 1), rng.integers(-1, 2, 5)
        J[[1, 6], 0], J[-1, 1:-1] = 1, np.append(heard, -heard)
        J[tuple(rng.integers(12, size=2))] += seed % 2
        order = np.arange(12) if seed % 4 < 2 else np.r_[0, 1 + rng.permutation(11)]
        signs, alternating = rng.choice([-1, 1], 12), seed % 3 == 0
        J = (signs[:, None] * J * signs)[np.ix_(order, order)]
        decision = judge(J * unit, alternating=alternating, sources=0)._decision
        network = dataclasses.replace(decision.network, exact=decision.exact)
        shielded = symmetry.unmoved(network, np.array([0]), np.ones(12, bool))
        moved = impulses(J.astype(object), [1] * 12, [1] * 12, alternating)[:, :, 0].any(axis=0)
        assert not (shielded & moved).any(), seed
        assert seed % 2 or alternating or shielded[order == 11]
        cleared += (shielded & decision.cancelling[:, 0]).sum()
    assert cleared > 20


def test_two_large_halves_cancel_without_a_walk_of_every_length():
    half = sparse.random_array((2000, 2000), density=0.002, rng=0)
    ends, one = sparse.eye_array(2000, 1), sparse.eye_array(1)
    rows = [[one, None, None, None], [ends, half, None, None], [ends, None, half, None]]
    J = sparse.block_array([*rows, [None, ends.T, -ends.T, one]], format="lil")
    result = judge(J, sources=0)
    assert result.verdict(4001, 0).reason == "paths cancel"
    assert result._decision.network.work < 4000 * J.size / 4
    J[5, 5] += 1e-3
    assert not judge(J, sources=0).decoupled[4001, 0]


def test_mirrored_parts_hide_no_gradual_leak_beside_them(monkeypatch):
    for name, value in {"FREE_WORK": 0, "SCREEN_WORK": math.inf, "ALWAYS_SCREENED": 50}.items():
        monkeypatch.setattr(decide, name, value)
    chain = np.eye(20) + np.eye(20, k=1) + np.eye(20, k=-1)
    mirrored = block_diag(1, chain, chain, 1)
    mirrored[[1, 21, 41, 41], [0, 0, 1, 21]] = 1, 1, 1, -1
    J = block_diag(mirrored, mirrored)
    J[40, 40] += 1
    result = judge(np.pi * J, 0.25 / np.pi, alternating=True, sources=[0, 42])
    assert not result.verdict(41, 0).decoupled
    assert result.verdict(83, 42).reason == "paths cancel"


@pytest.mark.parametrize("screened", [False, True], ids=["by walks", "by inverses"])
def test_verdicts_agree_with_exact_impulses_in_any_units(screened, monkeypatch):
    if screened:
        monkeypatch.setattr(decide, "FREE_WORK", 0)
        monkeypatch.setattr(decide, "SCREEN_WORK", -1)
        monkeypatch.setattr(walks, "SLICE_WORK", 10)
    rng, cancelled = np.random.default_rng(screened), 0
    for seed in range(200 if screened else 250):
        J, sizes = planted(rng)
        options = {"alternating": seed % 3 == 0, "coordinates": seed % 5 == 0}
        steps = rng.integers(1, 2 + seed % 2, len(sizes))
        moved = impulses(J.astype(object), sizes, steps.tolist(), options["alternating"]) != 0
        expected = first_steps(moved, [1] * len(J) if options["coordinates"] else sizes)
        exact = judge(J, steps, sizes, **options)

        units, costs = 10 ** rng.uniform(-9, 9, (2, len(sizes)))
        Q = np.eye(len(J)) if options["coordinates"] else rotation(rng, sizes)
        disguised = np.repeat(costs * units, sizes)[:, None] * (Q.T @ J @ Q) * units.repeat(sizes)
        common = 1 if options["alternating"] else 10 ** rng.uniform(-12, 0)
        rounded = judge(disguised, common * steps / costs / units**2, sizes, **options)

        assert exact.exact
        assert not rounded.exact
        for result in (exact, rounded):
            assert (result.first_step == expected).all(), seed
            assert (result.decoupled == (expected == 0)).all(), seed
        cancelled += (exact.decoupled & exact.has_path).sum()
    assert cancelled > 10


@pytest.mark.parametrize("alternating", [False, True])
def test_the_disturbance_shows_the_leak_with_its_gain(alternating):
    rng = np.random.default_rng(2)
    for _ in range(20):
        J, sizes = planted(rng)
        J, steps = J * math.pi, rng.uniform(0.01, 0.2, len(sizes))
        game, history = ip.QuadraticGame(J, sizes=sizes), impulses(J, sizes, steps, alternating)
        result = ip.decoupling(game, steps, alternating=alternating)
        for verdict in result.verdicts():
            i, j = game.coordinates(verdict.source), game.coordinates(verdict.target)
            sums = result.path_sums(verdict.target, verdict.source, len(J))
            assert -steps[game.index(verdict.source)] * sums == pytest.approx(history[:, j, i])
            if not verdict.decoupled:
                block = history[verdict.first_step - 1, j, i]
                gains = np.linalg.norm(block, 2), np.linalg.norm(block @ verdict.disturbance)
                assert gains == pytest.approx([verdict.gain] * 2, rel=1e-8, abs=0)


@pytest.mark.parametrize("scale", [1, math.pi, 1e9 / 7, math.e * 1e-9])
@pytest.mark.parametrize("back", [0, 0.5])
def test_a_weak_leak_down_a_long_chain_is_a_leak(scale, back):
    result = judge(scale * chain(200, 0.1, back=back), 0.1 / scale)
    assert (result.decoupled == np.triu(np.full((200, 200), not back), 1)).all()
    verdict = result.verdict(199, 0)
    assert (verdict.first_step, verdict.gain) == (200, 0)
    assert verdict.log10_gain == pytest.approx(-399 - math.log10(scale))
    assert scale != 1 or "gain 1e-399" in verdict.explanation


def test_a_chain_of_rotations_leaks_though_its_absolute_sums_are_far_larger():
    rng = np.random.default_rng(3)
    Q = rotation(rng, [5] * 200)
    J = Q.T @ np.kron(chain(200, 0.01), np.eye(5)) @ Q
    result = judge(J, 1, [5] * 200, sources=0)
    assert result.first_step[:, 0].tolist() == list(range(1, 201))
    assert result.verdict(199, 0).log10_gain == pytest.approx(-398)


@pytest.mark.parametrize("back", [0, 0.5])
def test_rounding_on_short_paths_hides_no_weak_leak_on_a_long_one(back):
    J = np.zeros((236, 236))
    J[:36, :36], J[36:, 36:] = ip.tug_of_war().jacobian, chain(200, 0.01, back=back)
    J[36, 0], J[0, 36], J[27, -1], J[-1, 27] = 0.01, back, 0.01, back
    verdict = judge(J, 1, [9] * 4 + [1] * 200, sources=0).verdict(3, 0)
    assert (verdict.first_step, verdict.log10_gain) == (202, pytest.approx(-402))


@pytest.mark.parametrize("size", [2, 10, 60])
def test_a_planted_cancellation_survives_a_rotation_but_not_a_change_of_1e_9(size):
    rng = np.random.default_rng(size)
    half = size // 2 + 1  # the source's effects stay in the first half, which the target ignores
    J = rng.normal(size=(size + 2, size + 2)) + 3 * np.eye(size + 2)
    J[half:, :half] = 0
    Q, sizes = rotation(rng, [1, size, 1]), [1, size, 1]
    assert judge(Q.T @ J @ Q, 0.01, sizes).verdict(2, 0).reason == "paths cancel"
    J[half, 1] = 1e-9
    result = judge(Q.T @ J @ Q, 0.01, sizes)
    assert result.first_step[2, 0] == 4
    assert "some leaks cancel to within" in repr(result)


def test_a_break_near_the_tolerance_is_found_at_every_pair():
    rng = np.random.default_rng(0)
    J, sizes = rng.normal(size=(90, 90)) + 15 * np.eye(90), [3] * 30
    J[45:, :45] = 0
    Q = block_diag(np.eye(30), rotation(rng, [30]), np.eye(30))
    J = Q.T @ J @ Q
    assert judge(J, 0.01, sizes).decoupled[-10:, :10].all()
    J[40, 50] += 1e-11
    broken = judge(J, 0.01, sizes)
    assert (broken.margin < broken.tolerance).sum() > 10
    assert not broken.decoupled.any()


def test_a_leak_that_no_one_length_shows_is_found_by_the_inverses():
    Q = rotation(np.random.default_rng(4), [1, 40, 1])
    verdict = judge(Q.T @ chain(42, 0.3, own=5, back=0.3) @ Q, 0.1, [1, 40, 1]).verdict(2, 0)
    assert (verdict.decoupled, verdict.first_step) == (False, None)
    assert "gradually" in verdict.explanation


def test_rational_input_is_exact_beyond_the_reach_of_floats():
    J = fractions(diamond())
    J[3, 2] += Fraction(1, 10**40)
    verdict = judge(J, Fraction(1, 10)).verdict(3, 0)
    assert (verdict.first_step, verdict.gain) == (3, pytest.approx(2e-44, rel=1e-9, abs=0))
    assert judge(J, 1, alternating=True).verdict(3, 0).gain == pytest.approx(2e-41, rel=1e-9, abs=0)
    big = 10**9
    assert judge(diamond(big + 1, big, big - 1, -big, [0] * 4)).verdict(3, 0).gain == 1
    third = Fraction(1, 3)
    assert judge(diamond(), [1, third, third, 7]).decoupled[3, 0]
    assert not judge(diamond(), [1, third, third + Fraction(1, 10**30), 7]).decoupled[3, 0]


def test_decoupling_is_mutual_in_a_potential_game():
    rng = np.random.default_rng(5)
    J = (diamond() + diamond().T) * math.pi
    for _ in range(5):
        result = judge(J, rng.random(3)[[0, 1, 1, 2]])
        assert pairs(result) == [[0, 3], [3, 0]]


def test_sources_choose_the_columns():
    seen = []
    result = judge(diamond(), sources=["player 3", 0], progress=lambda *done: seen.append(done))
    assert (result.decoupled == judge(diamond()).decoupled[:, [2, 0]]).all()
    assert seen[-1][0] == seen[-1][1]
    with pytest.raises(ip.InputError, match="player 2 was not among the sources"):
        result.verdict(3, 1)


def test_games_with_nothing_in_them():
    assert pairs(judge(np.zeros((2, 2)))) == [[0, 1], [1, 0]]
    assert repr(judge([[math.pi]])) == "Decoupled: 0 of 0 ordered pairs"
    assert not judge(np.zeros((2, 2))).path_sums(1, 0).any()


def test_bad_input_is_named():
    with pytest.raises(ip.InputError, match="that of player 3 is 0"):
        judge(diamond(), [1, 1, 0, 1])
    with pytest.raises(ip.InputError, match="needs a QuadraticGame"):
        ip.decoupling(np.eye(2))
    with pytest.raises(ip.InputError, match="no player 4"):
        judge(diamond(), sources=4)
    with pytest.raises(ip.LimitError, match="sources="):
        judge(sparse.eye_array(20_000))


def test_no_exact_entry_is_rounded_on_the_way_in():
    J = np.array([[1, 0, 0, 0], [1, 1, 0, 0], [1, 0, 1, 0], [0, 2**60 + 1, -(2**60), 1]])
    assert not ip.decoupling(ip.QuadraticGame(sparse.csr_array(J))).decoupled[3, 0]
    with pytest.raises(ip.InputError, match="too small"):
        ip.QuadraticGame([[1, 0], [Fraction(1, 10**400), 1]])


def test_a_source_counts_once_and_a_mask_is_no_list_of_indices():
    assert ip.decoupling(ip.tug_of_war(), sources=[0, "player 1"]).decoupled.sum() == 1
    with pytest.raises(ip.InputError, match="name or index"):
        ip.decoupling(ip.tug_of_war(), sources=[True, False, False, True])
