"""What the labels in a winner or result column mean.

A label may be a side, an agent's name or a score, and agents may be called ``left`` or ``tie``.
So the whole column is read each way, and a reading stands only if it explains every row.
"""

import itertools
import math
from collections.abc import Callable

import numpy as np

from interplay.core.arrays import Bools, Floats
from interplay.core.errors import quote
from interplay.io.cells import MISSING, as_key, as_keyword, parse_number, parse_record
from interplay.io.layouts import AGENT_NOUNS, RESULTS, SIDES, Layout
from interplay.io.tally import Tally

NO_RESULT = -1.0
"""Stands in for a score where a row has none. NaN marks a label that is not understood."""

DRAWS = frozenset(["tie", "tied", "draw", "drawn", "bothbad", "tiebothbad", "bothgood", "equal"])
SHORT_DRAWS = frozenset(["d", "t", "x", "=", "0.5", "0,5", "1/2", "1/2-1/2", "0.5-0.5"])
# "none" is left out: in a winner column it may as well mean a draw.
UNPLAYED = (MISSING - {"none"}) | {
    *["*", "abandoned", "canceled", "cancelled", "postponed", "void", "tbd", "pending"],
    *["no result", "no contest", "unplayed"],
}
SCORE_WORDS = dict.fromkeys(["w", "win", "won", "true"], 1.0)
SCORE_WORDS |= dict.fromkeys(["l", "loss", "lose", "lost", "false"], 0.0)
_SIDE_LABELS = [(noun + first, noun + second) for first, second in SIDES for noun in AGENT_NOUNS]


def score_of(label: str) -> float | None:
    """The first agent's score from ``0.75``, ``1/2``, ``win``, ``1-0`` or a scoreline."""
    word = as_keyword(label)
    if (number := parse_number(word)) is not None:
        number /= 100 if word.endswith("%") else 1
        return number if 0 <= number <= 1 else None
    if (goals := parse_record(word)) and len(goals) == 2:
        return 0.5 if goals[0] == goals[1] else float(goals[0] > goals[1])
    return SCORE_WORDS.get(word, _no_winner(label))


def read_winners(tally: Tally, layout: Layout) -> tuple[Floats, str]:
    """Each group's score for the first agent, or `NO_RESULT`; and what the labels are."""
    (column,) = layout.outcome
    by_name, named = _by_name(tally, layout)
    by_side = tally.read(column, _side_reader(tally, layout))
    readings = {"the winning side": by_side, "the winner's name": by_name}
    if as_key(layout.header[column]) in RESULTS:
        results = tally.read(column, score_of)
        flip = layout.is_reversed & (results != NO_RESULT)
        whose = "second" if layout.is_reversed else "first"
        readings[f"the {whose} one's result"] = np.where(flip, 1 - results, results)

    def has(group: int) -> str:
        first, second = (tally.text(position, group) for position in layout.agents)
        return (
            f"has {quote(tally.text(column, group))} under {layout.named([column])} "
            f"for {quote(first)} against {quote(second)}"
        )

    unexplained = {kind: tally.rows[np.isnan(scores)].sum() for kind, scores in readings.items()}
    best = min(readings, key=unexplained.__getitem__)
    tally.refuse(
        np.isnan(readings[best]),
        lambda group: (
            f"{has(group)}. Expected {best}, 'draw', or a blank for no result. "
            "If the column holds the first agent's score, name it with the option `score`."
        ),
    )
    if not unexplained["the winner's name"] and named.any():
        # Agents called A and B are no reason for doubt, unless the columns are called so too.
        own = {*layout.sides, *(as_key(layout.header[position]) for position in layout.agents)}
        if not (named & (tally.read(column, lambda label: as_key(label) in own) == 1)).any():
            best, readings = "the winner's name", {"the winner's name": by_name}
    doubtful = _doubtful_names(tally, column, named) & (best == "the winner's name")
    for kind, scores in readings.items():
        if not unexplained[kind]:
            doubtful |= scores != readings[best]
    tally.refuse(
        doubtful & (tally.cells[layout.agents[0]] != tally.cells[layout.agents[1]]),
        lambda group: (
            f"{has(group)}, which can be read in two ways. Rename any agent called so, "
            "or give the outcome as 1, 0.5 or 0 in a column named by the option `score`."
        ),
    )
    return readings[best], best


def _no_winner(label: str) -> float | None:
    word = as_keyword(label)
    if word in SHORT_DRAWS or as_key(word) in DRAWS:
        return 0.5
    return NO_RESULT if word in UNPLAYED else None


def _by_name(tally: Tally, layout: Layout) -> tuple[Floats, Bools]:
    """Scores if labels are names, and where the label is one of the row's two."""
    (column,) = layout.outcome
    folded: dict[str, int] = {}
    caseless = np.array([folded.setdefault(word.casefold(), len(folded)) for word in tally.words])
    winner, first, second = (tally.cells[position] for position in (column, *layout.agents))
    scores = tally.read(column, _no_winner)
    # A short mark that is also some agent's name is more likely a slip than a draw.
    short = tally.read(column, lambda label: as_keyword(label) in SHORT_DRAWS) == 1
    scores[short & tally.among(winner, first, second)] = math.nan
    is_first, is_second = caseless[winner] == caseless[first], caseless[winner] == caseless[second]
    loose = (is_first != is_second) & np.isnan(scores)
    scores[loose] = is_first[loose]
    exact = (winner == first) | (winner == second)
    scores[exact] = (winner == first)[exact]
    return scores, exact | loose


def _doubtful_names(tally: Tally, column: int, named: Bools) -> Bools:
    """Where an agent's name could also be the column's way to mark a draw or no result."""
    labels, marks = tally.cells[column], tally.read(column, _no_winner)
    doubtful = tally.among(labels, labels[~named])
    if not (marks[~named] == 0.5).any():  # no other label is the one for draws
        doubtful |= tally.read(column, lambda label: as_key(label) in DRAWS) == 1
    return named & doubtful


def _side_reader(tally: Tally, layout: Layout) -> Callable[[str], float | None]:
    """A function from a label to a score, if labels are sides."""
    present = {as_key(tally.words[code]) for code in np.unique(tally.cells[layout.outcome[0]])}
    pairs: list[tuple[str, ...]] = list(_SIDE_LABELS)
    if "y" not in present and "x" not in layout.sides:
        pairs.remove(("x", "y"))  # X is the draw of 1-X-2
    if "h" in present and "b" not in present:
        pairs.append(("h", "a"))
    if layout.is_reversed:
        pairs = [pair[::-1] for pair in pairs]
    # Later entries win: the columns' own words, such as A for away, come last.
    if layout.sides:
        pairs += [tuple(side[0] for side in layout.sides), layout.sides]
    pairs.append(tuple(as_key(layout.header[position]) for position in layout.agents))
    scores = dict(zip(itertools.chain.from_iterable(pairs), itertools.cycle((1.0, 0.0))))
    chess = ("0-1", "1-0") if layout.is_reversed else ("1-0", "0-1")

    def read(label: str) -> float | None:
        word = as_keyword(label)
        if word.replace(" ", "") in chess:
            return float(word.replace(" ", "") == chess[0])
        # Punctuation matters in a number: -1 is not side 1.
        key = as_key(word) if any(map(str.isalpha, word)) else word
        return scores[key] if key and key in scores else _no_winner(label)

    return read
