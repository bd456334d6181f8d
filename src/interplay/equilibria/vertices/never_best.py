"""Discard actions that are never a best reply, by comparisons alone, so that nothing rounds."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interplay.core.arrays import Ints
from interplay.core.interrupts import interruptible


def possible_replies(matrices: Sequence[NDArray[Any]], sample: int | None = None) -> list[Ints]:
    """Each population's actions that are left once strictly dominated ones go, round by round.

    `matrices` holds what each population's actions (rows) earn against its opponent's. Some
    actions that only a mixture dominates may stay. With `sample`, only that many of each
    population's actions are judged, against each other: any that stay would stay in the whole game.
    """
    kept = [np.arange(len(matrix))[:sample] for matrix in matrices]
    while True:
        before = sum(map(len, kept))
        for own, matrix in enumerate(matrices):
            if not len(kept[own - 1]):  # none of the sample is left
                return kept
            rivals = np.arange(len(matrix)) if sample else kept[own]
            work = 10 * len(rivals) * len(kept[own - 1])
            payoffs, best, stays = interruptible(
                partial(_best, matrix, rivals, kept[own - 1]), work
            )
            places = rivals.searchsorted(kept[own])
            for action in places[~stays[places]].tolist():
                stays[action] = not _is_never_best(payoffs, action, best)
            kept[own] = kept[own][stays[places]]
        if sum(map(len, kept)) == before:
            return kept


def _best(matrix: NDArray[Any], rows: Ints, columns: Ints) -> tuple[NDArray[Any], ...]:
    """A part of the matrix, the most that is earned in each column, and the rows that earn it."""
    payoffs = matrix[np.ix_(rows, columns)]
    return payoffs, (best := payoffs.max(axis=0)), (payoffs == best).any(axis=1)


def _is_never_best(payoffs: NDArray[Any], action: int, best: NDArray[Any]) -> bool:
    """Whether a chain of weak dominations shows that an action is never a best reply.

    If a rival is never worse, the action can be best only against columns where the two tie.
    On those another rival may be never worse, and so on until no column is left. This finds the
    mixtures of vastly unequal weights that solve games such as the traveller's dilemma.
    """
    own = payoffs[action]
    columns = np.argsort(best / 2 - own / 2)  # the first rules out most rivals
    while len(columns):
        beaten = interruptible(partial(_beaten, payoffs, own, columns), payoffs.size)
        if not beaten.any():
            return False
        columns = columns[~beaten]
    return True


def _beaten(payoffs: NDArray[Any], own: NDArray[Any], columns: Ints) -> NDArray[Any]:
    """In which of the columns a rival does better who does worse in none."""
    rivals = payoffs[np.ix_(payoffs[:, columns[0]] >= own[columns[0]], columns)]
    return np.asarray((rivals[(rivals >= own[columns]).all(axis=1)] > own[columns]).any(axis=0))
