import numpy as np
import pytest
from matplotlib.figure import Figure

import interplay as ip
from tests.guards import refuses_under_cap

PENNIES = np.array([[1, -1], [-1, 1]])
RULE = ip.rules.Replicator()
SATO = ip.Game.zero_sum([[0.5, -1, 1], [1, 0.5, -1], [-1, 1, 0.5]])


@pytest.fixture
def ax():
    axes = Figure().add_subplot()
    yield axes
    axes.figure.draw_without_rendering()


def test_edges_are_coloured_by_interest_and_names_stay_text(ax):
    edges = [("$a^$", "b"), ("b", "c"), ("c", "d")]
    game = ip.NetworkGame(edges, PENNIES, [-2 * PENNIES, PENNIES, 0 * PENNIES])
    ip.plot.network(game, [1, 2, 3, 4], ax=ax)
    *lines, dots = ax.collections
    assert [own.get_label() for own in lines] == ["opposed", "aligned", "neither"]
    places = dots.get_offsets()
    assert np.array_equal(lines[1].get_segments()[0], places[1:3])
    assert np.linalg.norm(np.diff(places, axis=0), axis=1) == pytest.approx(1, abs=0.05)
    assert dots.get_array().tolist() == [1, 2, 3, 4]


def test_wide_layers_are_sampled_and_large_graphs_refused(ax):
    ip.plot.network(ip.NetworkGame.layered(3, 50_000, PENNIES), ax=ax)
    assert "(30 shown)" in ax.get_title()
    large = ip.NetworkGame.zero_sum([(0, 50_000)], PENNIES)
    refuses_under_cap(lambda: ip.plot.network(large, ax=ax), "agents to draw")


def test_energy_and_raster_show_the_run(ax):
    run = ip.simulate(ip.design_game([[0.3, 0.7]] * 3), RULE, times=10)
    levels = ip.energy(run)
    assert np.array_equal(ip.plot.energy(run, ax=ax).lines[-1].get_ydata(), levels - levels[0])
    mesh = ip.plot.raster(run, ax=Figure().add_subplot()).collections[0]
    assert np.array_equal(mesh.get_array(), run.strategies[..., 0])
    assert len(ip.plot.simulation(run).subfigs) == 2


def test_a_long_raster_averages_times_that_share_a_pixel(ax):
    run = ip.simulate(ip.design_game([[0.3, 0.7]] * 3), RULE, times=np.linspace(0, 10, 6_000))
    means = run.strategies[..., 0].reshape(3, 2_000, 3).mean(axis=-1)
    assert np.allclose(ip.plot.raster(run, ax=ax).collections[0].get_array(), means)


@pytest.mark.parametrize("runs", [None, 3])
def test_exponents_end_at_their_estimates(ax, runs):
    found = ip.lyapunov_spectrum(SATO, RULE, time=50, runs=runs)
    ends = [line.get_ydata()[-1] for line in ip.plot.exponents(found, log=True, ax=ax).lines]
    assert ends == list(found.exponents[:, 0] if runs else found.exponents)


def test_a_section_shows_every_crossing(ax):
    found = ip.poincare_section(SATO, RULE, time=100, runs=9, normal=[[-1, 1, 0]] * 2)
    dots = ip.plot.section(found, y=(1, 2), ax=ax).collections
    assert sorted(y for own in dots for _, y in own.get_offsets()) == sorted(
        found.strategies[1][:, 2]
    )
    with pytest.raises(ip.InputError, match="numbers of a player"):
        ip.plot.section(found, x=(2, 0), ax=ax)


def test_a_map_marks_its_verdicts(ax):
    values, verdicts = (
        np.array([[0.001, 0.05], [0.01, np.nan]]),
        [["regular", "chaotic"], ["undecided", ""]],
    )
    found = ip.ChaosMap({"a": (1, 2), "b": (5, 7)}, values, values / 2, np.array(verdicts))
    mesh, dots = ip.plot.chaos_map(found, ax=ax).collections
    assert mesh.get_clim() == (0, 0.05)
    assert dots.get_offsets().tolist() == [[2, 5]]
    line = ip.ChaosMap({"a": (1, 2)}, values[0], values[0], np.array(verdicts[0]))
    legend = ip.plot.chaos_map(line, ax=Figure().add_subplot()).get_legend()
    assert [text.get_text() for text in legend.texts] == verdicts[0]
