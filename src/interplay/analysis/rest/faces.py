"""Search a game's faces for rest points, each by the method that suits it."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from interplay.analysis.rest.curved import interior_roots
from interplay.analysis.rest.linear import Face, Weights, equalisers
from interplay.analysis.rest.spectrum import is_at_rest
from interplay.core.arrays import Floats
from interplay.equilibria.equilibrium import whole_weights
from interplay.games.normal_form import Game

# An interval's root is tried as fractions with denominators up to this.
_NEAT = 10**5

type Corners = tuple[Sequence[Weights], ...]


class Piece(NamedTuple):
    """The rest points inside one face: a product of polytopes."""

    face: Face
    corners: Corners
    exact: bool = True


def faces(game: Game) -> list[Face]:
    """All of them, those with fewer actions first."""
    return sorted(itertools.product(*map(_supports, game.sizes)), key=lambda f: sum(map(len, f)))


def _supports(size: int) -> list[tuple[int, ...]]:
    return [own for k in range(1, size + 1) for own in itertools.combinations(range(size), k)]


class Search:
    """Finds the rest points inside a face."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self._table = functools.cache(self._against)

    def inside(self, face: Face, pulse: Callable[[], None]) -> tuple[list[Piece], bool]:
        """The pieces that play exactly these actions, and whether they are surely all."""
        if sum(len(own) > 1 for own in face) <= 2:
            corners = self.corners(face)
            return ([] if corners is None else [Piece(face, corners)]), True
        tables = [own.integers[np.ix_(*face)] for own in self.game.integer_payoffs]
        if all((table == table.take([0], p)).all() for p, table in enumerate(tables)):
            return [Piece(face, self._whole(face))], True
        roots, complete = interior_roots(tables, pulse)
        return [self._exactly(face, root) for root in roots], complete

    def corners(self, face: Face, best: bool = False) -> Corners | None:
        """Each population's corners on a face where at most two mix, if there are any."""
        if self.game.one_population:
            own = equalisers(self._table(0, 1, ()), face[0], face[0], best=best)
            return (own,) if own else None
        corners = list(self._whole(face)) if len(face) != 2 else [[], []]
        if len(face) == 1:
            earned = self.game.integer_payoffs[0].integers[:, None].tolist()
            return tuple(corners) if equalisers(earned, face[0], [0], best=best) else None
        # The larger support comes first, since it sets more equations on fewer unknowns.
        first, second, *pure = sorted(range(len(face)), key=lambda p: -len(face[p]))
        fixed = tuple((p, face[p][0]) for p in pure)
        for p, q in (first, second), (second, first):
            corners[q] = equalisers(self._table(p, q, fixed), face[p], face[q], best=best)
            if not corners[q]:
                return None
        return tuple(corners)

    def _against(self, player: int, other: int, fixed: tuple[tuple[int, int], ...]) -> Any:
        """A player's payoffs by own and one other's action, with everyone else's fixed."""
        index = tuple(dict(fixed).get(p, slice(None)) for p in range(self.game.n_players))
        table = self.game.integer_payoffs[player].integers[index]
        return (table if player < other else table.T).tolist()

    def _whole(self, face: Face) -> Corners:
        pairs = zip(face, self.game.sizes, strict=True)
        return tuple([tuple(int(a == b) for a in range(n)) for b in own] for own, n in pairs)

    def _exactly(self, face: Face, root: Sequence[Floats]) -> Piece:
        """A root as simple fractions if those are exactly at rest, and otherwise as it is."""

        def weights(denominator: int) -> list[Weights]:
            profile = []
            for own, shares, size in zip(face, root, self.game.sizes, strict=True):
                near = (Fraction(x).limit_denominator(denominator) for x in shares.tolist())
                given = dict(zip(own, near, strict=True))
                profile.append(tuple(whole_weights([given.get(a, 0) for a in range(size)])))
            return profile

        neat = weights(_NEAT)
        exact = float(min(map(np.min, root))) > 1 / _NEAT and is_at_rest(self.game, neat)
        return Piece(face, tuple([own] for own in (neat if exact else weights(10**18))), exact)


def largest(pieces: Sequence[Piece]) -> Iterator[Piece]:
    """The pieces that lie in the closure of no other. They must come smaller faces first."""
    sets: list[list[set[Weights]]] = []
    kept = []
    for piece in reversed(pieces):
        own = list(map(set, piece.corners))
        if not any(all(map(set.issubset, own, larger, strict=True)) for larger in sets):
            kept.append(piece)
            sets += [own] * (max(map(len, own)) > 1)
    return reversed(kept)
