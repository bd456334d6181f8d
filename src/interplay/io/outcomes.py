"""From the distinct rows of a log to `Matches`."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from interplay.core.arrays import Bools, Floats
from interplay.core.errors import InputError, counted, name_some, quote
from interplay.io.cells import MISSING, as_key, as_keyword, decimal_mark, parse_number
from interplay.io.layouts import RESULTS, Layout
from interplay.io.tally import Tally
from interplay.io.winners import DRAWS, NO_RESULT, UNPLAYED, read_winners, score_of
from interplay.ranking.matches import History, Matches

FLAGS = dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], 1.0)
FLAGS |= dict.fromkeys(["false", "f", "no", "n", "0", "0.0", *MISSING], 0.0)


def matches_from(tally: Tally, layout: Layout, *, keep_order: bool) -> Matches:
    """Interpret a tally. With `keep_order` it must have a group for each row, in order."""
    if not len(tally.rows):
        raise InputError("There are no matches in it.")
    first, second = (tally.cells[position] for position in layout.agents)
    _refuse_nameless(tally, layout)
    played, score, squares, reading = _totals(tally, layout)
    notes = [f"Read {counted(tally.rows.sum(), 'row')}: {reading}."]
    if unplayed := tally.rows[played == 0].sum():
        notes.append(f"Set aside {counted(unplayed, 'row')} with no result.")
    for position in layout.repeats:
        repeats = _counts(tally, layout, position, blank=None)
        played, score, squares = played * repeats, score * repeats, squares * repeats
        notes.append(f"Each row counts as often as {layout.named([position])} says.")
    sided = np.full(len(first), layout.kind != "loser")
    for position in layout.neutral:
        sided = ~_flags(tally, layout, position)
        if neutral := played[~sided].sum():
            notes.append(f"Neither side was at home in {counted(neutral, 'match', 'matches')}.")

    if self_play := played[first == second].sum():
        notes.append(f"Set aside {counted(self_play, 'match', 'matches')} of self-play.")
    kept = (played > 0) & (first != second)
    if not kept.any():
        raise InputError(" ".join(["No match between two agents has a result.", *notes]))
    listed, active = np.zeros((2, len(tally.words)), bool)
    listed[first] = listed[second] = active[first[kept]] = active[second[kept]] = True
    names = [tally.words[code] for code in np.flatnonzero(active)]
    if idle := [tally.words[code] for code in np.flatnonzero(listed & ~active)]:
        notes.append(f"That leaves no matches for {name_some(idle)}.")
    notes += _lookalikes(names)
    agent = active.cumsum() - 1
    a, b = agent[first[kept]], agent[second[kept]]
    matches = Matches.from_totals(
        names, a, b, played[kept], score[kept], squares[kept], sided[kept], notes
    )
    return replace(matches, history=History(a, b, score[kept])) if keep_order else matches


def _refuse_nameless(tally: Tally, layout: Layout) -> None:
    def fault(group: int) -> str:
        columns = layout.named(p for p in layout.agents if not tally.text(p, group))
        cells = name_some(tally.text(p, group) for p in tally.cells if tally.text(p, group))
        beside = f", beside {cells}" if cells else ""
        return f"has no name under {columns}{beside}. Fill it in, or remove the row."

    first, second = (tally.cells[position] for position in layout.agents)
    blank = tally.words.index("")
    tally.refuse((first == blank) | (second == blank), fault)


def _totals(tally: Tally, layout: Layout) -> tuple[Floats, Floats, Floats, str]:
    """Each group's matches, total score and total squared score; and how they were read."""
    agents = " against ".join(layout.named([position]) for position in layout.agents)
    outcome = layout.named(layout.outcome)
    scored = tally.scored
    if layout.kind == "counts":
        wins, losses, *ties = (_counts(tally, layout, p, blank=0.0) for p in layout.outcome)
        draws = sum(ties, np.zeros(len(wins)))
        totals = tally.rows * [wins + losses + draws, wins + draws / 2, wins + draws / 4]
        return totals[0], totals[1], totals[2], f"{agents}, with the counts in {outcome}"
    if layout.kind == "loser":
        each = np.ones(len(tally.rows))
        reading = agents.replace(" against ", " beat ", 1)
        for position in layout.outcome:
            each[_drawn(tally, layout, position)] = 0.5
            reading += f", or drew where {outcome} says so"
    elif layout.kind == "winner":
        each, kind = read_winners(tally, layout)
        reading = f"{agents}, with {kind} in {outcome}"
        scored = scored & (tally.cells[layout.outcome[0]] == tally.words.index(""))
        if scored.any():
            reading += (
                f", and a draw where that is blank and {layout.named(layout.goals)} are level"
            )
    elif layout.kind == "score":
        each = tally.read(layout.outcome[0], score_of)
        _refuse_cells(
            tally,
            layout,
            layout.outcome[0],
            np.isnan(each),
            "a score from 0 to 1. For goals or points, name both columns with the option `scores`",
        )
        reading = f"{agents}, with the first one's score in {outcome}"
    else:
        each = _compare_goals(tally, layout)
        reading = f"{agents}, won by the higher of {outcome}"
    played = np.where(scored | (each != NO_RESULT), tally.rows, 0.0)
    score = np.where(scored, tally.score, played * each)
    return played, score, np.where(scored, tally.squares, played * each**2), reading


def _compare_goals(tally: Tally, layout: Layout) -> Floats:
    """Scores from the pairs of goals that were not plain numbers."""
    codes = np.unique([tally.cells[position] for position in layout.outcome])
    decimal = decimal_mark(tally.words[code] for code in codes)

    def goals(text: str) -> float | None:
        return math.inf if as_keyword(text) in UNPLAYED else parse_number(text, decimal)

    ours, theirs = (tally.read(position, goals) for position in layout.outcome)
    for position, own, other in zip(layout.outcome, (ours, theirs), (theirs, ours), strict=True):
        faulty = np.isnan(own) | (np.isinf(own) & np.isfinite(other))
        expected = "a number. Leave both scores blank for a match with no result"
        _refuse_cells(tally, layout, position, faulty, expected)
    return np.select([np.isinf(ours), ours > theirs, ours < theirs], [NO_RESULT, 1.0, 0.0], 0.5)


def _counts(tally: Tally, layout: Layout, position: int, *, blank: float | None) -> Floats:
    columns = layout.outcome if layout.kind == "counts" else layout.repeats
    texts = [tally.words[code] for code in np.unique([tally.cells[p] for p in columns])]
    # A count has no decimals. So 1,200 groups thousands unless other counts show a decimal mark,
    # and so does 1.200 beside counts that are written bare.
    decimal, bare = decimal_mark(texts), any(map(str.isdecimal, texts))

    def count(text: str) -> float | None:
        word = as_keyword(text)
        if word in MISSING:
            return blank
        if word in ("true", "false"):
            return FLAGS[word]
        return parse_number(text, decimal or ("," if bare and "." in text else "."))

    counts = tally.read(position, count)
    whole = (counts >= 0) & (counts < 2**53) & (counts == np.round(counts))
    _refuse_cells(tally, layout, position, ~whole, "a whole number of matches")
    return counts


def _drawn(tally: Tally, layout: Layout, position: int) -> Bools:
    """Where a column beside a winner and a loser marks a draw: by a flag, or in words."""
    if as_key(layout.header[position]) not in RESULTS:
        return _flags(tally, layout, position)
    # Not the short marks: here D may be a decision, and T a knockout or a loss on time.
    words = tally.read(
        position, lambda text: as_key(text) in DRAWS or as_keyword(text) == "1/2-1/2"
    )
    return np.asarray(words == 1)


def _flags(tally: Tally, layout: Layout, position: int) -> Bools:
    flags = tally.read(position, lambda text: FLAGS.get(as_keyword(text)))
    _refuse_cells(tally, layout, position, np.isnan(flags), "true or false")
    return np.asarray(flags == 1)


def _refuse_cells(
    tally: Tally, layout: Layout, position: int, faulty: Bools, expected: str
) -> None:
    column = layout.named([position])
    tally.refuse(
        faulty,
        lambda group: (
            f"has {quote(tally.text(position, group))} under {column}. Expected {expected}."
        ),
    )


def _lookalikes(names: list[str]) -> list[str]:
    spellings = defaultdict(list)
    for name in names:
        spellings[" ".join(as_keyword(name).removesuffix(".0").rstrip(".").split())].append(name)
    alike = [name for group in spellings.values() if len(group) > 1 for name in group]
    note = f"These names look alike, but stay separate agents: {name_some(alike, 6)}."
    return [note] if alike else []
