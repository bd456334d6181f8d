"""Plain sentences on what to be wary of in a leaderboard, most important first."""

from collections.abc import Iterator

import numpy as np

from interplay.core.errors import counted, name_some, quote
from interplay.ranking.bradley_terry import League
from interplay.ranking.ratings import Z_95
lazy from interplay.ranking.leaderboard import Leaderboard

FEW_MATCHES = 10
SAME_STRENGTH = 1e-6  # in log-odds


def caveats(board: Leaderboard) -> tuple[str, ...]:
    """Every sentence that applies."""
    topics = (_groups, _leader, _one_scale, _thin_records, _filled, _first_move)
    return tuple(sentence for topic in topics for sentence in topic(board))


def _percent(share: float) -> str:
    return "under 1%" if share < 0.01 else f"{share:.0%}"


def _groups(board: Leaderboard) -> Iterator[str]:
    if apart := [board.names[agent] for agent in board.order() if board.group[agent]]:
        yield (
            f"The agents form {board.group.max() + 1:,} groups that never met, each ranked on its "
            f"own scale. Outside the largest: {name_some(apart, 3)}."
        )


def _leader(board: Leaderboard) -> Iterator[str]:
    order = board.order()
    leader, where = board.names[order[0]], " in the largest group" * bool(board.group.any())
    if not board.matches.has_counts:
        what = "The ratings have" if board.filled else "There are"
        yield f"{what} no intervals, because the source does not give the number of matches."
    else:
        fit, members = board.fits[0], np.flatnonzero(board.group == 0)
        row = int(np.searchsorted(members, order[0]))
        near = set(members[fit.leads_in_errors(slice(row, row + 1))[0] <= Z_95].tolist())
        level = members[fit.strength[row] - fit.strength <= SAME_STRENGTH]
        if len(level) == len(board.names):
            yield "All agents have the same rating."
        elif len(level) > 1:
            tied = sorted(board.names[i] for i in level)
            yield f"{name_some(tied, 3)} share the highest rating{where}."
        elif close := [board.names[i] for i in order[1:] if i in near]:
            rivals = name_some(close, 3)
            yield f"{quote(leader)} rates highest{where}, but is not clearly ahead of {rivals}."
        else:
            yield f"{quote(leader)} rates highest{where} by a clear margin."
    dissent = []
    for method, share in (("α-rank", board.alpharank), ("Nash averaging", board.nash)):
        # Shares within 1% of the greatest count as level with it, as those of a cycle do.
        favourite = order[np.argmax(share[order] >= 0.99 * share[board.group == 0].max())]
        if favourite != order[0]:
            dissent.append(
                f"{method} favours {quote(board.names[favourite])} ({share[favourite]:.0%})"
            )
    if dissent:
        yield (
            f"{', and '.join(dissent)}. What counts there is beating the strong agents, where a "
            "rating averages over all opponents."
        )


def _one_scale(board: Leaderboard) -> Iterator[str]:
    cycles = board.cycles
    example = " No agents beat each other in a cycle, though."
    if cycles.strongest:
        example = f" The strongest cycle is {cycles.strongest[0]}."
    share = ""
    if not np.isnan(cycles.cyclic_share):
        share = f" Ratings miss {_percent(cycles.cyclic_share)} of the variation in win rates."
    if not board.matches.has_counts:
        if cycles.cyclic_share >= 0.01:
            yield f"One scale does not fully describe the table.{share}{example}"
    elif cycles.p_value < 0.05:
        chance = "p < 0.001" if cycles.p_value < 0.001 else f"p = {cycles.p_value:.2g}"
        yield f"One scale does not fully describe the results ({chance}).{share}{example}"
    elif not np.isnan(cycles.p_value):
        yield f"The results show no cycles beyond chance (p = {cycles.p_value:.2f})."


def _thin_records(board: Leaderboard) -> Iterator[str]:
    if not board.matches.has_counts:
        return
    played, score = board.matches.per_agent()
    order = board.order()
    if unbeaten := [board.names[i] for i in order if score[i] == played[i] > 0]:
        yield f"Won every match, so their ratings rest on the prior: {name_some(unbeaten, 3)}."
    if thin := [board.names[i] for i in order if played[i] < FEW_MATCHES]:
        yield (
            f"{counted(len(thin), 'agent has', 'agents have')} under {FEW_MATCHES} matches: "
            f"{name_some(thin, 3)}."
        )


def _filled(board: Leaderboard) -> Iterator[str]:
    if board.filled > 0:
        share = _percent(min(board.filled, 0.99)).capitalize()
        yield f"{share} of pairs never met. α-rank and Nash weights use estimates for them."
    model = board.models[0]
    if model.rank or model.completion_rank:
        parts = {"a cyclic term": model.rank, "a completion": model.completion_rank}
        used = " and ".join(f"{part} of rank {rank}" for part, rank in parts.items() if rank)
        yield (
            f"With {used}, the error on held-out pairs is {100 * model.error:.1f} percentage "
            f"points; with ratings alone it is {100 * model.ratings_error:.1f}."
        )
    if model.link and np.isnan(board.alpharank_low[board.group == 0]).all():
        yield "α-rank and Nash weights are spread over too many agents to be given intervals."


def _first_move(board: Leaderboard) -> Iterator[str]:
    if board.advantage is not None:
        value, low, high = board.advantage
        interval = f" ({low:.0f} to {high:.0f})" if board.matches.has_counts else ""
        yield f"Moving first or playing at home is worth {value:.0f} points{interval}."
        return
    _, largest = board.matches.split()[0]
    _, surplus, weight = League(largest).moments(board.fits[0].mode)
    excess, variance = surplus[largest.sided].sum(), weight[largest.sided].sum()
    if excess**2 > 9 * variance * board.fits[0].dispersion:
        yield (
            f"The side listed first does {'better' if excess > 0 else 'worse'} than the ratings "
            "expect. The advantage option allows for that."
        )
