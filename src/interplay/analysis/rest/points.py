"""`rest_points`: where the replicator stands still, and what it does nearby."""

import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import NDArray

from interplay.analysis.rest.faces import Corners, Piece, Search, faces, largest
from interplay.analysis.rest.linear import Weights, dimension
from interplay.analysis.rest.spectrum import Spectrum, spectrum
from interplay.core.arrays import Floats
from interplay.core.errors import counted
from interplay.core.limits import check_limit
from interplay.core.progress import Progress, track
from interplay.core.results import Result, Summary
from interplay.equilibria.enumeration import spelt
from interplay.equilibria.equilibrium import Fractions, whole_weights
from interplay.equilibria.responses import population_names, require_game
from interplay.equilibria.stability import is_ess
from interplay.games.normal_form import Game, Names

MAX_FACES = 1 << 18
MAX_CURVED_FACES = 3_000

type Kind = Literal["sink", "source", "saddle", "centre", "continuum", "degenerate"]


@dataclass(frozen=True, eq=False, repr=False)
class RestPoint(Result):
    """A rest point of the replicator, or a largest convex set of them.

    Attributes:
        strategies: One for each population. For a continuum, the mean of its corners.
        kind: From a *sink* every direction decays, and from a *source* every one grows. From a
            *saddle* some grow, and others decay or rotate. At a *centre* some rotate and none
            grows, to first order. A *continuum* is not isolated, and at a *degenerate* point a
            zero eigenvalue leaves the matter open.
        nash: Whether it is a Nash equilibrium; for a continuum, whether all of it is.
        eigenvalues: Of the motion along the simplices, in payoff units, by falling real part.
        dimension: 0 unless it is a continuum.
        corners: ``(corners, actions)`` for each population. Any mixture of each is at rest.
        nash_corners: Likewise for the part that is Nash, or None if no part is.
        exact_strategies: `strategies` as fractions, or None if they are known only in floats.
        actions: The names of each population's actions.
        players: The name of each population.
    """

    strategies: tuple[Floats, ...]
    kind: Kind
    nash: bool
    eigenvalues: NDArray[np.complex128]
    dimension: int
    corners: tuple[Floats, ...]
    nash_corners: tuple[Floats, ...] | None
    exact_strategies: tuple[Fractions, ...] | None
    actions: tuple[Names, ...]
    players: Names

    def to_dict(self) -> dict[str, Any]:
        """The fields, ready for JSON. An eigenvalue is ``[real, imaginary]``."""
        return super().to_dict() | {"eigenvalues": self.eigenvalues[:, None].view(float).tolist()}

    def _summary(self) -> Summary:
        return _table("Rest point", [self])


@dataclass(frozen=True, eq=False, repr=False)
class RestPoints(Result, Sequence[RestPoint]):
    """A sequence of `RestPoint`, those that play fewer actions first.

    Attributes:
        points: The same, as a tuple.
        undecided: The faces, as each player's actions, on which there may be more rest points.
            Only a face on which three or more players mix can be among them.
    """

    points: tuple[RestPoint, ...]
    undecided: tuple[tuple[Names, ...], ...]

    def __len__(self) -> int:
        return len(self.points)

    @overload
    def __getitem__(self, position: int) -> RestPoint: ...
    @overload
    def __getitem__(self, position: slice) -> Sequence[RestPoint]: ...
    def __getitem__(self, position: int | slice) -> RestPoint | Sequence[RestPoint]:
        return self.points[position]

    def _summary(self) -> Summary:
        sets = sum(point.dimension > 0 for point in self)
        title = counted(len(self) - sets, "rest point")
        title += f" and {counted(sets, 'continuum', 'continua')}" * (sets > 0)
        note = f"There may be more on {counted(len(self.undecided), 'face')}: see .undecided."
        return _table(f"The replicator has {title}", self)._replace(
            notes=[note] * bool(self.undecided)
        )


def rest_points(game: Game, *, progress: Progress = False) -> RestPoints:
    """Every rest point of the replicator, with its eigenvalues and its kind.

    For one or two populations the points and their kinds are exact, on `Game.exact_payoffs`.
    Where three or more players mix, points are isolated by interval arithmetic, and a face on
    which that fails is listed in `RestPoints.undecided`.

    Args:
        game: Any game in normal form.
        progress: How many faces have been searched.

    Raises:
        LimitError: Past 18 actions for one population or 9×9 for two, or past 3,000 faces with
            three or more players. The time doubles with each action.
    """
    require_game(game)
    total = math.prod(2 ** min(size, 64) - 1 for size in game.sizes)
    limit = MAX_FACES if game.n_players < 3 else MAX_CURVED_FACES
    remedy = "nash_equilibria or simulate can tell about a larger game."
    check_limit(min(total, 2**64), limit, "or more faces to search", remedy)
    pieces, undecided, search = list[Piece](), [], Search(game)
    with track(progress, "Finding rest points") as report:
        for done, face in enumerate(faces(game)):
            pulse = functools.partial(report, done, total)
            found, complete = search.inside(face, pulse)
            pieces += found
            if not complete:
                named = zip(game.actions, face, strict=True)
                undecided.append(tuple(tuple(names[a] for a in own) for names, own in named))
            if found or done % 256 == 0:
                pulse()
        points = tuple(_describe(search, piece) for piece in largest(pieces))
        report(total, total)
    return RestPoints(points, tuple(undecided))


def _describe(search: Search, piece: Piece) -> RestPoint:
    game, corners = search.game, piece.corners
    middle = [np.mean([_shares(c) for c in own], axis=0).tolist() for own in corners]
    profile = [tuple(whole_weights(own)) for own in middle]
    linear, size = spectrum(game, profile, piece.exact), sum(map(dimension, corners))
    nash: Corners | None = corners if linear.nash else None
    if size:
        nash = _nash_part(search, piece)
    return RestPoint(
        tuple(np.array(own, np.float64) for own in middle),
        "continuum" if size else _kind(game, linear, middle[0]),
        nash is not None and all(set(a) == set(b) for a, b in zip(nash, corners, strict=True)),
        linear.eigenvalues,
        size,
        _floats(corners),
        None if nash is None else _floats(nash),
        tuple(map(tuple, middle)) if piece.exact else None,
        *population_names(game),
    )


def _nash_part(search: Search, piece: Piece) -> Corners | None:
    """The corners of the equilibria in a continuum.

    With three or more players that part need not be convex, and is given only if it is the whole.
    """
    if search.game.n_players <= 2:
        return search.corners(piece.face, best=True)
    # The leads of unplayed actions are multilinear, so they are greatest at a corner.
    profiles = itertools.product(*piece.corners)
    return piece.corners if all(spectrum(search.game, x, True).nash for x in profiles) else None


def _kind(game: Game, linear: Spectrum, strategy: Sequence[Fraction]) -> Kind:
    rotating = linear.growing + linear.decaying + linear.zero < len(linear.eigenvalues)
    if linear.growing and (linear.decaying or rotating):
        return "saddle"
    if not linear.zero:
        return "centre" if rotating else "source" if linear.growing else "sink"
    if game.one_population:  # an ESS attracts however slowly, and repels if time runs backwards
        if is_ess(game, strategy):
            return "sink"
        if is_ess(Game.symmetric(-game.integer_payoffs[0].integers), strategy):
            return "source"
    return "degenerate"


def _shares(weights: Weights) -> list[Any]:
    total = sum(weights)
    return [Fraction(weight, total) for weight in weights]


def _floats(corners: Corners) -> tuple[Floats, ...]:
    return tuple(np.array([_shares(c) for c in own], np.float64) for own in corners)


def _table(title: str, points: Sequence[RestPoint]) -> Summary:
    def row(point: RestPoint) -> list[str]:
        shown: Sequence[Any] = point.exact_strategies or point.strategies
        where = list(map(spelt, shown, point.actions, strict=False))
        for p, own in enumerate(point.corners):
            if len(own) > 1:
                where[p] = " to ".join(f"({spelt(c, point.actions[p])})" for c in own.tolist())
        nash = "yes" if point.nash else "in part" if point.nash_corners else "no"
        values = (
            f"{v:.4g}".replace("j", "i") if v.imag else f"{v.real:.4g}"
            for v in point.eigenvalues + 0
        )
        return [*where, point.kind, nash, ", ".join(values)]

    return Summary(title, [*points[0].players, "kind", "Nash", "eigenvalues"], map(row, points))
