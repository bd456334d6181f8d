"""A leaderboard's size and rows, as text."""

from typing import Any

from interplay.core.errors import counted
lazy from interplay.ranking.leaderboard import Leaderboard


def league_sentence(board: Leaderboard) -> str:
    """How many agents and matches there are."""
    size, total = counted(len(board.names), "agent"), board.matches.total
    return f"{size}." if total is None else f"{size}, {counted(total, 'match', 'matches')}."


def leaderboard_cells(row: dict[str, Any]) -> dict[str, str]:
    """One of `Leaderboard.rows`, as the text under each heading."""
    cells = {"#": str(row["rank"]), "agent": row["name"], "rating": f"{row['rating']:.0f}"}
    if row["matches"] is not None:
        cells["95% interval"] = (
            "" if row["low"] is None else f"{row['low']:.0f} to {row['high']:.0f}"
        )
        cells["places"] = "-".join(map(str, sorted({row["best_rank"], row["worst_rank"]})))
        cells["matches"] = f"{row['matches']:,}"
    if "elo" in row:
        cells["online Elo"] = f"{row['elo']:.0f}"
    return cells | {"α-rank": _share(row, "alpharank"), "Nash": _share(row, "nash")}


def _share(row: dict[str, Any], method: str) -> str:
    """A mass or weight, with its 95% interval in whole percent unless that is a single value."""
    value, low, high = (row[method + end] for end in ("", "_low", "_high"))
    text = f"{value:.1%}" if value >= 0.0005 else "-"
    if low is None or f"{low:.0%}" == f"{high:.0%}":
        return text
    return f"{text if value >= 0.0005 else '0%'} ({100 * low:.0f}-{100 * high:.0f})"
