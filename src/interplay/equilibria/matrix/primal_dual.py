"""Restarted primal-dual steps: projected gradient play in turn, with an optimistic second mover.

The steps are Chambolle and Pock's (2011). The restarts and the rules for the step size and for the
balance between the players follow PDLP (Applegate and others, 2021).
"""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from interplay.core.arrays import Floats
from interplay.equilibria.matrix.products import Position, Products

# Averaging starts afresh when the gap has shrunk to this share, or has run for this share of all
# rounds so far.
RESTART_GAP, RESTART_ROUNDS, FEWEST_ROUNDS = 0.2, 0.36, 10
# Payoffs are updated by rough products, and measured anew when the gap has shrunk to this share.
REMEASURE_GAP = 1e-4
LONGEST_STEP, MOST_IMBALANCE = 1e12, 1e4


def primal_dual_steps(game: Products) -> Iterator[Position]:
    """Yield each round's average of recent play, or its latest play if that has the smaller gap.

    Only *changes* of strategy are multiplied in single precision, so their rounding shrinks as play
    settles and sets no floor under the gap. The payoffs that are yielded certify nothing.
    """
    best = now = anchor = game.at_even_play()
    yield now
    step, balance = _first_step(now), 1.0
    mean, weight, length, measured_gap = now, 0.0, 0, now.gap
    for rounds in itertools.count(2):
        trial, safe = _advance(game, now, step, balance)
        taken = step
        step = min((1 - rounds**-0.3) * safe, (1 + rounds**-0.6) * step, LONGEST_STEP)
        if taken <= safe:
            now, length = trial, length + 1
            weight += length * taken  # later rounds count for more
            share = length * taken / weight
            mean = Position(*(a + share * (b - a) for a, b in zip(mean, now, strict=True)))
            best = mean if mean.gap < now.gap else now
            overdue = length > max(FEWEST_ROUNDS, RESTART_ROUNDS * rounds)
            if overdue or best.gap < RESTART_GAP * anchor.gap:
                if best.gap < REMEASURE_GAP * measured_gap:
                    best = game.at(best.x, best.y)
                    measured_gap = best.gap
                balance = _rebalance(balance, anchor, best)
                now = anchor = mean = best
                weight, length = 0.0, 0
        yield best


def _first_step(start: Position) -> float:
    """A bold guess, from how much payoffs differ against even play. Too long a step is retaken."""
    spread = max(float(start.earned.std()), float(start.conceded.std()))
    return 3 / max(spread * math.sqrt(len(start.x) * len(start.y)), 1e-3)


def _advance(game: Products, now: Position, step: float, balance: float) -> tuple[Position, float]:
    """One round, and the longest step that the interaction of its two moves shows to be safe."""
    x = _ascend(now.x, now.earned, step / balance)
    dx = x - now.x
    more_conceded = game.concede_roughly(dx)
    conceded = now.conceded + more_conceded
    y = _ascend(now.y, -(conceded + more_conceded), step * balance)
    dy = y - now.y
    more_earned = game.earn_roughly(dy)
    interaction = 2 * abs(float(dx @ (more_earned - more_earned.mean())))
    movement = float(balance * (dx @ dx) + (dy @ dy) / balance)
    safe = movement / interaction if interaction else math.inf
    return Position(x, y, now.earned + more_earned, conceded), safe


def _ascend(strategy: Floats, payoffs: Floats, step: float) -> Floats:
    """The probability vector nearest to a step uphill."""
    point = strategy + step * (payoffs - payoffs.max())
    level = ((np.sort(point)[::-1].cumsum() - 1) / np.arange(1.0, len(point) + 1)).max()
    return np.asarray(np.maximum(point - level, 0))


def _rebalance(balance: float, old: Position, new: Position) -> float:
    """Give longer steps to the player who has had further to go."""
    across, down = float(np.linalg.norm(new.y - old.y)), float(np.linalg.norm(new.x - old.x))
    if min(across, down) < 1e-14:
        return balance
    return min(max(math.sqrt(balance * across / down), 1 / MOST_IMBALANCE), MOST_IMBALANCE)
