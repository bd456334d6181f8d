"""Nash equilibria as a table with remarks, and as JSON."""

from collections.abc import Iterable, Iterator
from typing import Any

from interplay.cli.terminal import print_sentences, print_table
from interplay.core.errors import counted
from interplay.core.results import Result, plain, summary_of
from interplay.equilibria.enumeration import spelt
from interplay.equilibria.equilibrium import readable
from interplay.equilibria.survey import Marked, Survey

# Where the table would be wider, each player's strategy gets a line of its own.
WIDEST_TABLE = 110
MOST_SETS = 20


def survey_document(survey: Survey) -> dict[str, Any]:
    """The JSON. Positions in `components` and `convex_sets` count from 0."""
    equilibria = [
        {key: value for key, value in found.to_dict().items() if key not in ("actions", "players")}
        | {"strict": _is_strict(marked), "symmetric": marked.symmetric, "ess": marked.ess}
        for marked in survey.found
        for found in [marked.equilibrium]
    ]
    return {
        "complete": survey.extent == "all",
        "summary": " ".join(_headline(survey)),
        "equilibria": equilibria,
        "components": plain(survey.components) or None,
        "convex_sets": plain(survey.convex_sets),
    }


def print_survey(survey: Survey) -> None:
    """How many there are, the table, and what its sets and marks mean."""
    print_sentences(_headline(survey))
    print()
    sets = [group for group in survey.components if len(group) > 1]
    set_of = {position: str(number) for number, group in enumerate(sets, 1) for position in group}
    header = ["#", "set", *survey.found[0].equilibrium.players, "payoffs", "kind"]
    rows = [[str(n + 1), set_of.get(n, ""), *_cells(found)] for n, found in enumerate(survey.found)]
    if sum(max(map(len, column)) + 2 for column in zip(*rows, strict=True)) > WIDEST_TABLE:
        _print_paragraphs(header[2:-2], rows)
    else:
        for row in [] if sets else [header, *rows]:
            del row[1]
        print_table(header, rows, left=header[1:])
    if remarks := list(_remarks(survey)):
        print()
        print_sentences(remarks, bullet="- ")


def _print_paragraphs(players: list[str], rows: list[list[str]]) -> None:
    for number, group, *strategies, payoffs, kind in rows:
        print_sentences([f"#{number}: {f'set {group}; ' * bool(group)}payoffs {payoffs}; {kind}"])
        lines = [f"{name}  {own}" for name, own in zip(players, strategies, strict=True)]
        alike = len(players) > 1 and len(set(strategies)) == 1
        print_sentences([f"everyone  {strategies[0]}"] if alike else lines, bullet="  ")


def print_result(result: Result) -> None:
    """A result's own summary, with no row left out."""
    title, header, rows, notes = summary_of(result)
    print_sentences([f"{title}."])
    if header:
        print()
        cells = ([readable(c) if isinstance(c, float) else str(c) for c in row] for row in rows)
        print_table(header, cells, left=header)
    print_sentences(notes)


def _headline(survey: Survey) -> list[str]:
    count = len(survey.found)
    if survey.extent == "all":
        if count == 1:
            return ["The game has exactly 1 Nash equilibrium."]
        if len(survey.components) == count:
            return [f"The game has exactly {count:,} Nash equilibria."]
        sets = counted(len(survey.components), "connected set")
        return [f"The game has infinitely many Nash equilibria, in {sets} with {count:,} corners."]
    if survey.extent == "symmetric":
        listed = "These are all the extreme symmetric equilibria, and all the pure ones"
    elif count == 1:
        listed = "This is only one Nash equilibrium"
    elif all(map(_is_pure, survey.found)):
        listed = f"These are only the {count:,} pure Nash equilibria"
    else:
        listed = f"These are only one mixed Nash equilibrium and the {count - 1:,} pure"
    return [f"{listed}; there may be others.", *filter(None, [survey.obstacle])]


def _cells(marked: Marked) -> list[str]:
    found = marked.equilibrium
    strategies = found.exact_strategies or [strategy.tolist() for strategy in found.strategies]
    payoffs = ", ".join(map(readable, found.exact_payoffs or found.payoffs))
    return [*map(spelt, strategies, found.actions), payoffs, _kind(marked)]


def _is_pure(marked: Marked) -> bool:
    return all((strategy > 0).sum() == 1 for strategy in marked.equilibrium.strategies)


def _is_strict(marked: Marked) -> bool | None:
    return marked.equilibrium.strict if _is_pure(marked) else False


def _kind(marked: Marked) -> str:
    strict = _is_strict(marked)
    marks = ["strict"] * bool(strict) + ["ESS"] * bool(marked.ess)
    if not marks:
        marks = ["pure" if strict is None else "not strict" if marked.ess is None else "neither"]
    return ", ".join(marks + ["asymmetric"] * (marked.symmetric is False))


def _remarks(survey: Survey) -> Iterator[str]:
    if survey.convex_sets is not None:
        spans = [group for group in survey.convex_sets if len(group) > 1]
        for group in spans[:MOST_SETS]:
            yield f"Every mixture of {_numbers(group)} is an equilibrium too."
        if len(spans) > MOST_SETS:
            yield f"There are {len(spans) - MOST_SETS:,} more such convex sets; --json lists them."
    if gap := max(marked.equilibrium.gap for marked in survey.found):
        yield f"The probabilities are rounded. Together the players could gain {gap:.2g}."
    if survey.found[0].symmetric is None:
        return
    stable = [position for position, marked in enumerate(survey.found) if marked.ess]
    if untested := [position for position, marked in enumerate(survey.found) if marked.ess is None]:
        yield f"The game is symmetric, but too large to test {_numbers(untested)} for an ESS."
    elif survey.extent in ("all", "symmetric"):
        count = counted(len(stable), "ESS", "ESSs") if stable else "no ESS"
        yield f"The game is symmetric, and has {count} (evolutionarily stable strategy)."


def _numbers(positions: Iterable[int]) -> str:
    *first, last = (f"#{position + 1}" for position in positions)
    return f"{', '.join(first)} and {last}" if first else last
