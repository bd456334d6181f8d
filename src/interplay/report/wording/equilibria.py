"""A survey of Nash equilibria in words."""

from collections.abc import Iterable, Iterator

from interplay.core.errors import counted
from interplay.equilibria.enumeration import spelt
from interplay.equilibria.equilibrium import readable
from interplay.equilibria.survey import Marked, Survey

MOST_SETS = 20


def survey_table(survey: Survey) -> tuple[list[str], list[list[str]]]:
    """The header, and a row for each equilibrium. The column "set" is empty for a lone one."""
    sets = [group for group in survey.components if len(group) > 1]
    set_of = {position: str(number) for number, group in enumerate(sets, 1) for position in group}
    header = ["#", "set", *survey.found[0].equilibrium.players, "payoffs", "kind"]
    rows = [[str(n + 1), set_of.get(n, ""), *_cells(found)] for n, found in enumerate(survey.found)]
    return header, rows


def headline(survey: Survey) -> list[str]:
    """How many equilibria there are, or how far the list goes."""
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


def remarks(survey: Survey) -> Iterator[str]:
    """What the sets and marks of the table mean."""
    if survey.convex_sets is not None:
        spans = [group for group in survey.convex_sets if len(group) > 1]
        for group in spans[:MOST_SETS]:
            yield f"Every mixture of {_numbers(group)} is an equilibrium too."
        if len(spans) > MOST_SETS:
            yield f"There are {len(spans) - MOST_SETS:,} more such sets; solve --json lists them."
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


def is_strict(marked: Marked) -> bool | None:
    """Whether it is strict; None if that is unknown."""
    return marked.equilibrium.strict if _is_pure(marked) else False


def _cells(marked: Marked) -> list[str]:
    found = marked.equilibrium
    strategies = found.exact_strategies or [strategy.tolist() for strategy in found.strategies]
    payoffs = ", ".join(map(readable, found.exact_payoffs or found.payoffs))
    return [*map(spelt, strategies, found.actions, strict=True), payoffs, _kind(marked)]


def _is_pure(marked: Marked) -> bool:
    return all((strategy > 0).sum() == 1 for strategy in marked.equilibrium.strategies)


def _kind(marked: Marked) -> str:
    strict = is_strict(marked)
    marks = ["strict"] * bool(strict) + ["ESS"] * bool(marked.ess)
    if not marks:
        marks = ["pure" if strict is None else "not strict" if marked.ess is None else "neither"]
    return ", ".join(marks + ["asymmetric"] * (marked.symmetric is False))


def _numbers(positions: Iterable[int]) -> str:
    *first, last = (f"#{position + 1}" for position in positions)
    return f"{', '.join(first)} and {last}" if first else last
