"""The two state spaces that fit on a page: the triangle and the unit square."""

from collections.abc import Sequence
from typing import Any

import mpltern  # noqa: F401 (it registers the ternary projection)
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
lazy from matplotlib import pyplot

from interplay.core.arrays import Floats
from interplay.core.errors import InputError
from interplay.equilibria.responses import require_game
from interplay.games.normal_form import Game
from interplay.plot.figures import label

SIZE = (6.6, 5.2)


def projection(game: Game) -> str | None:
    """Matplotlib's name for the axes that show all of a game's strategies, if any do."""
    if game.one_population and game.sizes == (3,):
        return "ternary"
    return "rectilinear" if game.sizes == (2, 2) else None


class Plane:
    """Labelled axes, and the map from strategies to their plain x and y.

    Args:
        game: One population with three actions, or two players with two each.
        ax: Axes to draw on. For a triangle, empty plain ones give way to mpltern's.
        player: Show only this population, which must have three actions, whatever the game.
    """

    def __init__(self, game: Game, ax: Axes | None, player: int | None = None) -> None:
        require_game(game)
        kind = projection(game) if player is None else "ternary"
        if player is not None and (player not in range(len(game.sizes)) or game.sizes[player] != 3):
            raise InputError(f"player={player!r} must be the index of one that has three actions.")
        if kind is None:
            raise InputError(
                "This picture needs one population with three actions or two players with two "
                f"each, not {'×'.join(map(str, game.sizes))}. Use plot.time_series, or "
                "plot.orbits with player= for one who has three."
            )
        self.triangle, self._player = kind == "ternary", player or 0
        self.ax = _axes(ax, kind)
        (self._label_triangle if self.triangle else self._label_square)(game)

    def __call__(self, strategies: Sequence[Floats]) -> Floats:
        """``(..., 2)`` points, from each population's ``(..., actions)`` strategies."""
        if not self.triangle:
            return np.stack([own[..., 0] for own in strategies], axis=-1)
        corners = self.ax.transProjection.transform(np.eye(3))  # type: ignore[attr-defined]
        return np.asarray(strategies[self._player] @ corners)

    def plot(self, points: Floats, *style: str, **options: Any) -> Any:
        """Draw ``(n, 2)`` points as one line, which the edge of the axes does not cut."""
        options |= {"transform": self.ax.transData, "clip_on": False}
        return self.ax.plot(*points.T, *style, scalex=False, scaley=False, **options)[0]

    def _label_triangle(self, game: Game) -> None:
        ax: Any = self.ax
        for axis, name in zip(
            (ax.taxis, ax.laxis, ax.raxis), game.actions[self._player], strict=True
        ):
            axis.set_label_text(label(name, 20, line=None if axis is ax.taxis else 11))
            axis.set_label_rotation_mode("horizontal")
            axis.set_ticks([])
            axis.labelpad = 10  # clear of a marker on the corner

    def _label_square(self, game: Game) -> None:
        names = zip(game.players, game.actions, strict=True)
        x, y = (label(f"{player}: share of {own[0]}", 80, line=44) for player, own in names)
        self.ax.set(xlim=(0, 1), ylim=(0, 1), xlabel=x, ylabel=y, aspect="equal")


def _axes(ax: Axes | None, kind: str) -> Axes:
    figure: Figure | SubFigure | None
    if ax is None:
        return pyplot.figure(figsize=SIZE, layout="constrained").add_subplot(projection=kind)
    if ax.name == kind:
        return ax
    figure, place = ax.figure, ax.get_subplotspec()
    if ax.has_data() or place is None or figure is None:
        raise InputError(f'This picture needs empty axes, or ones with projection="{kind}".')
    ax.remove()
    return figure.add_subplot(place, projection=kind)
