"""The arena of a game in normal form."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.jit import kernel
from interplay.dynamics.arena import Arena, Cohort, Stakes, rule_for_each, setting_up
from interplay.dynamics.lanes import across, filled, lanewise
from interplay.dynamics.routine import Routine, call, routine, window
from interplay.dynamics.rule import Rule
from interplay.equilibria.responses import as_strategies, population_names, tied_payoffs
from interplay.games.normal_form import Game, Names

# From this many profiles on, BLAS is faster than a plain loop.
BLAS_PROFILES = 256
# Reading more payoffs than this exactly would take a noticeable time.
EXACT_PAYOFFS = 20_000
_MEDIAN_SAMPLE = 8
_CHEAP_COPY = 100_000
_TYPICAL_SAMPLE = 4096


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
        self.degree = max(1, game.n_players - 1)
        self.meets_itself = game.one_population

    def table(self, population: int, relative: bool) -> Floats:
        """A population's payoffs, ``(own actions, profiles of the others)``, the last fastest."""
        others = (axis for axis in range(self.game.n_players) if axis != population)
        own = self.game.payoffs[population].transpose(population, *others)
        table: Floats = own.reshape(len(own), -1)
        if not relative:
            return table
        # Each column is measured from a middling entry. An offset then cancels exactly, and a
        # huge prize or penalty does not round away the differences between the other actions.
        sample = np.sort(table[:: max(1, len(table) // _MEDIAN_SAMPLE)], axis=0)
        middle: Floats = sample[len(sample) // 2]
        spacing = middle - sample[len(sample) // 8]
        if table.size > _CHEAP_COPY and (np.abs(middle) <= 100 * spacing).all():
            return table  # there is no offset worth a copy
        return np.subtract(table, middle, order="C")

    @setting_up
    def payoffs(self, relative: bool | None = None) -> Routine:
        """See `Arena.payoffs`."""
        products = [
            Routine(
                blas_product if self.blas else _product,
                self.table(p, cohort.rule.relative if relative is None else relative),
            )
            for p, cohort in enumerate(self.cohorts)
        ]
        return self._against_others(products)

    @setting_up
    def sparse_payoffs(self) -> Routine:
        """See `Arena.sparse_payoffs`. A small game is read exactly, so that it keeps its ties."""
        arena, game = self, self.game
        if game.payoffs.size <= EXACT_PAYOFFS:
            exact = Game([tied_payoffs(game, p) for p in range(game.n_players)])
            arena = NormalFormArena(exact, self.cohorts[0].rule)
        tables = (arena.table(p, relative=True) for p in range(len(self.cohorts)))
        return self._against_others([Routine(_sparse_product, table.T) for table in tables])

    def _against_others(self, products: list[Routine]) -> Routine:
        """Give each population's product the chances of the others' profiles."""
        seats = [n for seat in self.seats() for n in (seat.first, seat.actions)]
        shape = self.game.shape
        if len(shape) == 2:
            return Routine(_two_seats, (), seats, parts=products, rows=self.rows)
        others = math.prod(shape) // min(shape)
        return Routine(_many_seats, (), seats, parts=products, rows=self.rows, scratch=others)

    @setting_up
    def pure_payoffs(
        self, relative: bool | None = None, played_only: Sequence[bool] = ()
    ) -> Routine:
        """See `Arena.pure_payoffs`. It copies one column of each population's table."""
        size = math.prod(self.game.shape)
        columns, indices = np.empty((len(self.cohorts), size)), [len(self.cohorts)]
        for p, cohort in enumerate(self.cohorts):
            table = self.table(p, cohort.rule.relative if relative is None else relative)
            columns[p].reshape(-1, cohort.actions)[:] = table.T
            indices += [
                cohort.first,
                cohort.actions,
                p * size,
                bool(played_only) and played_only[p],
            ]
        return Routine(_look_up, columns, indices, rows=self.rows, scratch=1)

    @setting_up
    def stakes(self, cohort: Cohort) -> Stakes:
        """See `Arena.stakes`."""
        population = int(cohort.populations[0])
        payoffs, leads = self.game.payoffs[population], self.table(population, relative=True)
        leads = leads[leads != 0]
        sample = np.sort(np.abs(leads[:: 1 + len(leads) // _TYPICAL_SAMPLE]))
        typical = sample[len(sample) // 4] if len(sample) else 0.0
        return Stakes(float(payoffs.min()), float(payoffs.max()), float(typical))

    def join(self, strategies: Any) -> Floats:
        """See `Arena.join`."""
        counts = any(cohort.rule.takes_counts for cohort in self.cohorts)
        return np.concatenate(as_strategies(self.game, strategies, counts), axis=-1)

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
def _look_up(
    actions: Floats, payoffs: Floats, scratch: Floats, columns: Floats, indices: Ints
) -> None:
    # Unsigned indices spare the test for a negative one, which would cost as much as the copy.
    seats, lanes = actions.shape
    for p in range(indices[0]):
        at = 1 + 4 * p
        count, table = indices[at + 1], np.uint64(indices[at + 2])
        earned = window(payoffs, indices[at], count, 1)
        if seats == 2:
            others = window(actions, 1 - p, 1, 1)
        else:
            others = scratch
            _number_others(actions, p, indices, others)
        if indices[at + 3]:
            for lane in range(lanes):
                own = int(actions[p, lane])
                entry = np.uint64(int(others[0, lane]) * count + own)
                earned[np.uint64(own), lane] = columns[table + entry]
        elif lanes == 1:
            column, flat = table + np.uint64(int(others[0, 0]) * count), window(earned, 0, 1, count)
            for row in range(count):
                flat[0, row] = columns[column + np.uint64(row)]
        else:
            for first in range(0, count, 4):  # four rows a pass; the last may be copied again
                a, b = np.uint64(first), np.uint64(min(first + 1, count - 1))
                c, d = np.uint64(min(first + 2, count - 1)), np.uint64(min(first + 3, count - 1))
                for lane in range(lanes):
                    column = table + np.uint64(int(others[0, lane]) * count)
                    earned[a, lane], earned[b, lane] = columns[column + a], columns[column + b]
                    earned[c, lane], earned[d, lane] = columns[column + c], columns[column + d]


@routine
def _number_others(actions: Floats, own: int, indices: Ints, number: Floats) -> None:
    """The place of the other seats' profile among all of theirs."""
    for lane in range(actions.shape[1]):
        number[0, lane] = 0.0
    for seat in range(len(actions)):
        if seat != own:
            count = indices[2 + 4 * seat]
            for lane in range(actions.shape[1]):
                number[0, lane] = number[0, lane] * count + actions[seat, lane]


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
    across(_multiply, x.shape[1], x, out, matrix)


@lanewise
def _multiply(lanes: slice, x: Floats, out: Floats, matrix: Floats) -> None:
    for i in range(len(out)):
        total = filled(lanes, 0.0)
        for j in range(len(x)):
            total += matrix[np.uint64(i * len(x) + j)] * x[j, lanes]
        out[i, lanes] = total


@routine
def _sparse_product(x: Floats, out: Floats, columns: Floats, _: Ints) -> None:
    for i in range(len(out)):
        out[i, 0] = out[i, 1] = 0.0
    for j in range(len(x)):
        share, bound = x[j, 0], x[j, 1]
        if share != 0.0 or bound != 0.0:
            for i in range(len(out)):
                entry = columns[j * len(out) + i]
                out[i, 0] += share * entry
                out[i, 1] += bound * abs(entry)


@kernel
def blas_product(x: Floats, out: Floats, matrix: Floats, _: Ints) -> None:
    """``out = matrix @ x``, for a matrix that is laid out row by row."""
    table = matrix.reshape(len(out), len(x))
    if x.shape[1] == 1:
        np.dot(table, x.reshape(len(x)), out.reshape(len(out)))
    else:
        np.dot(table, x, out)
