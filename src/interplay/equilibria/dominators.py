"""The strategies that dominate a population's actions, while both it and the others lose some."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.interrupts import interruptible
from interplay.core.jit import kernel
from interplay.equilibria.matrix.simplex import solve_matrix
from interplay.equilibria.programmes.programme import TARGET_ERROR, best_distribution
from interplay.equilibria.responses import TIE_TOLERANCE, by_action, tied_payoffs
from interplay.games.normal_form import Game

# The situations in which a mixture is first asked to beat an action; their number then doubles.
FIRST_SITUATIONS = 24
# How far two floats may be from the numbers that they are read as, as a share of the largest.
MISREADING = 2.0**-46
LEAST_NORMAL = 2.0**-1022  # smaller floats are spaced as this one is
# Floats are used as they are only if that is under this share of every difference that matters.
MOST_BLUR = 0.1
UNDOMINATED, UNKNOWN = -2, -1


class Contest:
    """One population's actions against each other.

    Reading payoffs exactly can take longer than all the rest, so it waits for a near tie.
    """

    def __init__(self, game: Game, player: int, weak: bool, mixed: bool) -> None:
        self.game, self.player, self.weak, self.mixed = game, player, weak, mixed
        self._payoffs, self._blur = game.payoffs[player], np.inf
        if not (weak or game.is_rounded):
            self._blur = interruptible(self._misreading, 30 * self._payoffs.size)
        if not self._blur < MOST_BLUR:
            self._read_exactly()

    def verdicts(self, surviving: tuple[Ints, ...]) -> Iterator[tuple[int, Floats | None]]:
        """The place of each survivor that is in question, and what dominates it, if anything."""
        payoffs = self._among(surviving)
        screen = partial(_single_dominators, payoffs, self.weak)
        for place, rival in enumerate(interruptible(screen, payoffs.size * len(payoffs)).tolist()):
            if rival >= 0:
                certain = np.zeros(len(payoffs))
                certain[rival] = 1.0
                yield place, certain
            elif rival == UNKNOWN and self.mixed:
                mixture, tied = self._mixture(payoffs, place)
                if tied and self._blur:
                    self._read_exactly()
                    mixture, _ = self._mixture(payoffs := self._among(surviving), place)
                yield place, mixture

    def _misreading(self) -> float:
        ranked = by_action(self._payoffs, self.player).T.copy()
        ranked.sort()
        return _blur(ranked)

    def _read_exactly(self) -> None:
        self._payoffs, self._blur = tied_payoffs(self.game, self.player), 0.0

    def _among(self, surviving: tuple[Ints, ...]) -> Floats:
        """The surviving actions by the others' surviving profiles, which are the situations."""

        def gather(payoffs: Floats = self._payoffs) -> Floats:
            for axis, kept in enumerate(surviving * 2 if self.game.one_population else surviving):
                payoffs = payoffs.take(kept, axis)
            return np.ascontiguousarray(by_action(payoffs, self.player))

        return interruptible(gather, 10 * self._payoffs.size)

    def _mixture(self, payoffs: Floats, place: int) -> tuple[Floats | None, bool]:
        """A mixture that dominates an action, if any does, and whether the safest one ties."""
        rivals, leads, best = interruptible(partial(_leads, payoffs, place), 5 * payoffs.size)
        if not len(rivals):
            return None, False
        tolerance = TIE_TOLERANCE + self._blur
        weights, margin = _safest_mixture(leads, best, tolerance)
        if tied := abs(margin) <= tolerance:
            if not self.weak:
                return None, True
            # Of the mixtures that are never worse, the one that gains most in all.
            weights = best_distribution(-leads.T, leads.sum(axis=1))
            if not (weights @ leads > 100 * TARGET_ERROR * (weights @ np.abs(leads))).any():
                return None, True
        elif margin < 0:
            return None, False
        mixture = np.zeros(len(payoffs))
        mixture[rivals] = weights
        return mixture, tied


def _safest_mixture(leads: Floats, best: Floats, tolerance: float) -> tuple[Floats, float]:
    """A mixture that always leads, if any does, and its least lead as a share of the terms summed.

    A few situations, where the `best` lead is small, mostly show that every mixture trails.
    """
    situations = best.argsort(kind="stable")[:FIRST_SITUATIONS]
    while True:
        weights = solve_matrix(leads.take(situations, axis=1)).x
        margins, least, failing = _margins(leads, weights, situations, tolerance)
        if least < -tolerance or not failing:
            return weights, least
        more = margins.argsort(kind="stable")[: min(failing, len(situations))]
        situations = np.concatenate([situations, more])


@kernel
def _blur(ranked: Floats) -> float:
    """The share by which a difference within a sorted row may be off. It is NaN on overflow."""
    largest, closest = LEAST_NORMAL, np.inf
    for s in range(len(ranked)):
        largest = max(largest, ranked[s, -1], -ranked[s, 0])
        for i in range(1, ranked.shape[1]):
            step = ranked[s, i] - ranked[s, i - 1]
            closest = step if 0.0 < step < closest else closest
    return 2 * largest / closest * MISREADING


@kernel
def _single_dominators(payoffs: Floats, weak: bool) -> Ints:
    """For each action, the rival whose least lead is greatest if that dominates it.

    A best reply to some situation, or if `weak` the only one, is `UNDOMINATED`.
    """
    actions, situations = payoffs.shape
    verdicts = np.empty(actions, np.int64)
    for i in range(actions):
        verdicts[i] = UNKNOWN
    for s in range(situations):
        best, ties = -np.inf, 0
        for i in range(actions):
            ties = 0 if payoffs[i, s] > best else ties + (payoffs[i, s] == best)
            best = max(best, payoffs[i, s])
        for i in range(0 if weak and ties else actions):
            verdicts[i] = UNDOMINATED if payoffs[i, s] == best else verdicts[i]
    for i in range(actions):
        record = 0.0
        for rival in range(0 if verdicts[i] == UNDOMINATED else actions):
            least, most = np.inf, 0.0
            for s in range(situations):
                lead = payoffs[rival, s] - payoffs[i, s]
                least, most = min(least, lead), max(most, lead)
                if least < record:
                    break
            if least > record or (weak and least == 0.0 and most > 0.0 and verdicts[i] < 0):
                verdicts[i], record = rival, least
    return verdicts


@kernel
def _leads(payoffs: Floats, place: int) -> tuple[Ints, Floats, Floats]:
    """The rivals that differ from an action, their leads over it, and the best in each situation.

    Each situation's leads are scaled to a greatest size of one.
    """
    actions, situations = payoffs.shape
    rivals, leads, count = np.empty(actions, np.int64), np.empty((actions, situations)), 0
    best, sizes = np.zeros(situations), np.zeros(situations)
    for rival in range(actions):
        differs = False
        for s in range(situations):
            leads[count, s] = lead = payoffs[rival, s] - payoffs[place, s]
            best[s], sizes[s] = max(best[s], lead), max(sizes[s], abs(lead))
            differs |= lead != 0.0
        rivals[count], count = rival, count + differs
    for s in range(situations):
        sizes[s] = sizes[s] if sizes[s] else 1.0
        best[s] /= sizes[s]
    for k in range(count):
        for s in range(situations):
            leads[k, s] /= sizes[s]
    return rivals[:count], leads[:count], best


@kernel
def _margins(
    leads: Floats, weights: Floats, tried: Ints, tolerance: float
) -> tuple[Floats, float, int]:
    """A mixture's lead in each untried situation, its least in the tried, and how many fail."""
    margins, terms = np.zeros(leads.shape[1]), np.zeros(leads.shape[1])
    for k in range(len(leads)):
        for s in range(len(margins) if weights[k] else 0):
            margins[s] += weights[k] * leads[k, s]
            terms[s] += weights[k] * abs(leads[k, s])
    least, failing = np.inf, 0
    for s in range(len(margins)):
        margins[s] /= terms[s] if terms[s] else 1.0
    for old in tried:
        least, margins[old] = min(least, margins[old]), np.inf
    for margin in margins:
        failing += int(margin <= tolerance)
    return margins, least, failing
