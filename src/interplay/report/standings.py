"""The sortable leaderboard."""

import io
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from interplay.core.errors import name_some
from interplay.io.output import write_csv
from interplay.ranking.leaderboard import Leaderboard
from interplay.report.blocks import Block, Board, Finding, Note, Standing
from interplay.report.pictures import data_address
from interplay.report.wording.leaderboard import leaderboard_cells

MOST_STANDINGS = 5_000


def standings(board: Leaderboard) -> Iterator[Block]:
    """The caveats for the top of the page, the table, and what its columns mean."""
    if not board.matches.has_counts:  # the caveats name a leader only if they can test the lead
        rating = board.rating[board.group == 0]
        level = board.order()[: np.isclose(rating, rating.max(), rtol=0, atol=1e-3).sum()]
        verb = "rates highest" if len(level) == 1 else "share the highest rating"
        yield Finding(f"{name_some((board.names[i] for i in level), 3)} {verb}.")
    # How well the model of win rates predicts is for specialists, and goes under the table.
    technical = [sentence for sentence in board.caveats if "on held-out pairs" in sentence]
    yield from (Finding(sentence) for sentence in board.caveats if sentence not in technical)
    rows, text = board.rows(), io.StringIO()
    write_csv(rows, text)
    # The byte-order mark is how a spreadsheet knows UTF-8.
    csv = data_address("text/csv", text.getvalue().encode("utf-8-sig", "backslashreplace"))
    places = {
        method: {board.names[agent]: place for place, agent in enumerate(order)}
        for method, order in (("α-rank", board.order("alpharank")), ("Nash", board.order("nash")))
    }
    groups = [
        list(_group(list(members), places))
        for _, members in itertools.groupby(rows[:MOST_STANDINGS], key=lambda row: row["group"])
    ]
    yield Board(list(leaderboard_cells(rows[0])), groups, csv)
    if len(rows) > MOST_STANDINGS:
        yield Note(f"The first {MOST_STANDINGS:,} are shown. The CSV has all.", omission=True)
    intervals = (
        " Bars and brackets are 95% intervals, and places are those that an agent may hold."
        if board.matches.has_counts
        else ""
    )
    yield Note(
        f"A lead of 100 rating points means scoring about 64%. α-rank (α = {board.alpha:g}) is the "
        "share of time for which an agent prevails, if better agents keep replacing worse ones. "
        "Nash is its weight in the mix of agents that nobody beats on average. A dash is a share "
        f"under 0.05%.{intervals}"
    )
    yield from map(Note, technical)


def _group(rows: list[dict[str, Any]], places: dict[str, dict[str, int]]) -> Iterator[Standing]:
    """One group's rows, with bars on a scale of its own."""
    spans = [
        [row["rating"] if row[end] is None else row[end] for end in ("low", "rating", "high")]
        for row in rows
    ]
    least, most = min(span[0] for span in spans), max(span[2] for span in spans)
    for row, span in zip(rows, spans, strict=True):
        keys = {
            "#": row["rank"],
            "agent": None,
            "rating": row["rank"],
            "95% interval": -round(span[0], 2),
            "places": row["best_rank"],
            "matches": -(row["matches"] or 0),
        } | {method: place[row["name"]] for method, place in places.items()}
        low, middle, high = (
            round(100 * (x - least) / (most - least), 1) if most - least > 1e-6 else 50.0
            for x in span
        )
        cells = leaderboard_cells(row)
        yield Standing(list(cells.values()), [keys[name] for name in cells], (low, middle, high))
