from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import interplay as ip
from tests.equilibria import oracle
from tests.support import hard_cases

quick = settings(max_examples=80, deadline=None, derandomize=True)
matrices = st.integers(1, 4).flatmap(
    lambda n: arrays(int, (n, n), elements=st.integers(-2, 2), fill=st.nothing())
)


def strategies(equilibria):
    return {one.exact_strategies[0] for one in equilibria}


def assert_invades(A, verdict):
    x, y = np.array(verdict.exact_strategy), np.array(verdict.exact_mutant)
    assert (min(y) >= 0, sum(y), any(x != y)) == (True, 1, True)
    assert (y @ A @ x, y @ A @ y) >= (x @ A @ x, x @ A @ y)


@pytest.mark.parametrize("case", hard_cases("ess"))
def test_hard_cases(case):
    game, expected = ip.Game.symmetric(case["input"]["A"]), case["expected"]
    assert [one.strategies[0].tolist() for one in ip.ess(game)] == expected["ess"]
    assert all(ip.is_ess(game, x) for x in expected["ess"])
    for x in expected["symmetric_nash_not_ess"]:
        verdict = ip.is_ess(game, x)
        assert verdict.nash
        assert not verdict


@quick
@given(matrices)
def test_strict_within_ess_within_nash_as_brute_force_says(A):
    game = ip.Game.symmetric(A)
    nash, stable = ip.nash_equilibria(game), strategies(ip.ess(game))
    assert stable == oracle.stable_strategies(A.tolist())
    assert strategies(one for one in nash if one.strict) <= stable <= strategies(nash)
    for one in nash:
        verdict = ip.is_ess(game, one.strategies[0])
        assert bool(verdict) == (one.exact_strategies[0] in stable)
        if not verdict:
            assert_invades(A, verdict)


@quick
@given(matrices)
def test_units_order_and_seating_do_not_matter(A):
    stable = strategies(ip.ess(ip.Game.symmetric(A)))
    for changed in (A * 1e-9, A * 1e9, A + 1e9):
        assert strategies(ip.ess(ip.Game.symmetric(changed))) == stable
    assert strategies(ip.ess(ip.Game.symmetric(A[::-1, ::-1]))) == {x[::-1] for x in stable}
    assert {one.exact_strategies for one in ip.ess(ip.Game([A, A.T]))} == {(x, x) for x in stable}


@pytest.mark.parametrize(("bump", "stable"), [(1, True), (0, False), (-1, False)])
def test_horn_form_on_the_cone(bump, stable):
    # Copositive, with zeros, yet no sum of a semidefinite and a nonnegative matrix.
    horn = np.array([np.roll([1, -1, 1, 1, -1], shift) for shift in range(5)])
    A = np.zeros((6, 6), int)
    A[1:, 1:] = -(1000 * horn + bump * np.eye(5, dtype=int))
    verdict = ip.is_ess(ip.Game.symmetric(A), [1, 0, 0, 0, 0, 0])
    assert verdict.stable == stable
    if not stable:
        assert_invades(A, verdict)


def test_a_mixed_resident_with_tied_outsiders():
    rng, verdicts = np.random.default_rng(0), set()
    for _ in range(15):
        A = rng.integers(-2, 3, (4, 4)) - 2 * np.eye(4, dtype=int)
        A[:, 1] = -A[:, 0]
        verdict = ip.is_ess(ip.Game.symmetric(A), ["1/2", "1/2", 0, 0])
        assert verdict.stable == (verdict.exact_strategy in oracle.stable_strategies(A.tolist()))
        verdicts.add(verdict.stable)
        if not verdict:
            assert_invades(A, verdict)
    assert verdicts == {True, False}


def test_floats_stand_for_the_equilibrium_that_they_round():
    game = ip.Game.symmetric(np.random.default_rng(0).normal(size=(5, 5)) - 9 * np.eye(5))
    (only,) = ip.ess(game)
    for x in (only, only.strategies, only.strategies[0].round(7)):
        assert ip.is_ess(game, x).exact_strategy == only.exact_strategies[0]
    assert not ip.is_ess(game, only.strategies[0] + [1e-4, -1e-4, 0, 0, 0]).nash
    nearly = Fraction(1, 2) + Fraction(1, 10**9)
    assert not ip.is_ess(ip.catalogue.hawk_dove(), [nearly, 1 - nearly])


def test_the_mutant_is_named():
    verdict = ip.is_ess(ip.Game.symmetric([[-1, 2], [0, 1]], ["hawk", "dove"]), [0, 1])
    assert verdict.mutant.tolist() == [1, 0]
    assert "mutant (hawk) earns more" in repr(verdict)
    assert repr(ip.ess(ip.catalogue.rock_paper_scissors())) == "0 evolutionarily stable strategies"


def test_refusals():
    with pytest.raises(ip.InputError, match="differs from B"):
        ip.ess(ip.catalogue.battle_of_the_sexes())
    with pytest.raises(ip.InputError, match="2×2×2"):
        ip.ess(ip.catalogue.jordan_pennies())
    for bad in ([1, 1], [1], [2, -1], [np.nan, 1], ["half", "half"], None):
        with pytest.raises(ip.InputError, match="strategy"):
            ip.is_ess(ip.catalogue.hawk_dove(), bad)


@pytest.mark.parametrize("last", [-1, 0])
def test_many_played_actions(last):
    # If the first two actions are alike, a mutant that shifts weight between them is neutral.
    A = -np.eye(40)
    A[:2, :2] = [[-1, -1 - last], [-1 - last, -1]]
    x = np.linalg.lstsq(-A, np.ones(40))[0]
    verdict = ip.is_ess(ip.Game.symmetric(A), x / x.sum())
    assert (verdict.nash, verdict.stable) == (True, last == -1)
