"""Lemke and Howson's complementary pivoting, for two players or one population.

Each action is a *label* with two variables: its weight, and its slack in ``slack + M weight = 1``,
where M holds the action's payoffs made positive. A path starts with all weights zero, lets one
label's weight rise, and then always brings in the partner of the variable that left, until the
first label leaves. Two players have a system (a *side*) each, and one population has a single one.

Ties in the ratio test are broken lexicographically, so that no basis comes twice. Only the columns
of the basis inverse that belong to tight slacks are kept, so a pivot costs actions × support.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.jit import kernel
from interplay.core.progress import Report
from interplay.equilibria.uncompiled import uncompiled
from interplay.games.normal_form import Game

# In floating point, smaller pivots are zeros and closer ratios are ties.
SLOP = 1e-11
FIRST_ALLOWANCE = 16
CELLS_PER_SLICE = 100_000_000
CELLS_PER_EXACT_SLICE = 2_000
FAILURES_BEFORE_EXACT = 8

# What a path's `cursor` holds. The last entry is the number of tight slacks of side 0; side 1's
# follows it.
DROPPED, ENTERING, TIGHT = range(3)
# Values of ENTERING that are not variables. Slacks are 0…L−1, and weights L…2L−1.
FRESH, ARRIVED, LOST = -1, -2, -3


def lemke_howson(game: Game, report: Report) -> Iterator[Floats]:
    """Candidate equilibria, strategies end to end. The last is found in exact arithmetic."""
    for failures, end in enumerate(_race(game, game.payoffs, report), 1):
        if end is not None:
            yield end
        if failures == FAILURES_BEFORE_EXACT:
            break
    fractions = np.frompyfunc(Fraction, 1, 1)(game.payoffs)
    yield from (end for end in _race(game, fractions, report) if end is not None)


def _race(game: Game, payoffs: Any, report: Report) -> Iterator[Floats | None]:
    """The ends of paths as they are reached, or None where rounding has derailed one.

    Path lengths differ by orders of magnitude. So half of the pivots go to one path that is never
    given up, and half to trying every other label in turn, with an allowance that grows.
    """
    # Taking the actions that do best on average first makes the answer independent of their order.
    totals, labels = np.add.reduce(game.payoffs[0], 1), sum(game.sizes)
    main = Path(payoffs, labels, report)
    main.start(first := int(totals.argmax()))
    if ended := main.advance(FIRST_ALLOWANCE):
        yield main.strategies()
    waiting = np.argsort(-totals, kind="stable").tolist()
    if not game.one_population:
        waiting += (len(totals) + np.argsort(-game.payoffs[1].sum(0), kind="stable")).tolist()
    waiting.remove(first)
    if ended and waiting:
        main.start(waiting.pop())
    scout, allowance = Path(payoffs, labels, lambda done, total: None), FIRST_ALLOWANCE
    while True:
        for label in list(waiting) or [None]:
            if main.advance(allowance):
                yield main.strategies()
                if not waiting:
                    return
                main.start(waiting.pop())
            elif label in waiting:
                scout.start(label)
                if scout.advance(allowance):
                    yield scout.strategies()
                    waiting.remove(label)
        allowance *= 4


class Path:
    """One path, in floats or, if the payoffs are fractions, exactly."""

    def __init__(self, payoffs: Any, labels: int, report: Report) -> None:
        self.payoffs, self.report, self.pivots = payoffs, report, 0
        support = min(payoffs.shape[1:]) + 1
        self.inverse = np.empty((support, labels), payoffs.dtype)
        self.values = np.empty((4, labels), payoffs.dtype)
        self.indices = np.empty((3, labels), np.int64)
        self.cursor = np.empty(TIGHT + 2, np.int64)
        self.seen: set[int] = set()
        exact = payoffs.dtype == object
        self.follow = uncompiled(_follow) if exact else _follow
        self.slop = Fraction(0) if exact else SLOP
        cells = CELLS_PER_EXACT_SLICE if exact else CELLS_PER_SLICE
        self.per_slice = cells // self.inverse.size + 1

    def start(self, label: int) -> None:
        """Go back to the origin, and drop this label."""
        self.cursor[DROPPED], self.cursor[ENTERING] = label, FRESH
        self.seen.clear()

    def advance(self, pivots: int) -> bool:
        """Make up to this many pivots, in slices; return whether the path has ended."""
        while pivots > 0:
            most = min(pivots, self.per_slice)
            self.follow(
                self.payoffs, self.inverse, self.values, self.indices, self.cursor, self.slop, most
            )
            if self.cursor[ENTERING] < 0:
                return True
            pivots, self.pivots = pivots - most, self.pivots + most
            self.report(self.pivots, None)
            state = hash(self.indices[0].tobytes() + self.cursor.tobytes())
            if self.slop and state in self.seen:  # only rounding can lead in a circle
                return True
            self.seen.add(state)
        return False

    def strategies(self) -> Floats | None:
        """The equilibrium at the end of the path, if it has got there."""
        return np.asarray(self.values[3], np.float64) if self.cursor[ENTERING] == ARRIVED else None


@kernel(fastmath={"contract"})
def _follow(
    payoffs: Any, inverse: Any, values: Any, indices: Ints, cursor: Ints, slop: Any, most: int
) -> None:
    """Make up to `most` pivots. Uncompiled, the same code runs on fractions, with a slop of zero.

    Side 0 owns the first m positions of every array, and side 1 the rest. Row k of `inverse` is
    the column of the basis inverse for the side's k-th tight slack.
    """
    level, column, spread, weight = values[0], values[1], values[2], values[3]
    basic, tight, tied = indices[0], indices[1], indices[2]
    m, labels = payoffs.shape[1], len(level)
    first_column = labels - payoffs.shape[2]
    zero = slop - slop
    one = zero + 1
    if cursor[ENTERING] == FRESH:
        for i in range(labels):
            level[i], basic[i] = one, i
        cursor[ENTERING], cursor[TIGHT], cursor[TIGHT + 1] = labels + cursor[DROPPED], 0, 0
    for _ in range(most):
        entering = cursor[ENTERING]
        label = entering % labels
        side = 1 if labels > m and (label < m) == (entering >= labels) else 0
        low, high = (m, labels) if side else (0, m)
        size, count = high - low, cursor[TIGHT + side]
        direction = column[low:high]

        if entering < labels:  # a slack: its column is stored, and need be no longer
            slot = 0
            while tight[low + slot] != label:
                slot += 1
            count -= 1
            tight[low + slot] = tight[low + count]
            for i in range(low, high):
                column[i], inverse[slot, i] = inverse[slot, i], inverse[count, i]
        else:
            # Payoffs against one action are mapped onto [1, 2]. The shift changes no best reply,
            # and the scale only that action's weight, which is corrected at the end.
            gain = weight[low:high]
            for i in range(size):
                gain[i] = payoffs[1, label, i] if side else payoffs[0, i, label - first_column]
            least = greatest = gain[0]
            for i in range(size):
                least = gain[i] if gain[i] < least else least
                greatest = gain[i] if gain[i] > greatest else greatest
            spread[label] = width = greatest - least if greatest > least else one
            for i in range(size):
                gain[i] = one + (gain[i] - least) / width
            for i in range(low, high):
                column[i] = weight[basic[i]] if basic[i] < labels else zero
            for slot in range(count):
                factor, stored = weight[tight[low + slot]], inverse[slot, low:high]
                for i in range(size):
                    direction[i] += factor * stored[i]

        # The ratio test on the levels, and then on each column of the inverse while rows tie.
        ties, largest = 0, one
        for i in range(low, high):
            largest = column[i] if column[i] > largest else largest
        for i in range(low, high):
            if column[i] > slop * largest:
                tied[ties] = i
                ties += 1
        for slack in range(low - 1, high):
            if ties <= 1:
                break
            slot = 0
            while slot < count and tight[low + slot] != slack:
                slot += 1
            best = zero
            for k in range(ties):
                i = tied[k]
                if slack < low:
                    weight[i] = level[i] if level[i] > slop else zero
                elif slot < count:
                    weight[i] = inverse[slot, i]
                else:
                    weight[i] = one if basic[i] == slack else zero
                if k == 0 or weight[i] < best * column[i]:
                    best = weight[i] / column[i]
            kept = 0
            for k in range(ties):
                i = tied[k]
                if weight[i] - best * column[i] <= slop * (one + abs(weight[i])):
                    tied[kept] = i
                    kept += 1
            ties = kept
        if ties == 0:
            cursor[ENTERING] = LOST
            return

        row = tied[0]
        leaving, basic[row] = basic[row], entering
        if leaving < labels:
            for i in range(low, high):
                inverse[count, i] = one if i == row else zero
            tight[low + count] = leaving
            count += 1
        cursor[TIGHT + side] = count
        for slot in range(count + 1):
            stored = inverse[slot, low:high] if slot < count else level[low:high]
            factor = stored[row - low] / column[row]
            for i in range(size):
                stored[i] -= factor * direction[i]
            stored[row - low] = factor

        cursor[ENTERING] = (leaving + labels) % (2 * labels)
        if leaving % labels == cursor[DROPPED]:
            for i in range(labels):
                weight[i] = zero
            for i in range(labels):
                if basic[i] >= labels and level[i] > slop:
                    weight[basic[i] - labels] = level[i] / spread[basic[i] - labels]
            cursor[ENTERING] = ARRIVED
            for low, high in ((0, m), (m, labels)):
                total = zero
                for i in range(low, high):
                    total += weight[i]
                if total == 0 and high > low:
                    cursor[ENTERING] = LOST
                    return
                for i in range(low, high):
                    weight[i] /= total
            return
