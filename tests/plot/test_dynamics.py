import numpy as np
import pytest
from matplotlib.figure import Figure

import interplay as ip
from interplay import catalogue, plot
from interplay.plot.figures import curve

NAMED = ip.Game.symmetric([[0, 6, -4], [-3, 0, 5], [-1, 3, 0]], ["_a", r"$\nope$", "c"])


@pytest.fixture
def ax():
    return Figure().subplots()


def legend(ax):
    ax.figure.draw_without_rendering()
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_a_triangle_replaces_plain_axes_and_marks_the_rest_points(ax):
    figure, triangle = ax.figure, plot.phase_portrait(NAMED, ax=ax)
    assert figure.axes == [triangle]
    assert legend(triangle)[3:] == ["sink", "source", "saddle", "Nash"]
    run = ip.simulate(NAMED, ip.rules.Replicator(), [0.9, 0.05, 0.05], 30)
    assert plot.orbits(run, ax=triangle) is triangle
    assert triangle.lines[-1].get_xydata() == pytest.approx(np.array([[0, 1]]), abs=1e-6)


def test_the_square_is_split_at_the_mixed_equilibrium(ax):
    assert plot.phase_portrait(catalogue.battle_of_the_sexes(), ip.rules.Smith(), ax=ax) is ax
    assert legend(ax)[0] == "best reply: opera, opera"
    assert ax.patches[0].get_xy().min(axis=0) == pytest.approx([2 / 3, 1 / 3])
    assert "sink" not in legend(ax)


def test_curves_show_the_trajectorys_own_numbers():
    run = ip.simulate(NAMED, ip.rules.Replicator(), "random", 3, runs=3, seed=0)
    shares, regret, gaps = Figure().subplots(3)
    assert legend(plot.time_series(run, ax=shares)) == ["_a", r"\$\nope\$", "c"]
    assert shares.lines[-1].get_ydata() == pytest.approx(run.strategies[0][..., 2].mean(axis=0))
    assert plot.regret(run, ax=regret).lines[0].get_ydata() == pytest.approx(
        np.median(run.regret[..., 0], 0)
    )
    assert plot.gaps(run, "ce", ax=gaps).lines[0].get_ydata() == pytest.approx(
        np.median(run.ce_gap, 0)
    )


def test_basins_are_named_with_their_shares(ax):
    game = catalogue.battle_of_the_sexes()
    found = ip.basins(game, runs=100)
    assert legend(plot.basins(game, found, ax=ax))[0].startswith(f"{found.outcomes[0].share:.0%} (")
    assert len(ax.collections[0].get_paths()) == 100


def test_a_heat_map_puts_the_first_parameter_across(ax):
    found = ip.sweep(
        lambda rate, kind: rate * len(kind), {"rate": [1, 10, 100], "kind": ["a", "bb"]}
    )
    assert plot.sweep(found, ax=ax).collections[0].get_array().tolist() == [
        [1, 10, 100],
        [2, 20, 200],
    ]
    assert (ax.get_xscale(), [tick.get_text() for tick in ax.get_yticklabels()]) == (
        "log",
        ["a", "bb"],
    )


def test_a_game_that_does_not_fit_is_told_what_does(ax):
    with pytest.raises(ip.InputError, match="time_series"):
        plot.phase_portrait(catalogue.shapley(), ax=ax)


def test_a_sweep_of_one_parameter_is_drawn_in_order_with_a_curve_an_entry(ax):
    plot.sweep(ip.sweep(lambda rate: [rate, -rate], {"rate": [3, 1, 7, 2]}), ax=ax)
    assert [line.get_xydata().T.tolist() for line in ax.lines] == [
        [[1, 2, 3, 7], [1, 2, 3, 7]],
        [[1, 2, 3, 7], [-1, -2, -3, -7]],
    ]
    assert legend(ax) == ["entry 0", "entry 1"]


def test_a_heat_map_sorts_numbers_and_their_cells_together(ax):
    found = ip.sweep(lambda a, b: 10 * a + b, {"a": [2, 1, 3], "b": [5, 4]})
    cells = plot.sweep(found, ax=ax).collections[0].get_array()
    assert cells.tolist() == [[14, 24, 34], [15, 25, 35]]


def test_a_gap_that_leaves_the_logarithmic_scale_says_so(ax):
    run = ip.simulate(catalogue.prisoners_dilemma(), ip.rules.FictitiousPlay(), steps=10)
    assert legend(plot.gaps(run, "nash", ax=ax)) == ["Nash gap of play (ends at 0)"]


def test_noisy_play_is_a_cloud_and_its_average_a_path(ax):
    game = catalogue.rock_paper_scissors()
    run = ip.simulate(game, ip.rules.QLearning(), steps=5_000, runs=3, seed=0)
    triangle = plot.orbits(run, ax=ax)
    assert (len(triangle.collections), len(triangle.lines[0].get_xydata())) == (0, 303)
    assert len(plot.orbits(run, average=True, ax=triangle).collections) == 1


def test_the_gaps_hide_the_integrators_noise():
    run = ip.simulate(ip.catalogue.hawk_dove(), ip.rules.Replicator(), [0.4, 0.6], times=1_000)
    ax = ip.plot.gaps(run, ax=Figure().subplots())
    assert run.nash_gap[run.times > 100].max() < ax.get_ylim()[0] < run.average_nash_gap[-1]


def test_the_ce_gap_of_a_large_game_is_drawn_only_on_request(monkeypatch):
    monkeypatch.setattr("interplay.dynamics.trajectory.MAX_SAVED", 100)
    run = ip.simulate(ip.catalogue.hawk_dove(), ip.rules.Replicator(), [0.4, 0.6], times=1)
    assert len(ip.plot.gaps(run, ax=Figure().subplots()).lines) == 3
    assert len(ip.plot.gaps(run, "ce", ax=Figure().subplots()).lines) == 1


@pytest.mark.parametrize("unit", [1e-9, 1.0])
def test_noise_about_an_equilibrium_is_not_drawn_as_a_gap(unit, ax):
    game = ip.Game.symmetric(unit * np.array([[0, 3], [1, 2.3]]))
    run = ip.simulate(game, ip.rules.Replicator(), [7 / 17, 10 / 17], 300 / unit)
    assert legend(plot.gaps(run, "nash", ax=ax))[0].endswith("0)")
    assert ax.get_yscale() == "linear"
    assert run.nash_gap.max() < 1e-6 * ax.get_ylim()[1]


def test_a_long_curve_keeps_its_ends_and_spikes(ax):
    times, values = np.arange(123_457), np.zeros(123_457)
    values[[50_001, 50_002, -1]] = 3, -2, 1
    x, y = curve(ax, times, values).get_data()
    assert len(x) < 20_000
    assert (x[0], x[y != 0].tolist(), y[y != 0].tolist()) == (
        0,
        [50_001, 50_002, 123_456],
        [3, -2, 1],
    )
