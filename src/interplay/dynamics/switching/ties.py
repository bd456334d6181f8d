"""The replies at a tie: an equilibrium of the game among the tied actions.

Any other choice would stop being best at once (Hofbauer 1995). In that game an action earns the
rate at which its payoff rises, which is linear in the replies however many players there are.
"""

from typing import NamedTuple

from interplay.core.arrays import Floats, Ints
from interplay.core.errors import LimitError
from interplay.dynamics.routine import call, keep_small, routine
from interplay.dynamics.switching.lemke import lemke
from interplay.dynamics.switching.line import SIZE, TIE, VALUE, Line, expand, lead

MAX_TIED = 2_000
_TOO_MANY = (
    f"More tied actions and players than the limit of {MAX_TIED:,} must be settled together. "
    "Start from a point with fewer ties, such as a random one."
)
_PURE_ROUNDS = 3
# An equation adds nothing if no more than this share of it is left once the others are taken out.
_DEPENDENT = 1e-10


class Ties(NamedTuple):
    """Room for the game among n tied actions.

    Attributes:
        actions: ``(n,)``: their rows in a profile.
        seats: ``(n,)``: their populations, numbered from 0 among those that have a choice.
        table: ``(n, 2 n + 2)``: equations, or a tableau.
        basis: ``(n,)``: the tableau's basic variables, or the first action of each seat.
        solution: ``(n,)``.
    """

    actions: Ints
    seats: Ints
    table: Floats
    basis: Ints
    solution: Floats


@routine
def steer(line: Line, ties: Ties) -> bool:
    """Choose the replies, by the rule that `BestResponse` states. Return whether play rests."""
    keep_small()
    terms, front, owner, tied = line.terms, line.front, line.owner, line.tied
    x, reply = line.x, line.reply
    for a in range(len(x)):
        front[0, owner[a]] = a
    for a in range(len(x)):
        if terms[0, a, VALUE] > terms[0, front[0, owner[a]], VALUE]:
            front[0, owner[a]] = a
    resting = True
    for a in range(len(x)):
        tied[a] = lead(terms, 0, a, front[0, owner[a]]) == 0.0
        resting &= tied[a] or x[a] == 0.0
    if resting:
        for a in range(len(x)):
            reply[a] = x[a]
        return True
    for _ in range(_PURE_ROUNDS):
        if not _improve(line):
            return False
        expand(line)

    # Search from the present shares of the tied actions, and spread the rest evenly over them.
    spare, choices = line.point, front[1]
    for p in range(len(choices)):
        spare[p, 0], choices[p] = 0.0, 0
    for a in range(len(x)):
        spare[owner[a], 0] += 0.0 if tied[a] else x[a]
        choices[owner[a]] += tied[a]
    for a in range(len(x)):
        reply[a] = x[a] + spare[owner[a], 0] / choices[owner[a]] if tied[a] else 0.0
    expand(line)
    if not level(line, ties, 0.0, 1.0):
        _pivot(line, ties)
    return False


@routine
def _improve(line: Line) -> bool:
    """Give each population whose reply would not stay best the tied action that rises fastest."""
    keep_small()
    terms, owner, reply, fastest, unhappy = (
        line.terms,
        line.owner,
        line.reply,
        line.front[0],
        line.front[1],
    )
    for p in range(len(fastest)):
        fastest[p], unhappy[p] = -1, 0
    for a in range(len(reply)):
        if line.tied[a] and (fastest[owner[a]] < 0 or lead(terms, 1, a, fastest[owner[a]]) > 0.0):
            fastest[owner[a]] = a
    changed = False
    for a in range(len(reply)):
        if reply[a] > 0.0 and (not line.tied[a] or lead(terms, 1, a, fastest[owner[a]]) < 0.0):
            unhappy[owner[a]], changed = 1, True
    for a in range(len(reply)):
        if unhappy[owner[a]]:
            reply[a] = 1.0 if a == fastest[owner[a]] else 0.0
    return changed


@routine
def level(line: Line, ties: Ties, pull: float, most: float) -> bool:
    """Change the replies as little as makes all tied actions rise alike, if that can be done.

    An action that lags is to rise faster, by `pull` times its lag. No share may change by more
    than `most`. The equations are made orthonormal one by one, which gives the least change.
    """
    keep_small()
    count, seats = _gather(line, ties)
    terms, table, change, firsts = line.terms, ties.table, ties.solution, ties.basis
    wanted, slack, scale = count, count + 1, count + 2
    for i in range(count - 1, -1, -1):
        firsts[ties.seats[i]], change[i] = i, 0.0
    for i in range(count - 1, -1, -1):  # backwards, since a seat's first row is used by the rest
        first = firsts[ties.seats[i]]
        a, b = ties.actions[i], ties.actions[first]
        table[i, wanted] = lead(terms, 1, b, a) + pull * lead(terms, 0, b, a)
        size = terms[0, a, SIZE] + terms[0, b, SIZE] + terms[1, a, SIZE] + terms[1, b, SIZE]
        for j in range(count):
            if i == first:
                table[i, j], size = 1.0 if ties.seats[j] == ties.seats[i] else 0.0, 1.0
            else:
                size = max(size, abs(table[i, j]), abs(table[first, j]))
                table[i, j] -= table[first, j]
        table[i, slack], table[i, scale] = TIE * size * (1.0 + pull), size
    for i in range(count):
        for earlier in range(i):
            overlap = 0.0
            for j in range(count):
                overlap += table[i, j] * table[earlier, j]
            for j in range(count + 1):
                table[i, j] -= overlap * table[earlier, j]
            table[i, slack] += abs(overlap) * table[earlier, slack]
        square = 0.0
        for j in range(count):
            square += table[i, j] * table[i, j]
        shrink = square**-0.5 if square**0.5 > _DEPENDENT * table[i, scale] else 0.0
        if shrink == 0.0 and abs(table[i, wanted]) > table[i, slack]:
            return False
        for j in range(count + 2):
            table[i, j] *= shrink
        for j in range(count):
            change[j] += table[i, wanted] * table[i, j]
    for i in range(count):
        if abs(change[i]) > most or line.reply[ties.actions[i]] + change[i] < -TIE:
            return False
        change[i] += line.reply[ties.actions[i]]
    _adopt(line, ties, count, seats)
    return True


@routine
def _pivot(line: Line, ties: Ties) -> None:
    """Find some equilibrium of the tied game, as a linear complementarity problem.

    With costs C > 0 and a row of E for each seat, it is ``C z ≥ Eᵀ v`` and ``E z ≥ 1``.
    """
    keep_small()
    count, seats = _gather(line, ties)
    table, size = ties.table, count + seats
    for i in range(count):
        # What the other players' replies add is shared out over the seats, as z sums to 1 in each.
        fixed = line.terms[1, ties.actions[i], VALUE]
        for j in range(count):
            fixed -= table[i, j] * line.reply[ties.actions[j]]
        for j in range(count):
            table[i, j] += fixed / seats
    for seat in range(seats):
        highest, lowest = -1e308, 1e308
        for i in range(count):
            for j in range(count if ties.seats[i] == seat else 0):
                highest, lowest = max(highest, table[i, j]), min(lowest, table[i, j])
        spread = highest - lowest if highest > lowest else 1.0
        for i in range(count):
            own = 1.0 if ties.seats[i] == seat else 0.0
            table[i, count + seat], table[count + seat, i] = -own, own
            for j in range(count if own else 0):
                table[i, j] = 1.0 + (highest - table[i, j]) / spread
        for other in range(seats):
            table[count + seat, count + other] = 0.0
    for i in range(size):
        ties.solution[i] = 0.0 if i < count else -1.0
    lemke(table, size, ties.basis, ties.solution)
    _adopt(line, ties, count, seats)


@routine
def _gather(line: Line, ties: Ties) -> tuple[int, int]:
    """List the tied actions of the populations that have several, and count both.

    The table gets the derivative of each one's payoff by each one's share.
    """
    keep_small()
    owner, point, choices, seat_of = line.owner, line.point, line.front[0], line.front[1]
    for p in range(len(choices)):
        choices[p], seat_of[p] = 0, -1
    for a in range(len(owner)):
        choices[owner[a]] += line.tied[a]
    count, seats, curved = 0, 0, len(line.terms) > 2
    for a in range(len(owner)):
        point[a, VALUE] = point[a, SIZE] = line.x[a] if curved else 0.0
        if line.tied[a] and choices[owner[a]] > 1:
            if seat_of[owner[a]] < 0:
                seat_of[owner[a]], seats = seats, seats + 1
            if count + seats >= len(ties.actions):
                raise LimitError(_TOO_MANY)
            ties.actions[count], ties.seats[count] = a, seat_of[owner[a]]
            count += 1
    for j in range(count):  # payoffs are affine in any one share, so a whole step is exact
        share = point[ties.actions[j], VALUE]
        point[ties.actions[j], VALUE] = share + 1.0
        call(line.payoffs, point, line.sample, line.scratch)
        point[ties.actions[j], VALUE] = share
        for i in range(count):
            before = line.terms[0, ties.actions[i], VALUE] if curved else 0.0
            ties.table[i, j] = line.sample[ties.actions[i], VALUE] - before
    return count, seats


@routine
def _adopt(line: Line, ties: Ties, count: int, seats: int) -> None:
    """Make the solution the replies, without the dust and the excess that rounding leaves."""
    keep_small()
    shares, totals = ties.solution, ties.table[0]
    for seat in range(seats):
        totals[seat] = 0.0
    for i in range(count):
        shares[i] = shares[i] if shares[i] > TIE else 0.0
        totals[ties.seats[i]] += shares[i]
    for i in range(count):
        line.reply[ties.actions[i]] = shares[i] / totals[ties.seats[i]]
    expand(line)
