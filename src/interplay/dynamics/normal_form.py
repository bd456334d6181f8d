"""The arena of a game in normal form."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.jit import kernel
from interplay.dynamics.arena import Arena, Cohort, rule_for_each
from interplay.dynamics.routine import Routine, call, routine, window
from interplay.dynamics.rule import Rule
from interplay.equilibria.responses import as_strategies, population_names
from interplay.games.normal_form import Game, Names

# From this many profiles on, BLAS is faster than a plain loop.
BLAS_PROFILES = 256
_MEDIAN_SAMPLE = 8


class NormalFormArena(Arena):
    """Each population is a cohort of its own, so a profile is the strategies end to end."""

    game: Game

    def __init__(self, game: Game, rule: Rule | Sequence[Rule]) -> None:
        sizes = game.sizes
        rules, firsts = rule_for_each(rule, len(sizes)), list(accumulate(sizes, initial=0))
        self.game = game
        self.cohorts = tuple(Cohort(rules[p], firsts[p], n, (p,)) for p, n in enumerate(sizes))
        self.cost = len(sizes) * math.prod(game.shape)
        self.blas = math.prod(game.shape) >= BLAS_PROFILES

    def table(self, population: int, relative: bool) -> Floats:
        """A population's payoffs, ``(own actions, profiles of the others)``, the last fastest."""
        own = np.moveaxis(self.game.payoffs[population], population, 0)
        table = own.reshape(len(own), -1)
        if not relative:
            return table
        # Each column is measured from a middling entry. An offset then cancels exactly, and a
        # huge prize or penalty does not round away the differences between the other actions.
        sample = np.sort(table[:: max(1, len(table) // _MEDIAN_SAMPLE)], axis=0)
        return np.subtract(table, sample[len(sample) // 2], order="C")

    def payoffs(self, relative: bool | None = None) -> Routine:
        """See `Arena.payoffs`."""
        products = [
            Routine(
                _blas_product if self.blas else _product,
                self.table(p, cohort.rule.relative if relative is None else relative),
            )
            for p, cohort in enumerate(self.cohorts)
        ]
        seats = [n for seat in self.seats() for n in (seat.first, seat.actions)]
        shape = self.game.shape
        if len(shape) == 2:
            return Routine(_two_seats, (), seats, parts=products, rows=self.rows)
        others = math.prod(shape) // min(shape)
        return Routine(_many_seats, (), seats, parts=products, rows=self.rows, scratch=others)

    def join(self, strategies: Any) -> Floats:
        """See `Arena.join`."""
        return np.concatenate(as_strategies(self.game, strategies), axis=-1)

    def split(self, profiles: Floats) -> tuple[Floats, ...]:
        """See `Arena.split`."""
        return tuple(profiles[..., cohort.rows] for cohort in self.cohorts)

    def names(self) -> tuple[Sequence[Names], Sequence[str]]:
        """See `Arena.names`."""
        return population_names(self.game)

    def seats(self) -> tuple[Cohort, ...]:
        """See `Arena.seats`. A single population sits in both."""
        return self.cohorts * 2 if self.game.one_population else self.cohorts


@routine
def _two_seats(x: Floats, payoffs: Floats, scratch: Floats, _: Floats, indices: Ints) -> None:
    populations = len(indices) - 4
    for p in range(populations):
        own, other = populations + 2 * p, populations + 2 - 2 * p
        earned = window(payoffs, indices[own], indices[own + 1], 1)
        call(indices[p], window(x, indices[other], indices[other + 1], 1), earned)


@routine
def _many_seats(x: Floats, payoffs: Floats, scratch: Floats, _: Floats, indices: Ints) -> None:
    players = len(indices) // 3
    for p in range(players):
        count, own = 1, players + 2 * p
        for lane in range(x.shape[1]):
            scratch[0, lane] = 1.0
        for seat in range(len(indices) - 2, players - 1, -2):
            if seat != own:
                count = spread(scratch, count, window(x, indices[seat], indices[seat + 1], 1))
        earned = window(payoffs, indices[own], indices[own + 1], 1)
        call(indices[p], window(scratch, 0, count, 1), earned)


@routine
def spread(chances: Floats, count: int, x: Floats) -> int:
    """Replace the first `count` rows by their Kronecker product ``x ⊗ chances``; count those."""
    for action in range(1, len(x)):
        more = window(chances, action * count, count, 1)
        for row in range(count):
            for lane in range(x.shape[1]):
                more[row, lane] = chances[row, lane] * x[action, lane]
    for row in range(count):
        for lane in range(x.shape[1]):
            chances[row, lane] *= x[0, lane]
    return count * len(x)


@routine
def _product(x: Floats, out: Floats, matrix: Floats, _: Ints) -> None:
    columns, lanes = x.shape
    for i in range(len(out)):
        for lane in range(lanes):
            out[i, lane] = 0.0
        for j in range(columns):
            entry = matrix[i * columns + j]
            for lane in range(lanes):
                out[i, lane] += entry * x[j, lane]


@kernel
def _blas_product(x: Floats, out: Floats, matrix: Floats, _: Ints) -> None:
    table = matrix.reshape(len(out), len(x))
    if x.shape[1] == 1:
        np.dot(table, x.reshape(len(x)), out.reshape(len(out)))
    else:
        np.dot(table, x, out)
