"""Every extreme equilibrium of a small game, from a table of all the minors of its payoffs.

Let M hold what the opponent's actions (rows) earn against a population's own (columns), and then a
column of ones. At a corner of the best-reply polytope, k columns are played so that k rows earn
alike. By Cramer's rule each weight, and each other row's slack, is then a minor of M. Laplace's
expansion gives each minor from smaller ones in k steps, and carries a bound on its error along.
A sign is trusted only beyond that bound, which for small whole payoffs is zero.

A set of actions is an integer, with a bit for each action of every population laid end to end.
"""

import math
from typing import Any

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.jit import kernel
from interplay.equilibria.uncompiled import uncompiled
from interplay.games.normal_form import Game

# Rows and columns up to which the table is quicker than a search: in floats, and in Python's own
# integers, where it also spares a small game the seconds that the search takes to compile.
MOST_ACTIONS, MOST_UNCOMPILED = 20, 12
# How far a float may be from the number that it is read as, as a share of the largest, with room.
MISREADING = 2.0**-47
LEAST_NORMAL = 2.0**-1022  # smaller floats are spaced as this one is
ROUNDING = 2.0**-48
LARGEST_EXACT = 2.0**52
# A weight is blurred unless it is this many times the bound on its error, which is generous.
CLEAR = 10**10
# So is a payoff that has cancelled to this share of its terms, unless all of them are exact.
CANCELLED = 1e-3

PLAYED, BEST, LEVEL, BLURRED = range(4)
type Basis = list[int]
"""The actions played, the best replies, enough of those to fix the weights, and whether floats
give the weights or payoffs poorly."""

# The columns of what `_subsets` returns. The members follow, each with the place of the set that
# lacks it.
BITS, SIZE, MEMBER, WITHOUT = range(4)
POSITIVE, NEGATIVE = 1, 2


def rounded_equilibria(game: Game, populations: int) -> tuple[list[Basis], Floats]:
    """Each equilibrium's basis, and a table with its strategies and then its payoffs in a row.

    There are none if the game is large, or if floats cannot settle them.
    """
    _, m, n = game.payoffs.shape
    if m + n > MOST_ACTIONS:
        return [], np.empty(0)
    bases, table = _tabulate(game.payoffs, populations, -1.0 if game.is_rounded else LARGEST_EXACT)
    return bases.tolist(), table


def exact_bases(game: Game, populations: int, once: bool) -> list[Basis]:
    """The bases of a game with ties too, if it is small enough. `once` says to avoid compiling."""
    bases: list[Basis] = []
    if (actions := sum(game.shape)) > MOST_ACTIONS:
        return bases
    integers = np.stack([own.integers for own in game.integer_payoffs])
    if not once:
        whole = integers.max() < LARGEST_EXACT
        bases = rounded_equilibria(Game(integers.astype(float)) if whole else game, populations)[0]
    if not bases and actions <= MOST_UNCOMPILED:
        bases = uncompiled(_pair_corners)(integers, populations, math.inf)[0].tolist()
    return bases


@kernel
def _tabulate(payoffs: Floats, populations: int, limit: float) -> tuple[Ints, Floats]:
    """What `rounded_equilibria` returns, with `limit` as in `_pair_corners`."""
    bases, table = _pair_corners(payoffs, populations, limit)
    m, actions = payoffs.shape[1], table.shape[1] - populations
    for found in range(len(bases)):
        for side in range(populations):
            low, high = (m, actions) if side else (0, m)
            other, reply = populations - 1 - side, 0
            while not bases[found, BEST] >> (other * m + reply) & 1:
                reply += 1
            total, earned, terms, whole = 0.0, 0.0, 0.0, True
            for a in range(low, high):
                total += table[found, a]
            # Dividing last, and before that only by a power of two, rounds whole numbers once.
            unit = math.ldexp(1.0, -math.frexp(total)[1])
            for a in range(low, high):
                payoff = payoffs[1, a, reply] if other else payoffs[0, reply, a - low]
                weight, table[found, a] = table[found, a], table[found, a] / total
                earned += weight * unit * payoff
                terms += weight * unit * abs(payoff)
                whole &= (weight == np.floor(weight)) & (payoff == np.floor(payoff))
            exact = whole and terms / unit <= limit
            tiny = 0.0 < terms < LEAST_NORMAL
            bases[found, BLURRED] |= tiny or (abs(earned) < CANCELLED * terms and not exact)
            table[found, actions + other] = earned / (total * unit)
    return bases, table


@kernel(no_cpython_wrapper=True)
def _pair_corners(payoffs: Any, populations: int, limit: float) -> tuple[Ints, Any]:
    """The bases of corners that play only best replies to each other, and their weights.

    Whole payoffs and minors up to `limit` are exact. There is room for payoffs after the weights.
    """
    n, shift = payoffs.shape[2], payoffs.shape[1] * (populations - 1)
    columns, y = _corners(payoffs, 0, limit)
    rows, x = _corners(payoffs, 1, limit) if shift else (columns, y)
    pairs, count = np.empty((len(rows) * len(columns), 2), np.int64), 0
    for i in range(len(rows)):
        for j in range(0 if shift else i, len(columns) if shift else i + 1):
            if not rows[i, PLAYED] & ~columns[j, BEST] | columns[j, PLAYED] & ~rows[i, BEST]:
                pairs[count, 0], pairs[count, 1], count = i, j, count + 1
    bases = np.empty((count, 4), np.int64)
    weights = np.empty((count, shift + n + populations), payoffs.dtype)
    for found in range(count):
        i, j = pairs[found, 0], pairs[found, 1]
        bases[found, PLAYED] = rows[i, PLAYED] | columns[j, PLAYED] << shift
        for kind in range(BEST, BLURRED + 1):
            bases[found, kind] = columns[j, kind] | rows[i, kind] << shift
        for a in range(shift + n):
            weights[found, a] = x[i, a] if a < shift else y[j, a - shift]
    return bases, weights


@kernel(no_cpython_wrapper=True)
def _corners(payoffs: Any, player: int, limit: float) -> tuple[Ints, Any]:
    """Each corner of the polytope of the player's best replies; none if a sign is in doubt.

    Returns their bases, in each player's own bits, and the opponent's weights.
    """
    m, n = payoffs.shape[1 + player], payoffs.shape[2 - player]
    rows, row_at, _ = _subsets(m, min(m, n + 1))
    columns, _, starts = _subsets(n, min(m, n))
    minors, errors = _minors(payoffs, player, limit, rows, row_at, columns, starts)
    signs = np.empty(minors.shape[1], np.int64)  # those that the weights may all have, as bits
    open_sets = np.empty(minors.shape[1], np.int64)
    room = 2 * (len(rows) + len(columns))  # to have more corners counts as doubt
    bases, weights, count = np.empty((room, 4), np.int64), np.empty((room, n), payoffs.dtype), 0
    for r in range(1, len(rows)):
        size, level, flip = rows[r, SIZE], rows[r, BITS], 1
        if size > n:
            break
        before, first, width = starts[size - 1], starts[size], starts[size + 1] - starts[size]
        for c in range(width):
            signs[c] = POSITIVE | NEGATIVE
        for i in range(m):
            if level >> i & 1:
                flip = -flip
                continue
            more = np.uint64(row_at[level | 1 << i])
            for c in range(width):
                excess, error = flip * minors[more, c], errors[more, c]
                signs[c] &= POSITIVE * (excess <= error) | NEGATIVE * (excess >= -error)
        left = 0
        for c in range(width):  # without a branch, which would be taken at random
            open_sets[np.uint64(left)], left = c, left + (signs[c] != 0)
        for place in range(left):
            c = open_sets[place]
            own, flip = signs[c], 1
            for k in range(size):
                less = np.uint64(columns[np.uint64(first + c), WITHOUT + 2 * k] - before)
                weight, error, flip = flip * minors[r, less], errors[r, less], -flip
                own &= POSITIVE * (weight > -error) | NEGATIVE * (weight < error)
            if not own:
                continue
            played, best, doubtful, blurred = columns[first + c, BITS], level, False, False
            for i in range(m):
                if not level >> i & 1:
                    more = row_at[level | 1 << i]
                    doubtful |= (abs(minors[more, c]) <= errors[more, c]) & (errors[more, c] > 0)
                    best |= (1 << i) * (minors[more, c] == 0)
            for j in range(n):
                weights[count, j] = 0
            for k in range(size):
                less = np.uint64(columns[first + c, WITHOUT + 2 * k] - before)
                weights[count, columns[first + c, MEMBER + 2 * k]] = weight = abs(minors[r, less])
                doubtful |= weight <= errors[r, less]
                blurred |= weight < CLEAR * errors[r, less]
            bases[count, PLAYED], bases[count, BEST] = played, best
            bases[count, LEVEL], bases[count, BLURRED] = level, blurred
            fresh = True
            for k in range(count * (best != level)):  # ties repeat corners
                fresh &= (bases[k, PLAYED] != played) | (bases[k, BEST] != best)
            count += int(fresh)
            if doubtful or count == room:
                return bases[:0], weights
    return bases[:count], weights


@kernel(no_cpython_wrapper=True)
def _minors(
    payoffs: Any, player: int, limit: float, rows: Ints, row_at: Ints, columns: Ints, starts: Ints
) -> tuple[Any, Any]:
    """The minors that hold the column of ones, and bounds on their errors.

    They are listed by their rows, and then by their other columns among the sets of that size.
    """
    m, n = payoffs.shape[1 + player], payoffs.shape[2 - player]
    M, largest, whole = np.empty((m, n), payoffs.dtype), 0, True
    for i in range(m):
        for j in range(n):
            M[i, j] = payoff = payoffs[1, j, i] if player else payoffs[0, i, j]
            largest = abs(payoff) if abs(payoff) > largest else largest
            whole &= largest <= limit and payoff == int(payoff)
    doubt, width = 0 if whole else MISREADING * max(1.0, LEAST_NORMAL / largest), 1
    for size in range(len(starts) - 1):
        width = max(width, starts[size + 1] - starts[size])
    both = np.zeros((2, len(rows), width), payoffs.dtype)  # the allocator keeps one block warm
    minors, errors, known = both[0], both[1], np.empty((3, width), payoffs.dtype)
    # Each minor is expanded along its first column. With that column's entries, and the minor of
    # the others, laid out for every set of columns, the innermost loop reads memory in order.
    entries = np.empty((m, len(columns)), payoffs.dtype)
    for i in range(m):
        minors[1 + i, 0] = 1
        for c in range(1, len(columns)):
            # Taking one row from all changes no minor, and keeps an offset out of the products.
            own, top = M[i, columns[c, MEMBER]], M[0, columns[c, MEMBER]]
            entries[i, c] = own - top if whole else own / largest - top / largest
    for less in range(1, len(rows)):
        size, bits, sign = int(rows[less, SIZE]), rows[less, BITS], 1
        if size == rows[-1, SIZE]:
            break
        first, count = starts[size], starts[size + 1] - starts[size]
        for c in range(count):
            rest = np.uint64(columns[first + c, WITHOUT] - starts[size - 1])
            minor, error = minors[less, rest], errors[less, rest]
            exact = whole and abs(minor) * (size + 1) * 2 * largest <= limit
            known[0, c], known[1, c] = minor, error if exact else error + ROUNDING * abs(minor)
            known[2, c] = doubt * (abs(minor) + error)
        for i in range(m):
            if bits >> i & 1:
                sign = -sign
                continue
            r = np.uint64(row_at[bits | 1 << i])
            for c in range(count):
                entry = entries[i, np.uint64(first + c)]
                minors[r, c] += sign * entry * known[0, c]
                errors[r, c] += abs(entry) * known[1, c] + known[2, c]
    return minors, errors


@kernel(no_cpython_wrapper=True)
def _subsets(members: int, most: int) -> tuple[Ints, Ints, Ints]:
    """A row for each set of up to `most`, smaller first; each set's place; where sizes start."""
    places, starts = np.empty(1 << members, np.int64), np.empty(most + 3, np.int64)
    sets, count = np.empty((1 << members, MEMBER + 2 * most), np.int64), 1
    sets[0, BITS] = sets[0, SIZE] = places[0] = starts[0] = 0
    for size in range(1, most + 1):
        starts[size] = count
        for smaller in range(starts[size - 1], starts[size]):
            lowest = sets[smaller, MEMBER] if size > 1 else members
            for added in range(lowest):
                bits = sets[smaller, BITS] | 1 << added
                sets[count, BITS], sets[count, SIZE], places[bits] = bits, size, count
                for k in range(size):
                    member = sets[smaller, MEMBER + 2 * k - 2] if k else added
                    sets[count, MEMBER + 2 * k] = member
                    sets[count, WITHOUT + 2 * k] = places[bits ^ 1 << member]
                count += 1
    starts[most + 1] = starts[most + 2] = count
    return sets[:count], places, starts
