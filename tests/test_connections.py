"""Each script in examples/connections measures a theorem. Here its numbers are held to it."""

import runpy

import numpy as np
import pytest

from tests.support import ROOT


@pytest.fixture
def found(request):
    """What the script that the test is named after measures."""
    script = request.node.name.removeprefix("test_") + ".py"
    return runpy.run_path(ROOT / "examples" / "connections" / script)["measure"]()


def falls(values, factor):
    return (np.divide(values[:-1], values[1:]) > factor).all()


def test_cross_follows_replicator(found):
    assert falls(found["distance from the replicator"], 3)
    assert found["distance from the replicator"][-1] < found["distance moved"] / 200


def test_q_learning_tends_to_replicator(found):
    assert falls(found["distance of the mean motion"], 9)
    assert (
        found["distance of sampled learners"][-1] < 0.005 < found["distance of sampled learners"][0]
    )


def test_averages_shadow_fictitious_play(found):
    distances = found["distance of the average from the cycle"]
    assert falls(distances, 3)
    assert distances[-1] < found["distance of the cycle from Nash"] / 100


def test_shapley_polygon(found):
    assert found["sides"] == 6
    assert found["growth of the stretches"] == pytest.approx(
        np.roots([1, -1, 0, -1])[0].real, abs=1e-3
    )
    assert found["least Nash gap on the polygon"] > 0.25
    assert found["distance of fictitious play from it"] < 1e-3


def test_zero_sum_gap_decays(found):
    assert found["gap times e^t"] == pytest.approx(found["gap"][0], rel=1e-6)


def test_correlated_limits(found):
    assert falls(found["fictitious play, CCE gap"], 9)
    assert min(found["fictitious play, CE gap"]) > 0.05
    assert min(found["fictitious play, CCE gap of the product"]) > 0.1
    assert falls(found["regret matching, median CE gap"], 1.5)
    assert found["regret matching, median CE gap"][-1] < 0.025


def test_ess_attracts(found):
    assert found["greatest rise of the divergence"] < 1e-9
    assert found["greatest final distance"] < 1e-8
    assert (found["Zeeman's centre"], found["it is an ESS"]) == ("sink", False)


def test_stable_points_are_nash(found):
    assert found["orbits that converged"] > 100
    assert found["greatest Nash gap of their limits"] < 1e-8
    assert found["greatest Nash gap of a sink"] < 1e-12
    assert found["greatest Nash gap of another rest point"] > 1


def test_greedy_beside_fictitious_play(found):
    assert found["fictitious play's share of the equilibrium action"] > 0.999
    assert found["the ε-greedy share"] == pytest.approx(found["1 − 2ε/3"])


def test_fictitious_payoffs_beside_nash(found):
    assert found["Shapley, least and most earned"] == pytest.approx((0.405, 0.595), abs=1e-3)
    assert found["Shapley, Nash payoff"] == pytest.approx(1 / 3)
    assert found["lowered, average play"] == pytest.approx(found["Shapley, average play"])
    assert found["lowered, least and most earned"][0] == pytest.approx(-1.189, abs=1e-3)
    assert found["lowered, Nash payoff"] == pytest.approx(-2 / 3)
