"""Change chosen couplings a little, so that one player is decoupled from another."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from interplay.analysis.decoupling.cost_terms import externalities_of
from interplay.analysis.decoupling.design_search import Search
from interplay.analysis.decoupling.play import Play
from interplay.analysis.decoupling.rounding import plainly_leaks
from interplay.analysis.decoupling.routes import EDGE_WORK, Graph, between
from interplay.analysis.decoupling.verdicts import Verdict, decoupling
from interplay.core.arrays import Bools, Floats, Ints, Seed, as_generator
from interplay.core.errors import InputError
from interplay.core.interrupts import interruptible
from interplay.core.limits import check_limit
from interplay.core.progress import Progress, track
from interplay.core.results import Result, Summary
from interplay.games.quadratic import QuadraticGame
from interplay.games.quadratic_matrices import Entries, compress, dense, pack

MAX_COORDINATES = 100
MAX_SLOPES = 4_000_000


@dataclass(frozen=True, eq=False, repr=False)
class DecouplingDesign(Result):
    """A game in which a pair is decoupled, if one was found.

    Attributes:
        found: If false, `game` and `norm` are None. The search is local, so one may still exist.
        changes: What was added to each block ``J_ab`` that changed, as ``(a, b, block)`` by name.
        norm: The Frobenius norm of the whole change.
        verdict: What `decoupling` says of the pair in `game`, or else in the game as it was.
    """

    found: bool
    game: QuadraticGame | None
    changes: tuple[tuple[str, str, Floats], ...]
    norm: float | None
    verdict: Verdict

    def _summary(self) -> Summary:
        pair = f"{self.verdict.target} from {self.verdict.source}"
        if not self.found:
            return Summary(f"Found no change of these couplings that decouples {pair}.")
        if not self.changes:
            return Summary(f"No change is needed to decouple {pair}: {self.verdict.explanation}.")
        return Summary(
            f"A change of norm {self.norm:.6g} decouples {pair}: {self.verdict.explanation}.",
            ["gradient of", "in the action of", "norm of the change"],
            ((a, b, float(np.linalg.norm(block))) for a, b, block in self.changes),
        )


def design_decoupling(
    game: QuadraticGame,
    step_size: ArrayLike,
    *,
    source: int | str,
    target: int | str,
    couplings: Iterable[tuple[Any, Any]] | None = None,
    alternating: bool = False,
    seed: Seed = 0,
    progress: Progress = False,
) -> DecouplingDesign:
    """Find a small change of some couplings after which `source` cannot move `target`.

    The change is the least, in Frobenius norm, that several local searches find and `decoupling`
    confirms. It may move the equilibrium, and the steps at which play converges.

    Args:
        game: The game.
        step_size: One step, or one for each player.
        source: The disturbed player, by name or index.
        target: The player to shield.
        couplings: The blocks ``J_ab`` that may change, as pairs ``(a, b)`` of names or indices.
            An own block ``(a, a)`` changes symmetrically. By default, all that are not zero
            between two different players.
        alternating: The players move in turn.
        seed: For the random starts.
        progress: True for a bar, or a function of ``(done, total)``.
    """
    play = Play.checked(game, step_size, alternating)
    i, j = play.pair(source, target)
    if game.dimension > MAX_COORDINATES and plainly_leaks(play, i, j):  # refuse without a verdict
        _check_size(between(game.jacobian, play.coordinates(i), play.coordinates(j)))
    work = EDGE_WORK * game.jacobian.size
    blocks = interruptible(lambda: _read_couplings(game, couplings), work)

    def judge(candidate: QuadraticGame) -> Verdict:
        return decoupling(candidate, step_size, alternating=alternating, sources=i).verdict(j, i)

    if (before := judge(game)).decoupled:
        return DecouplingDesign(True, game, (), 0.0, before)
    search, kept = interruptible(lambda: _pose(play, i, j, blocks), work)
    with track(progress, "Searching") as report, np.errstate(all="ignore"):
        rng = as_generator(seed)
        solutions = search.solutions(rng, report) if len(search.rows) else []
    for change in solutions:
        new = Entries(kept[search.rows], kept[search.columns], search.entries(change))
        candidate = _with_entries(game, new)
        if (verdict := judge(candidate)).decoupled:
            changes = _changes(game, candidate, blocks)
            return DecouplingDesign(
                True, candidate, changes, float(np.linalg.norm(change)), verdict
            )
    return DecouplingDesign(False, None, (), None, before)


def _read_couplings(game: QuadraticGame, couplings: Iterable[tuple[Any, Any]] | None) -> Ints:
    """Distinct pairs of indices, ``(count, 2)``."""
    if couplings is None:
        a, b = (game.owners[side] for side in game.entries[:2])
        links = Graph.of(a[a != b], b[a != b], np.zeros(len(a), bool), game.n_players)
        return np.column_stack([links.tails, links.heads])
    try:
        listed = [(a, b) for a, b in couplings]
    except TypeError, ValueError:
        raise InputError("couplings must list pairs of players, such as [(3, 1)].") from None
    indices = [(game.index(a), game.index(b)) for a, b in listed]
    return np.unique(np.array(indices, np.int64).reshape(-1, 2), axis=0)


def _check_size(kept: Bools) -> None:
    check_limit(int(kept.sum()), MAX_COORDINATES, "coordinates between the two players in a design")


def _pose(play: Play, source: int, target: int, blocks: Ints) -> tuple[Search, Ints]:
    """The search, and its coordinates: those of the players on a path that exists or could."""
    game = play.game
    heads, tails = (np.append(game.owners[game.entries[k]], blocks[:, k]) for k in (0, 1))
    links = pack(Entries(heads, tails, np.ones(len(heads))), game.n_players)
    involved = between(links, np.array([source]), np.array([target]))
    _check_size(involved[game.owners])
    kept = np.flatnonzero(involved[game.owners])
    owners = game.owners[kept]
    numbers = np.full((len(kept),) * 2, -1)
    blocks = blocks[involved[blocks].all(axis=1)]
    for number, (a, b) in enumerate(blocks):
        numbers[np.ix_(owners == a, owners == b)] = number
    rows, columns = np.nonzero(numbers >= 0)
    inputs, outputs = np.flatnonzero(owners == source), np.flatnonzero(owners == target)
    slopes = len(kept) * len(inputs) * len(outputs) * len(rows)
    check_limit(slopes, MAX_SLOPES, "equations times unknowns", "Choose fewer couplings.")
    mirrored = (owners[rows] == owners[columns]) & (rows > columns)
    cells = np.where(mirrored, columns * len(kept) + rows, rows * len(kept) + columns)
    distinct, unknowns = np.unique(cells, return_inverse=True)
    order = np.argsort(unknowns)
    search = Search(
        jacobian=dense(game.jacobian[kept][:, kept]),
        rates=play.rates[kept],
        heard=(owners[:, None] > owners) & play.alternating,
        inputs=inputs,
        outputs=outputs,
        rows=rows[order],
        columns=columns[order],
        unknowns=unknowns[order],
        blocks=numbers.ravel()[distinct],
        payers=blocks[:, 0],
    )
    return search, kept


def _with_entries(game: QuadraticGame, new: Entries) -> QuadraticGame:
    old, size = game.entries, game.dimension
    stays = ~np.isin(old.rows * size + old.columns, new.rows * size + new.columns)
    merged = Entries(*(np.append(a[stays], b) for a, b in zip(old, new, strict=True)))
    jacobian = compress(merged, (size, size))
    return QuadraticGame(
        jacobian if game.is_sparse else dense(jacobian),
        game.offset,
        game.sizes,
        externalities=externalities_of(game),
        players=game.players,
        title=game.title,
    )


def _changes(
    old: QuadraticGame, new: QuadraticGame, blocks: Ints
) -> tuple[tuple[str, str, Floats], ...]:
    difference = new.jacobian - old.jacobian
    changes = (
        (old.players[a], old.players[b], dense(difference[old.coordinates(a), old.coordinates(b)]))
        for a, b in blocks.tolist()
    )
    return tuple(change for change in changes if change[2].any())
