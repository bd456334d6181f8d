"""Disturbances of every kind, as tables of what they add to the gradients at the next steps."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from interplay.core.arrays import Floats, Ints, as_finite
from interplay.core.errors import InputError, counted
from interplay.dynamics.gradient.noise import fill
from interplay.dynamics.rounds.draws import Keys, stream_keys
from interplay.dynamics.rules.gradient import Noise
from interplay.games.quadratic import QuadraticGame

type Pushes = Callable[[int, int, Floats], Floats]
"""From a first step, a count, and ``(rows, lanes)`` actions, to ``(count, pushed rows, lanes)``."""


class _Source(NamedTuple):
    """A table, a function or noise; the rows that it pushes; and what to call it in an error."""

    given: Any
    rows: Ints
    what: str


class Disturbances:
    """The checked disturbances of a game.

    Args:
        game: The game.
        given: Pairs of a player, or None for everyone, and a disturbance.

    Attributes:
        constant: The sum of those that never change.
        spans: The first row that each of the others pushes, and the one after its last.
        reactive: Whether any depends on the actions, and so is known only a step ahead.
    """

    def __init__(self, game: QuadraticGame, given: Iterable[tuple[object, Any]]) -> None:
        self._game, self._sources = game, list[_Source]()
        self.constant = np.zeros(game.dimension)
        for player, own in given:
            if isinstance(own, Mapping):
                for name, each in own.items():
                    self._add(game.index(name), each)
            else:
                self._add(player, own)
        # Functions are called in the order of the players, however they were listed.
        self._sources.sort(key=lambda source: source.rows[0])
        ends = [(own.rows[0], own.rows[-1] + 1) for own in self._sources]
        self.spans: Ints = np.array(ends, np.int64).reshape(-1, 2)
        self.reactive = any(callable(source.given) for source in self._sources)

    def pushes(self, root: int, runs: slice) -> Pushes:
        """The pushes of one block of runs."""
        # Each row's stream is its own, so noise on one player does not change another's.
        keys = stream_keys(root, runs, self._game.dimension) if self._sources else None
        parts = [self._pushes(source, keys) for source in self._sources]

        def together(first: int, count: int, x: Floats) -> Floats:
            tables = [part(first, count, x) for part in parts] or [np.empty((count, 0, 1))]
            return tables[0] if len(tables) == 1 else np.concatenate(tables, axis=1)

        return together

    def _add(self, player: object, given: Any) -> None:
        if given is None:
            return
        game = self._game
        span = slice(0, game.dimension) if player is None else game.coordinates(player)
        rows = np.arange(span.start, span.stop)
        what = "The disturbance" + f" of {game.players[game.owners[rows[0]]]}" * (
            player is not None
        )
        if not (callable(given) or isinstance(given, Noise)):
            given = as_finite(given, what)
            if given.shape in ((), rows.shape):
                self.constant[span] += given
                return
            given = given[:, None] if given.ndim == 1 == len(rows) else given
            if given.shape[1:] != rows.shape:
                raise InputError(
                    f"{what} must be {counted(len(rows), 'number')}, or a row of so many for each "
                    f"step, but has shape {given.shape}. To disturb only some players, give "
                    "{player: disturbance}."
                )
        self._sources.append(_Source(given, rows, what))

    def _pushes(self, source: _Source, keys: Any) -> Pushes:
        if isinstance(source.given, Noise):
            return _drawn(source.given, self._game.owners[source.rows], keys[source.rows])
        return _called(source) if callable(source.given) else _listed(source.given)


def _drawn(noise: Noise, owners: Ints, keys: Keys) -> Pushes:
    players, size = owners - owners[0], float(noise.size)

    def pushes(first: int, count: int, _: Floats) -> Floats:
        table, sphere = np.empty((count, *keys.shape)), noise.law == "sphere"
        flat = table.reshape(count, -1)
        fill(flat, keys.ravel(), first, noise.law != "uniform", 1.0 if sphere else size)
        if sphere:
            firsts = np.flatnonzero(np.diff(players, prepend=-1))
            table *= (size / np.sqrt(np.add.reduceat(table * table, firsts, axis=1)))[:, players]
        return table

    return pushes


def _listed(rows: Floats) -> Pushes:
    def pushes(first: int, count: int, x: Floats) -> Floats:
        table, part = np.zeros((count, rows.shape[1], x.shape[1])), rows[first : first + count]
        table[: len(part)] = part[:, :, None]
        return table

    return pushes


def _called(source: _Source) -> Pushes:
    function, rows, what = source

    def pushes(step: int, _: int, x: Floats) -> Floats:
        table = np.empty((1, len(rows), x.shape[1]))
        for lane in range(x.shape[1]):
            push = as_finite(function(step, x[:, lane].copy()), f"{what} at step {step}")
            if push.shape not in ((), rows.shape):
                raise InputError(
                    f"{what} must return {counted(len(rows), 'number')}, but at step {step} its "
                    f"shape is {push.shape}."
                )
            table[0, :, lane] = push
        return table

    return pushes
