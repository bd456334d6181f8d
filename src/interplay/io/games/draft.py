"""What a reader found, and the `Game` that it becomes once the user's options are applied."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from interplay.core.errors import InputError, name_some
from interplay.games.normal_form import Game
from interplay.io.cells import as_key
from interplay.io.games.documents import DocumentGame
from interplay.io.games.numbers import Numbers
from interplay.io.labels import distinct_names, match_labels

Labels = Sequence[str] | None


class Kind(NamedTuple):
    """What the user says that the game is."""

    zero_sum: bool = False
    symmetric: bool = False


@dataclass(frozen=True)
class Draft:
    """Payoffs and names as a source gives them.

    Attributes:
        payoffs: Shape ``(players, n1, …, nN)``, or ``(1, rows, columns)`` for a lone matrix.
        actions: Each player's labels, where there are any. They may repeat.
        one_population: Whether the source itself says so.
        notes: Sentences on how the source was read.
        doubt: What else a lone matrix may have been meant as, for the error that asks.
    """

    payoffs: Numbers
    actions: Sequence[Labels]
    players: Labels = None
    title: str = ""
    one_population: bool = False
    notes: list[str] = field(default_factory=list)
    doubt: str = ""

    @classmethod
    def of(cls, game: Game) -> Draft:
        """A whole game, which options may yet be checked against."""
        payoffs = game.exact_payoffs if game.is_rounded else game.payoffs
        return cls(payoffs, game.actions, game.players, game.title, game.one_population)

    @property
    def is_lone(self) -> bool:
        """Whether this is one player's matrix of a two-player game."""
        return len(self.payoffs) == 1 and self.payoffs.ndim == 3

    def noting(self, *notes: str) -> Draft:
        """This draft with more notes."""
        return replace(self, notes=[*self.notes, *notes])


class LoadedGame(NamedTuple):
    """A game, and sentences on how its source was read."""

    game: Game | DocumentGame
    notes: list[str]


def finish(draft: Draft, kind: Kind) -> LoadedGame:
    """Complete a lone matrix as `kind` says, or check that a whole game is of that kind."""
    if kind.symmetric:
        draft = _columns_as_rows(draft)
    made_zero_sum = draft.is_lone and not kind.symmetric
    if draft.is_lone:
        draft = _completed(draft, kind)
    named = [_distinct(labels) for labels in [draft.players, *draft.actions]]
    players, *actions = (names for names, _ in named)
    notes = [*draft.notes, *dict.fromkeys(note for _, added in named for note in added)]
    numbered = [
        range(size) if names is None else names
        for names, size in zip(actions, draft.payoffs.shape[1:], strict=False)
    ]
    game = Game(draft.payoffs, numbered, players=players, title=draft.title)
    if (
        kind.zero_sum
        and not made_zero_sum
        and (fault := _mismatch(game, draft.payoffs, symmetric=False))
    ):
        raise InputError(f"The game is not zero-sum: {fault}. Correct it, or drop --zero-sum.")
    if not (kind.symmetric or draft.one_population):
        return LoadedGame(game, notes)
    if not (fault := _mismatch(game, draft.payoffs, symmetric=True)):
        return LoadedGame(Game.symmetric(draft.payoffs[0], numbered[0], title=draft.title), notes)
    if kind.symmetric:
        raise InputError(f"The game is not symmetric: {fault}. Correct it, or drop --symmetric.")
    return LoadedGame(game, [*notes, f"It is marked as one population, but is not: {fault}."])


def join(first: Draft, second: Draft) -> Draft:
    """The row player's matrix and the column player's, lined up by their labels."""
    if not (first.is_lone and second.is_lone):
        which = "second" if first.is_lone else "first"
        raise InputError(f"The {which} is already a whole game, and not one player's matrix.")
    notes = list(dict.fromkeys([*first.notes, *second.notes]))
    matrix, labels = second.payoffs[0], second.actions
    mine, theirs = ([set(map(as_key, side or ())) for side in d.actions] for d in (first, second))
    if all(mine) and mine != theirs and mine == theirs[::-1]:
        matrix, labels = matrix.T, labels[::-1]
        notes.append("The second matrix was transposed, as its labels ask.")
    if matrix.shape != first.payoffs.shape[1:]:
        raise InputError(
            f"The matrices are {_size(first.payoffs[0])} and {_size(matrix)}. Both need a row "
            "for each action of the row player, and a column for each of the column player."
        )
    for axis, (wanted, given) in enumerate(zip(first.actions, labels, strict=True)):
        if wanted and given:
            order = _order(wanted, given)
            if order is None:
                raise InputError(
                    f"One matrix has {name_some(wanted)} where the other has {name_some(given)}. "
                    "Give both the same labels."
                )
            matrix = matrix.take(order, axis)
    return Draft(
        np.stack([first.payoffs[0], matrix]),
        [own or other for own, other in zip(first.actions, labels, strict=True)],
        first.players or second.players,
        notes=notes,
    )


def _completed(draft: Draft, kind: Kind) -> Draft:
    matrix = draft.payoffs[0]
    if not any(kind):
        raise InputError(
            f"This is one {_size(matrix)} matrix, so the other player's payoffs are unknown. Add "
            "--zero-sum or --symmetric (in Python, zero_sum=True or symmetric=True), or give a "
            f"second matrix. {draft.doubt}".rstrip()
        )
    if kind.symmetric and matrix.shape[0] != matrix.shape[1]:
        raise InputError(
            f"A symmetric game needs a square matrix, but this is {_size(matrix)}. "
            f"{draft.doubt}".rstrip()
        )
    payoffs = np.stack([matrix, matrix.T if kind.symmetric else matrix])
    if not kind.symmetric:
        np.subtract(0, matrix, out=payoffs[1])
    meaning = "row earns against each column" if kind.symmetric else "row wins from each column"
    return replace(draft, payoffs=payoffs).noting(f"The matrix is what each {meaning}.")


def _columns_as_rows(draft: Draft) -> Draft:
    """Put the columns of a square game in the order of the rows that have their labels."""
    if draft.payoffs.ndim != 3 or draft.payoffs.shape[1] != draft.payoffs.shape[2]:
        return draft
    rows, columns = draft.actions
    payoffs, notes = draft.payoffs, []
    if rows and columns and (order := _order(rows, columns)) is not None:
        payoffs = payoffs[:, :, order]
    elif rows and columns:
        if any(row != column and row in columns for row, column in zip(rows, columns, strict=True)):
            raise InputError(
                f"The rows are {name_some(rows)}, but the columns {name_some(columns)}. "
                "A symmetric game needs the same actions on both sides."
            )
        notes.append("The columns have other labels than the rows, and were taken in their order.")
    return replace(draft, payoffs=payoffs, actions=[rows or columns] * 2).noting(*notes)


def _order(wanted: Sequence[str], given: Sequence[str]) -> list[int] | None:
    """Where in `given` each wanted label is, or None if they name different things."""
    try:
        places, _ = match_labels(wanted, given)
    except InputError:
        return None
    return None if len(wanted) in places else np.argsort(places).tolist()


def _distinct(labels: Labels) -> tuple[list[str] | None, list[str]]:
    if labels is None:
        return None, []
    names, _ = distinct_names(labels)
    changed = [name for name, label in zip(names, labels, strict=True) if name != label]
    return names, [f"Repeated labels were numbered: {name_some(changed)}."] if changed else []


def _mismatch(game: Game, given: Numbers, *, symmetric: bool) -> str:
    """Why a game is not symmetric, or else not zero-sum; empty if it is."""
    if game.n_players != 2:
        return "it does not have two players"
    if symmetric and game.shape[0] != game.shape[1]:
        return f"it is {_size(given[0])}"

    def expected(payoffs: Numbers) -> Numbers:
        return np.asarray(payoffs[0].T if symmetric else 0 - payoffs[0])

    wrong = given[1] != expected(given)
    if wrong.any() and np.allclose(game.payoffs[1], expected(game.payoffs), rtol=1e-12):
        wrong = game.exact_payoffs[1] != expected(game.exact_payoffs)
    if not wrong.any():
        return ""
    row, column = np.argwhere(wrong)[0].tolist()
    cells = [(row, column), (column, row)] if symmetric and row != column else [(row, column)]
    return " but ".join(
        f"({', '.join(game.profile_names(cell))}) pays "
        + ", ".join(str(payoff).removesuffix(".0") for payoff in given[:, *cell])
        for cell in cells
    )


def _size(matrix: Numbers) -> str:
    return "×".join(map(str, matrix.shape))
