"""The maximum-margin vote among more hypotheses than can be listed: a double-oracle method."""

import itertools
from typing import Any, NamedTuple, Protocol

import numpy as np

from interplay.boosting.rounds import Reply, Rounds, Signs
from interplay.core.arrays import Floats, Ints
from interplay.core.interrupts import interruptible
from interplay.core.progress import Report
from interplay.equilibria.matrix.simplex import solve_matrix

# The margin is certified once it is this near its upper bound.
MARGIN_GAP = 1e-9
FIRST_ROWS = 64
NEW_ROWS = 48
NEW_COLUMNS = 24
# Noisy labels need hundreds of voters, so this many of each may come in for every voter so far.
GROWTH = 0.5
# A row or hypothesis leaves the subgame after this many solutions without it.
PATIENCE = 3


class Search(Protocol):
    """A source of hypotheses."""

    def leading(self, weights: Floats, count: int) -> list[Reply]:
        """Up to `count` good replies to a weighting of the game's rows."""

    def column(self, hypothesis: Any, /) -> Signs:
        """A hypothesis's column of the game."""


class Widest(NamedTuple):
    """The best vote found, and its least margin.

    `ceiling` bounds every vote's margin if the search is exact. `settled` says that neither
    player had a better reply, or that no margin is positive.
    """

    hypotheses: list[Any]
    vote: Floats
    margin: float
    ceiling: float
    settled: bool
    iterations: int


def widen(search: Search, start: Rounds, most: float, report: Report) -> Widest:
    """Improve on a boosted vote, for at most `most` iterations.

    Each solves the game between a few rows and a few hypotheses. It then adds the rows on which
    that vote does worst, and the hypotheses that do best against that weighting. This is LPBoost
    (Demiriz, Bennett and Shawe-Taylor 2002) with a hard margin, and with rows generated too.
    """
    hypotheses, columns = list(start.hypotheses), [search.column(h) for h in start.hypotheses]
    vote = start.steps / start.steps.sum()
    margins = _margins(columns, vote)
    best, ceiling = (list(hypotheses), vote, float(margins.min())), 1.0
    # The iteration at which each row of the subgame, and each hypothesis, was last of use.
    row_used = dict.fromkeys(_least(margins, FIRST_ROWS).tolist(), 0)
    column_used = [0] * len(columns)
    for iteration in itertools.count(1):
        report(iteration - 1, None)
        rows = np.array(list(row_used))
        losses = -np.stack([column[rows] for column in columns], axis=1).astype(np.float64)
        hardest, vote, loss, _, _, _ = solve_matrix(losses)
        margins = _margins(columns, vote)
        weights = np.zeros(len(margins))
        weights[rows], intake = hardest, int(GROWTH * np.count_nonzero(vote))
        replies = search.leading(weights, max(NEW_COLUMNS, intake))
        edges = [float(hardest @ column[rows]) for _, column in replies]

        narrowed = margins.min() > best[2] + MARGIN_GAP or max(edges) < ceiling - MARGIN_GAP
        ceiling = min(ceiling, max(-loss, *edges))
        if margins.min() > best[2]:
            voters = np.flatnonzero(vote)
            best = [hypotheses[j] for j in voters], vote[voters], float(margins.min())
        worst = _least(margins, max(NEW_ROWS, intake))
        worst = worst[margins[worst] < -loss - MARGIN_GAP / 2]
        better = [r for r, e in zip(replies, edges, strict=True) if e > MARGIN_GAP / 2 - loss]
        settled = not (len(worst) or better) or max(ceiling, best[2]) <= MARGIN_GAP
        if settled or iteration >= most:
            break

        row_used |= dict.fromkeys([*rows[hardest > 0].tolist(), *worst.tolist()], iteration)
        column_used = np.where(vote > 0, iteration, column_used).tolist()
        if narrowed:  # dropping only after progress rules out a cycle
            row_used = {row: at for row, at in row_used.items() if at > iteration - PATIENCE}
            kept = [j for j, at in enumerate(column_used) if at > iteration - PATIENCE]
            hypotheses, columns = [hypotheses[j] for j in kept], [columns[j] for j in kept]
            column_used = [column_used[j] for j in kept]
        for hypothesis, column in better:
            hypotheses.append(hypothesis)
            columns.append(column)
            column_used.append(iteration)
    return Widest(*best, ceiling, settled, iteration)


def _least(margins: Floats, count: int) -> Ints:
    return interruptible(lambda: margins.argsort(kind="stable"), 100 * len(margins))[:count]


def _margins(columns: list[Signs], vote: Floats) -> Floats:
    margins = np.zeros(len(columns[0]))
    for j in np.flatnonzero(vote):
        margins += vote[j] * columns[j]
    return margins
