"""One figure that sums up a simulation."""

from matplotlib.figure import Figure

from interplay.dynamics.gradient.trajectory import GradientTrajectory
from interplay.dynamics.trajectory import Trajectory, require_trajectory
from interplay.games.network import NetworkGame
from interplay.plot.curves import gaps, time_series
from interplay.plot.figures import COLOURS, label, new_figure
from interplay.plot.planes import Plane, projection
from interplay.plot.portrait import backdrop, orbits
lazy from interplay.plot.chaos import analysis
lazy from interplay.plot.play import gradient_play


def simulation(run: Trajectory | GradientTrajectory) -> Figure:
    """Shares, running means and gaps against time, beside the orbit if it can be drawn."""
    if isinstance(run, GradientTrajectory):
        return gradient_play(run)
    require_trajectory(run)
    if isinstance(run.game, NetworkGame):
        return analysis(run)
    game, whole = run.game, projection(run.game) is not None
    players = [] if whole else [p for p, size in enumerate(game.sizes) if size == 3][:2]
    planar = whole or bool(players)
    figure = new_figure(13.5 if planar else 8.5, 7.5)
    grid = figure.add_gridspec(1, 1 + planar)
    top, middle, bottom = figure.add_subfigure(grid[-1]).subplots(3, sharex=True)
    time_series(run, ax=top)
    time_series(run, average=True, ax=middle)
    gaps(run, ax=bottom)
    for ax in top, middle:
        ax.set_xlabel("")
    shown: list[int | None] = [None] if whole else [*players]
    left = figure.add_subfigure(grid[0]) if planar else figure
    for row, player in enumerate(shown, start=1):
        plane = Plane(game, left.add_subplot(len(shown), 1, row), player)
        if whole:
            backdrop(plane, run)
        if not run.jumps:
            orbits(run, player=player, ax=plane.ax)
        if run.jumps or run.profiles.ndim == 2:
            orbits(run, player=player, average=True, colour=COLOURS[2], ax=plane.ax)
        whose = "" if player is None else f"{label(run.players[player])}: "
        what = "average play" if run.jumps else "play"
        both = " (blue) and its average (green)" * (not run.jumps and run.profiles.ndim == 2)
        plane.ax.set_title(whose + what + both, fontsize=10, pad=26 if plane.triangle else 10)
    rules = " and ".join(dict.fromkeys(type(cohort.rule).__name__ for cohort in run.arena.cohorts))
    figure.suptitle(f"{label(game.title or 'Game', 60)}: {label(rules, 70)}")
    return figure
