"""Payoffs along the line from the strategies to the replies, and how far the replies stay best."""

import math
from typing import NamedTuple

from interplay.core.arrays import Bools, Floats, Ints
from interplay.dynamics.routine import call, routine

# Two payoffs tie if they differ by less than this share of the terms that were summed for them.
TIE = 1e-13
# How far to go on when an action is about to lead, but not yet by more than rounding.
NUDGE = 1e-9
VALUE, SIZE = 0, 1


class Line(NamedTuple):
    """One run at one switch. Unless a shape is given, an array has an entry for each action.

    Attributes:
        payoffs: The handle of `Arena.sparse_payoffs`.
        owner: The population of each action.
        nodes: ``(degree + 1,)`` shares of the way to the replies, at which payoffs are sampled.
        fit: ``(degree + 1, degree + 1)``: from those samples to `terms`.
        x: The strategies.
        reply: What they move towards.
        terms: ``(degree + 1, rows, 2)``: for each power of r, its VALUE and its summands' SIZE.
        tied: Which actions a reply may use.
        front: ``(2, populations)``: an action of each population, and room for a flag or a count.
        point: ``(rows, 2)``: the input of `payoffs`.
        sample: Its output.
        scratch: Its scratch space.
    """

    payoffs: int
    owner: Ints
    nodes: Floats
    fit: Floats
    x: Floats
    reply: Floats
    terms: Floats
    tied: Bools
    front: Ints
    point: Floats
    sample: Floats
    scratch: Floats


@routine
def expand(line: Line) -> None:
    """Find `terms`. Linear payoffs at x are carried from switch to switch, and so are left."""
    terms, point, sample = line.terms, line.point, line.sample
    first = 0 if len(terms) > 2 else 1
    for node in range(first, len(terms)):
        share = line.nodes[node]
        for a in range(len(point)):
            point[a, VALUE] = point[a, SIZE] = (1.0 - share) * line.x[a] + share * line.reply[a]
        call(line.payoffs, point, sample, line.scratch)
        for power in range(first, len(terms)):
            weight = line.fit[power, node]
            for a in range(len(point)):
                if node == first:
                    terms[power, a, VALUE] = terms[power, a, SIZE] = 0.0
                terms[power, a, VALUE] += weight * sample[a, VALUE]
                terms[power, a, SIZE] += abs(weight) * sample[a, SIZE]


@routine
def lead(terms: Floats, power: int, action: int, rival: int) -> float:
    """One coefficient of an action's lead over another, or zero if rounding can explain it."""
    difference = terms[power, action, VALUE] - terms[power, rival, VALUE]
    rounding = TIE * (terms[power, action, SIZE] + terms[power, rival, SIZE])
    return float(difference) if abs(difference) > rounding else 0.0


@routine
def headway(line: Line) -> tuple[float, bool]:
    """An r up to which no other action overtakes the replies, and whether their own ties bend.

    It is zero if one overtakes now. With linear payoffs it is the next switch. Otherwise it stops
    short of that, by an amount that shrinks quadratically from call to call.
    """
    terms, front, reply = line.terms, line.front, line.reply
    for p in range(front.shape[1]):
        front[0, p] = -1
    for a in range(len(reply)):
        best = front[0, line.owner[a]]
        if reply[a] > 0.0 and (best < 0 or terms[0, a, VALUE] > terms[0, best, VALUE]):
            front[0, line.owner[a]] = a
    reach, bending = math.inf, False
    for a in range(len(reply)):
        best, lowest, height = front[0, line.owner[a]], -1, 0.0
        if len(terms) == 2:  # most actions are too far behind to matter
            rise = terms[1, a, VALUE] - terms[1, best, VALUE]
            if lead(terms, 0, a, best) < min(-reach * rise, 0.0):
                continue
        while height == 0.0 and lowest + 1 < len(terms):
            lowest += 1
            height = lead(terms, lowest, a, best)
        if reply[a] > 0.0:
            bending |= height != 0.0 and len(terms) > 2
        elif height > 0.0:
            # A lead of higher order counts once it has outgrown rounding.
            visible = 4 * TIE * (terms[0, a, SIZE] + terms[0, best, SIZE]) / height
            reach = min(reach, 0.0 if lowest < 2 else max(visible ** (1 / lowest), NUDGE))
        elif height < 0.0:
            # No rising term makes up the lag alone before r. Their sum is convex, so its chord
            # from 0 to r does so no later than the lead does.
            r, risen = math.inf, 0.0
            for power in range(lowest + 1, len(terms)):
                rise, order = lead(terms, power, a, best), power - lowest
                if rise > 0.0:
                    r = min(r, -height / rise if order == 1 else (-height / rise) ** (1 / order))
            if r < math.inf and len(terms) > 2:
                for power in range(len(terms) - 1, lowest, -1):
                    risen = r * (risen + max(lead(terms, power, a, best), 0.0))
                r *= -height / risen
            reach = min(reach, r)
    return reach, bending
