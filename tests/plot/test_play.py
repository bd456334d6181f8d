"""Pictures of gradient play draw the numbers that they name."""

import numpy as np
import pytest

import interplay as ip
from interplay.dynamics.rules import GradientPlay, Noise

TUG = ip.tug_of_war()


def played(game, step_size=0.01, noise=0, **options):
    rule = GradientPlay(step_size, disturbance={0: Noise(noise)})
    return ip.simulate(game, rule, steps=200, save=11, seed=0, **options)


def test_with_and_without_noise():
    calm, noisy = played(TUG), played(TUG, noise=50)
    plane, gaps, *actions = ip.plot.disturbed_play(calm, noisy).axes
    assert plane.lines[0].get_xydata() == pytest.approx(TUG.states(noisy.final))
    assert [line.get_ydata().max() < 1e-12 for line in gaps.lines] == [False, False, False, True]
    assert np.array_equal(actions[0].lines[0].get_ydata(), noisy.final[0])
    with pytest.raises(ip.InputError, match="same saved steps"):
        ip.plot.disturbed_play(calm, played(TUG, 1))


def test_other_games_and_ensembles():
    for game, panels in (ip.LinearQuadraticGame(1, [1, 1], 1, 1, 3), 4), (ip.bilinear_game(1), 3):
        assert (
            len(ip.plot.disturbed_play(played(game), played(game, noise=1, runs=3)).axes) == panels
        )


def test_against_the_size_of_noise():
    response = ip.noise_response(TUG, GradientPlay(0.01), 0, [50, 0], steps=20, runs=5, seed=0)
    errors, costs, _ = ip.plot.noise_response(response).axes
    assert np.array_equal(errors.lines[1].get_ydata(), response.errors[::-1, 1])
    assert costs.lines[3].get_ydata()[1] == response.costs[0, 3] - response.calm_costs[3]


def test_divergence_is_in_the_title():
    assert "diverges" in ip.plot.simulation(played(TUG, 1)).get_suptitle()
