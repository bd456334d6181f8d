import json
import pickle
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import interplay as ip
from interplay.equilibria import enumeration
from interplay.equilibria.vertices import minors
from interplay.equilibria.vertices.never_best import possible_replies
from tests.equilibria import oracle
from tests.support import DATA, hard_cases, needs_data

quick = settings(max_examples=35, deadline=None, derandomize=True)
sizes = st.integers(1, 4)
payoffs = arrays(
    int, st.tuples(st.just(2), sizes, sizes), elements=st.integers(-2, 2), fill=st.nothing()
)


def exact(game):
    found = [one.exact_strategies for one in ip.nash_equilibria(game)]
    assert len(set(found)) == len(found)
    return set(found)


def as_fractions(equilibria):
    return {tuple(tuple(map(Fraction, own)) for own in pair) for pair in equilibria}


@pytest.mark.parametrize("case", hard_cases("nash_all"))
def test_hard_cases(case):
    game = ip.Game([case["input"]["A"], case["input"]["B"]])
    assert exact(game) == as_fractions(case["expected"]["exact"])


@needs_data
def test_gambit_files():
    expected = json.loads((DATA / "nfg" / "extreme_equilibria.json").read_text(encoding="utf-8"))
    assert expected
    for name, equilibria in expected.items():
        assert exact(ip.read_game(DATA / "nfg" / name)) == as_fractions(equilibria), name


@quick
@given(payoffs)
def test_agrees_with_brute_force(P):
    assert exact(ip.Game(P)) == oracle.extreme_equilibria(*P.tolist())


@quick
@given(payoffs)
def test_symmetric_equilibria_agree_with_brute_force(P):
    A = P[0, : min(P.shape[1:]), : min(P.shape[1:])]
    assert exact(ip.Game.symmetric(A)) == {(x,) for x in oracle.symmetric_equilibria(A.tolist())}


@pytest.fixture(params=["minors", "search"])
def method(request, monkeypatch):
    if request.param == "search":
        monkeypatch.setattr(minors, "MOST_ACTIONS", 0)


@pytest.mark.parametrize("bits", [30, 62, 63, 64, 65, 127, 128, 400])
def test_long_integers_with_ties_and_powers_of_two(bits, method):
    rng = np.random.default_rng(bits)
    for _ in range(2):
        high, middle, low = rng.integers(-1, 2, (3, 2, 4, 4)).astype(object)
        P = (high << bits) + (middle << bits // 2) + low * int(rng.integers(2))
        assert exact(ip.Game(P)) == oracle.extreme_equilibria(*P)


@pytest.mark.parametrize("seed", range(40))
def test_minors_and_the_search_give_the_same_result(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    shape = (2, *rng.integers(1, 7, 2))
    noise = rng.choice([0, 0, 1e-15, 1e-12, 1e-7, 1]) * rng.normal(size=shape)
    P = (rng.integers(-3, 4, shape) + noise) * rng.choice([1, 1, 0.1, np.pi, 1e-200, 1e200])
    square = P[0, : min(shape[1:]), : min(shape[1:])]
    game = ip.Game(P) if seed % 3 else ip.Game.symmetric(square)
    found = pickle.loads(pickle.dumps(ip.nash_equilibria(game)))
    monkeypatch.setattr(minors, "MOST_ACTIONS", 0)
    expected = ip.nash_equilibria(game)
    assert (repr(found), found.convex_sets) == (repr(expected), expected.convex_sets)
    for one, other in zip(found, expected, strict=True):
        assert one.exact_strategies == other.exact_strategies
        np.testing.assert_allclose(np.hstack(one.strategies), np.hstack(other.strategies), 1e-11)
        np.testing.assert_allclose(one.payoffs, other.payoffs, 1e-10)


@pytest.mark.parametrize("unit", [1, 1e-300, 1e-321])
def test_a_fair_game_pays_exactly_nothing(unit):
    half = np.roll(np.diag(np.random.default_rng(3).uniform(1, 2, 5)), 1, 0) * unit
    for one in ip.nash_equilibria(ip.Game.zero_sum(half - half.T)):
        assert np.count_nonzero(one.strategies[0]) > 1
        assert one.payoffs.tolist() == list(map(float, one.exact_payoffs))
        assert unit < 1e-310 or not one.payoffs.any()


def test_the_largest_table_has_room_for_every_corner():
    bases, _ = minors.rounded_equilibria(ip.Game([np.eye(10)] * 2), 2)
    assert len(bases) == 2**10 - 1


@quick
@given(payoffs, st.randoms(use_true_random=False))
def test_permuting_actions_permutes_equilibria(P, random):
    rows, columns = (random.sample(range(n), n) for n in P.shape[1:])
    assert exact(ip.Game(P[:, rows][:, :, columns])) == {
        (tuple(x[i] for i in rows), tuple(y[j] for j in columns)) for x, y in exact(ip.Game(P))
    }


@quick
@given(payoffs)
def test_units_change_neither_equilibria_nor_their_order(P):
    expected = [one.exact_strategies for one in ip.nash_equilibria(ip.Game(P))]
    for changed in (P * 1e-9, P * 1e9, P + 1e9, P / 3, P * 0.1 + 1e9, P * np.pi):
        assert [one.exact_strategies for one in ip.nash_equilibria(ip.Game(changed))] == expected


@pytest.mark.parametrize("shape", [(12, 12), (3, 60), (2, 500)])
def test_generic_games_have_an_odd_number_from_either_side(shape):
    A, B = np.random.default_rng(1).normal(size=(2, *shape))
    found = ip.nash_equilibria(ip.Game([A, B]))
    assert len(found) % 2 == 1
    assert all(one.gap == 0 for one in found)
    assert exact(ip.Game([B.T, A.T])) == {one.exact_strategies[::-1] for one in found}


@quick
@given(payoffs)
def test_sets_are_those_joined_by_segments_of_equilibria(P):
    game = ip.Game(P)
    found = ip.nash_equilibria(game)
    linked = np.eye(len(found), dtype=bool)
    for i, j in combinations(range(len(found)), 2):
        ends = list(zip(found[i].exact_strategies, found[j].exact_strategies, strict=True))
        # Ties are linear, so those that hold at two inner points hold all along.
        inner = [[np.array(x) + weight * np.array(y) for x, y in ends] for weight in (1, 2)]
        linked[i, j] = linked[j, i] = all(ip.Equilibrium.of(game, z).gap == 0 for z in inner)
    covered = np.zeros_like(linked)
    for corners in found.convex_sets:
        assert tuple(np.flatnonzero(linked[list(corners)].all(axis=0))) == corners
        covered[np.ix_(corners, corners)] = True
    assert (covered == linked).all()
    reached = np.linalg.matrix_power(linked, len(found))
    assert {tuple(np.flatnonzero(row)) for row in reached} == set(found.components)


@quick
@given(payoffs)
def test_only_actions_that_no_equilibrium_answers_with_are_discarded(P):
    rows, columns = possible_replies([P[0], P[1].T])
    for x, y in exact(ip.Game(P)):
        for earned, kept in ((P[0] @ np.array(y), rows), (np.array(x) @ P[1], columns)):
            assert set(np.flatnonzero(earned == earned.max())) <= set(kept)


def test_very_degenerate_games():
    flat = ip.nash_equilibria(ip.Game(np.zeros((2, 15, 15))))
    assert flat.components == flat.convex_sets == (tuple(range(225)),)
    copies = np.kron(ip.catalogue.rock_paper_scissors().payoffs[0], np.ones((4, 4)))
    assert len(ip.nash_equilibria(ip.Game.symmetric(copies))) == 4**3
    assert len(ip.nash_equilibria(ip.Game([np.eye(8)] * 2)).components) == 2**8 - 1
    (only,) = ip.nash_equilibria(ip.Game(ip.catalogue.travellers_dilemma().payoffs))
    assert only.strict
    assert only.exact_payoffs == (2, 2)


def test_result_reads_well():
    found = ip.nash_equilibria(ip.Game([[[2, 0], [0, 1]], [[1, 0], [0, 2]]], ["ab", "cd"]))
    assert [one.strict for one in found] == [True, True, False]
    assert found[-1].strategies[0].tolist() == [2 / 3, 1 / 3]
    assert "a: 2/3, b: 1/3" in repr(found)
    stored = json.loads(json.dumps(found.to_dict()))
    assert stored["components"] == [[0], [1], [2]]
    assert stored["equilibria"][2]["exact_payoffs"] == ["2/3", "2/3"]


def test_progress_rises_to_one():
    shares = []
    ip.nash_equilibria(ip.catalogue.random_game((9, 9)), progress=lambda a, b: shares.append(a / b))
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_refusals(monkeypatch):
    for shape in [(25, 25), (300, 300)]:
        with pytest.raises(ip.LimitError, match="nash_equilibrium finds one"):
            ip.nash_equilibria(ip.catalogue.random_game(shape))
    monkeypatch.setattr(enumeration, "MAX_EQUILIBRIA", 50)
    with pytest.raises(ip.LimitError, match="limit of 50"):
        ip.nash_equilibria(ip.Game([np.eye(11)] * 2))
    with pytest.raises(ip.InputError, match="two players"):
        ip.nash_equilibria(ip.catalogue.jordan_pennies())


def test_a_sample_keeps_only_what_the_whole_game_keeps():
    rng, trend = np.random.default_rng(0), np.arange(12)[:, None]
    for slope in np.linspace(-1, 1, 40):
        matrices = rng.integers(0, 6, (2, 12, 12)) + (slope * trend).round()
        sample, whole = possible_replies(matrices, 6), possible_replies(matrices)
        for part, kept in zip(sample, whole, strict=True):
            assert set(part) <= set(kept) or not all(map(len, sample))
