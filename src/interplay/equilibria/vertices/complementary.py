"""Every complementary vertex of the best-reply polytopes, by an exact search over their faces.

With positive payoffs, the extreme equilibria of (A, B) are the pairs of vertices of
``{x ≥ 0 : Bᵀx ≤ 1}`` and ``{y ≥ 0 : A y ≤ 1}``, other than 0, at which every action has no weight
or no slack. The symmetric ones are such vertices of ``{x ≥ 0 : A x ≤ 1}`` alone.

The search splits on whether a variable is zero or positive, in which case its partner is zero,
and gives up a branch when a face is empty. It thus sees few of the vertices, as does the method of
Audet, Hansen, Jaumard and Savard (2001). The branches are disjoint, so ties repeat nothing.

Of n actions in all, variable a is the weight of action a, and variable n + a is its slack.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.progress import Report
from interplay.equilibria.vertices.faces import (
    COLUMNS,
    HEADER,
    LENGTH,
    ROWS,
    SCRATCH_NUMBERS,
    approximate,
    can_rise,
    cell,
    column_slot,
    directions,
    drop_column,
    drop_row,
    entering_column,
    foresees_empty,
    make_feasible,
    pivot,
)
from interplay.equilibria.vertices.long_integers import (
    Words,
    bare_kernel,
    from_words,
    inner_kernel,
    merged_kernel,
    to_words,
)
from interplay.games.exact import Exact

OPEN, ZERO, POSITIVE = range(3)
# Nodes in one call of the kernel, times a bound on a pivot's cost: some tens of milliseconds.
SLICE = 5 * 10**8


class Vertex(NamedTuple):
    """An extreme equilibrium, over every population's actions laid end to end.

    The weights are whole, and add up to no number in particular.
    """

    weights: list[int]
    best_reply: list[bool]


def complementary_vertices(matrices: Sequence[Exact], report: Report) -> Iterator[Vertex]:
    """Each extreme equilibrium, once.

    Args:
        matrices: For each population, what its opponent's actions (rows) earn against its own
            (columns), as integers from 0 up: ``[Bᵀ, A]``, or ``[A]`` for one population.
        report: Hears what share of the search is done.
    """
    actions = sum(matrix.shape[1] for matrix in matrices)
    numbers, values, index = _stack_of_faces(matrices, actions)
    status = np.full((len(numbers), 2 * actions), OPEN)
    shares = np.ones(len(numbers))
    scratch = np.empty((SCRATCH_NUMBERS, numbers.shape[-1]), dtype=np.int64)
    heights = np.empty(status.shape[1])
    nodes = max(1, SLICE // numbers[0].size // numbers.shape[-1])
    state, level = (numbers, values, index, status, shares, scratch, heights), 0
    while level >= 0:
        level, found = _search(*state, level, nodes)
        if found:
            weights = [0] * status.shape[1]
            for side, header in enumerate(index[level].tolist()):
                rows = header[ROWS]
                column = from_words(numbers[level, side, 1 : 1 + rows, : header[LENGTH]])
                for variable, weight in zip(header[HEADER : HEADER + rows], column, strict=True):
                    weights[variable] = abs(weight)
            if any(weights[:actions]):
                yield Vertex(weights[:actions], (status[level, actions:] == ZERO).tolist())
            level -= 1
        report(1 - sum(shares[: level + 1].tolist()), 1)


def _stack_of_faces(matrices: Sequence[Exact], actions: int) -> tuple[Words, Floats, Ints]:
    """Room for a face of each polytope at each level of the search, with the whole ones first."""
    rank, longest = min(matrices[0].shape), max(matrices[0].shape)
    starts = [0, matrices[0].shape[1]][: len(matrices)]
    entries = [(matrix.T + 1).ravel().tolist() for matrix in matrices]
    bits = max(map(max, entries)).bit_length()
    # Hadamard's bound on a minor, with the room that `pivot` needs to work in.
    width = 3 * (rank + 1) * (bits + rank.bit_length()) // 64 + 5
    # A level is added only for a weight that is positive or a slack that takes away a dimension.
    stack = (2 * rank * len(matrices) + 2, len(matrices))
    numbers = np.empty((*stack, 1 + longest * (rank + 1), width), dtype=np.int64)
    values = np.empty(numbers.shape[:-1])
    index = np.empty((*stack, HEADER + rank + longest + 1), dtype=np.int64)
    length = bits // 64 + 1
    for side, matrix in enumerate(matrices):
        rows, columns = matrix.shape
        words = to_words([1] * (1 + rows) + entries[side], length)
        numbers[0, side, : len(words), :length] = words
        slack, weight = actions + starts[side - 1], starts[side]
        variables = [*range(slack, slack + rows), -1, *range(weight, weight + columns)]
        index[0, side] = [rows, columns + 1, rows, length, 0, 0, *variables]
        approximate(numbers[0, side], values[0, side], index[0, side])
    return numbers, values, index


@bare_kernel
def _search(
    numbers: Words,
    values: Floats,
    index: Ints,
    status: Ints,
    shares: Floats,
    scratch: Words,
    heights: Floats,
    level: int,
    nodes: int,
) -> tuple[int, bool]:
    """Go on depth first, for so many `nodes` or to a solution. Return the level, and which."""
    actions = status.shape[1] // 2
    for _ in range(nodes):
        if level < 0:
            break
        if not _settle(numbers[level], values[level], index[level], status[level], scratch):
            level -= 1
            continue
        variable = _branch_variable(values[level], index[level], status[level], heights)
        if variable < 0:
            return level, True
        _copy_level(numbers, values, index, status, level)
        shares[level] /= 2
        shares[level + 1] = shares[level]
        # The branch that can recur often stays on this level, which bounds the depth.
        zero_level = level if variable < actions else level + 1
        status[zero_level, variable] = ZERO
        _make_positive(status[2 * level + 1 - zero_level], variable)
        level += 1
    return level, False


@inner_kernel
def _copy_level(numbers: Words, values: Floats, index: Ints, status: Ints, level: int) -> None:
    for variable in range(status.shape[1]):
        status[level + 1, variable] = status[level, variable]
    for side in range(index.shape[1]):
        own = index[level, side]
        for slot in range(len(own)):
            index[level + 1, side, slot] = own[slot]
        source, target = numbers[level, side], numbers[level + 1, side]
        for at in range(cell(own, own[ROWS], own[COLUMNS] - 1)):
            values[level + 1, side, at] = values[level, side, at]
            for k in range(own[LENGTH]):
                target[at, k] = source[at, k]


@inner_kernel
def _make_positive(status: Ints, variable: int) -> None:
    """Decide an open variable. Its partner is not positive, or it would be zero already."""
    status[variable] = POSITIVE
    status[(variable + len(status) // 2) % len(status)] = ZERO


@merged_kernel
def _settle(numbers: Words, values: Floats, index: Ints, status: Ints, scratch: Words) -> bool:
    """Draw the consequences of what is decided; False if no solution is left."""
    changed = True
    while changed:
        changed = False
        for side in range(len(index)):
            if not _impose_zeros(numbers[side], values[side], index[side], status, scratch):
                return False
        for side in range(len(index)):
            decided = _deduce(numbers[side], values[side], index[side], status)
            if decided < 0 or not _may_hold_vertex(values[side], index[side], status):
                return False
            changed |= decided > 0
    for side in range(len(index)):
        own = index[side]
        for place in range(own[ROWS] + own[COLUMNS] - 1):
            basic = place < own[ROWS]
            variable = own[HEADER + place if basic else column_slot(own, place - own[ROWS] + 1)]
            if status[variable] != POSITIVE or (basic and values[side, cell(own, place, 0)] > 0):
                continue
            if not can_rise(numbers[side], values[side], own, scratch, variable):
                return False
    return True


@merged_kernel
def _impose_zeros(
    numbers: Words, values: Floats, index: Ints, status: Ints, scratch: Words
) -> bool:
    """Remove the variables that are zero, and pivot to a vertex; False if the face is empty."""
    for column in range(index[COLUMNS] - 1, 0, -1):
        if status[index[column_slot(index, column)]] == ZERO:
            drop_column(numbers, values, index, column)
    for row in range(index[ROWS] - 1, -1, -1):
        if status[index[HEADER + row]] == ZERO:
            column = entering_column(values, index, row, np.True_)  # type: ignore[arg-type]
            if column:
                if foresees_empty(values, index, row, column, True):
                    return False
                pivot(numbers, values, index, scratch, row, column)
                drop_column(numbers, values, index, column)
            elif values[cell(index, row, 0)] == 0:
                drop_row(numbers, values, index, row)
            else:
                return False
    return make_feasible(numbers, values, index, scratch)


@inner_kernel
def _deduce(numbers: Words, values: Floats, index: Ints, status: Ints) -> int:
    """Decide variables that one row proves positive or zero. Count them; −1 for a conflict."""
    decided = 0
    for row in range(index[ROWS] - 1, -1, -1):
        variable, value = index[HEADER + row], values[cell(index, row, 0)]
        raised, lowered = directions(values, index, row)
        if value > 0 and not lowered:
            if status[variable] == ZERO:
                return -1
            if status[variable] == OPEN:
                _make_positive(status, variable)
                decided += 1
            if variable >= len(status) // 2:
                drop_row(numbers, values, index, row)
        elif value == 0 and not raised:
            if status[variable] == POSITIVE:
                return -1
            status[variable] = ZERO
            decided += 1
            for column in range(1, index[COLUMNS]):
                if values[cell(index, row, column)] > 0:
                    if status[index[column_slot(index, column)]] == POSITIVE:
                        return -1
                    status[index[column_slot(index, column)]] = ZERO
    return decided


@inner_kernel
def _may_hold_vertex(values: Floats, index: Ints, status: Ints) -> bool:
    """False if the variables that can still be zero are seen not to pin down a point."""
    spare = 0
    for row in range(index[ROWS]):
        spare += status[index[HEADER + row]] != POSITIVE
    for column in range(1, index[COLUMNS]):
        if status[index[column_slot(index, column)]] == POSITIVE:
            pinned = False
            for row in range(index[ROWS]):
                if status[index[HEADER + row]] != POSITIVE:
                    pinned |= values[cell(index, row, column)] != 0
            spare -= 1
            if not pinned or spare < 0:
                return False
    return True


@inner_kernel
def _branch_variable(values: Floats, index: Ints, status: Ints, heights: Floats) -> int:
    """The open weight that is furthest from complementary, else an open slack, else −1."""
    actions = len(status) // 2
    for variable in range(len(status)):
        heights[variable] = 0.0
    for side in range(len(index)):
        own, total = index[side], 0.0
        for row in range(own[ROWS]):
            total += values[side, cell(own, row, 0)] if own[HEADER + row] < actions else 0.0
        for row in range(own[ROWS]):
            variable, value = own[HEADER + row], values[side, cell(own, row, 0)]
            # As probabilities, weights compare across polytopes and payoff units.
            heights[variable] = value / total if variable < actions and value > 0 else value
    best, most = -1, -1.0
    for variable in range(len(status)):
        if status[variable] == OPEN:
            if variable >= actions:
                return variable if best < 0 else best
            # Among complementary actions, a large slack promises a branch that ends soon.
            violation = (heights[variable] + 1e-12) * heights[actions + variable]
            if violation > most:
                best, most = variable, violation
    return best
