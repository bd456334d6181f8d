"""Discard actions that are never a best reply, by comparisons alone, so that nothing rounds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interplay.core.arrays import Ints
from interplay.games.exact import Exact


def possible_replies(matrices: Sequence[NDArray[Any]]) -> list[Ints]:
    """Each population's actions that are left once strictly dominated ones go, round by round.

    `matrices` holds what each population's actions (rows) earn against its opponent's. Some
    actions that only a mixture dominates may stay.
    """
    kept = [np.arange(len(matrix)) for matrix in matrices]
    while True:
        before = sum(map(len, kept))
        for own, matrix in enumerate(matrices):
            payoffs = matrix[np.ix_(kept[own], kept[own - 1])]
            best = payoffs.max(axis=0)
            stays = (payoffs == best).any(axis=1)
            for action in np.flatnonzero(~stays).tolist():
                stays[action] = not _is_never_best(payoffs, action, best)
            kept[own] = kept[own][stays]
        if sum(map(len, kept)) == before:
            return kept


def ranks(integers: Exact) -> Ints:
    """Machine integers in the same order."""
    values = integers.ravel().tolist()
    rank = {value: place for place, value in enumerate(sorted(set(values)))}
    return np.array([rank[value] for value in values]).reshape(integers.shape)


def _is_never_best(payoffs: NDArray[Any], action: int, best: NDArray[Any]) -> bool:
    """Whether a chain of weak dominations shows that an action is never a best reply.

    If a rival is never worse, the action can be best only against columns where the two tie.
    On those another rival may be never worse, and so on until no column is left. This finds the
    mixtures of vastly unequal weights that solve games such as the traveller's dilemma.
    """
    own = payoffs[action]
    columns = np.argsort(best / 2 - own / 2)  # the first rules out most rivals
    while len(columns):
        rivals = payoffs[payoffs[:, columns[0]] >= own[columns[0]]].take(columns, axis=1)
        beaten = (rivals[(rivals >= own[columns]).all(axis=1)] > own[columns]).any(axis=0)
        if not beaten.any():
            return False
        columns = columns[~beaten]
    return True
