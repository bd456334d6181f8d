"""Where ratings, α-rank and Nash averaging disagree in the largest group, and why."""

from collections.abc import Iterator

import numpy as np

from interplay.core.errors import counted, name_some, quote
from interplay.ranking.leaderboard import Leaderboard
from interplay.report.blocks import Block, Bullets, Note, Table

# An agent with this much α-rank mass or Nash weight is a contender.
NOTABLE_SHARE = 0.05
MOST_CONTENDERS = 8
MOST_EXPLAINED = 3
EVEN = 1e-9


def disagreement(board: Leaderboard) -> Iterator[Block]:
    """A sentence on the main contenders, and the win rates that the three methods go by."""
    order = board.order()[: len(board.edges[0])]
    local = np.searchsorted(np.flatnonzero(board.group == 0), order)
    edge = board.edges[0][np.ix_(local, local)]
    names = [board.names[agent] for agent in order]
    mass, weight = board.alpharank[order], board.nash[order]
    share = np.maximum(mass, weight)
    most = np.argsort(-share.round(9), kind="stable")[:MOST_CONTENDERS]
    rivals = [int(i) for i in most if i and share[i] >= min(NOTABLE_SHARE, share.max() / 2)]

    if np.abs(edge).max() <= EVEN:
        yield "Every pair is even, so no method prefers any agent."
        return
    if mass[0] >= mass.max() - EVEN and weight[0] >= weight.max() - EVEN:
        yield f"The three methods agree that nobody is ahead of {quote(names[0])}."
    else:
        leader = quote(names[0])
        yield f"The methods disagree: {leader} rates highest, but does not lead by all three."
    sentences = []
    for i in [0, *rivals[:MOST_EXPLAINED]]:
        # The score against the leader is given apart.
        beaten_by = [names[j] for j in np.flatnonzero(edge[i] < -EVEN) if j]
        also = bool(edge[i, 0] < -EVEN)
        losses = (
            f"{'also ' * also}lose to {name_some(beaten_by, 3)}"
            if beaten_by
            else f"lose to nobody{' else' * also}"
        )
        duel = ""
        if i:
            basis = record(board, order[i], order[0])
            duel = f"score {0.5 + edge[i, 0]:.1%} against {quote(names[0])} ({basis}), and "
        sentences.append(
            f"{quote(names[i])} is number {i + 1:,} by rating, with {mass[i]:.0%} of α-rank and "
            f"{weight[i]:.0%} of the Nash weight. It is expected to {duel}{losses}."
        )
    yield Bullets(sentences)
    field, against_mix = 0.5 + edge.sum(axis=1) / (len(edge) - 1), 0.5 + board.nash_score[order]
    columns = mass, weight, field, against_mix
    yield Table(
        ["agent", "place by rating", "α-rank", "Nash", "against all", "against the Nash mix"],
        [
            [names[i], f"{i + 1:,}", *(f"{column[i]:.1%}" for column in columns)]
            for i in sorted({*range(min(3, len(names))), *rivals})
        ],
        numeric=1,
    )
    yield Note(
        "A rating rewards winning often against everyone, so it gains from crushing the weak. "
        "α-rank rewards being hard to displace, however narrow the wins. Nash averaging counts "
        "only results against the best mix, so copies of an agent change nothing."
    )


def record(board: Leaderboard, agent: int, rival: int) -> str:
    """What a pair's win rate rests on."""
    pairs = board.matches.pairs
    played = pairs.played[(pairs.first == min(agent, rival)) & (pairs.second == max(agent, rival))]
    if not played.size:
        return "they never met"
    return counted(round(played[0]), "match", "matches") if board.matches.has_counts else "as given"
