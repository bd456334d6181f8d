"""Nash equilibria as a table with remarks, and as JSON."""

from typing import Any

from interplay.cli.terminal import print_sentences, print_table
from interplay.core.results import Result, plain, summary_of
from interplay.equilibria.equilibrium import readable
from interplay.equilibria.survey import Survey
from interplay.report.wording.equilibria import headline, is_strict, remarks, survey_table

# Where the table would be wider, each player's strategy gets a line of its own.
WIDEST_TABLE = 110


def survey_document(survey: Survey) -> dict[str, Any]:
    """The JSON. Positions in `components` and `convex_sets` count from 0."""
    equilibria = [
        {key: value for key, value in found.to_dict().items() if key not in ("actions", "players")}
        | {"strict": is_strict(marked), "symmetric": marked.symmetric, "ess": marked.ess}
        for marked in survey.found
        for found in [marked.equilibrium]
    ]
    return {
        "complete": survey.extent == "all",
        "summary": " ".join(headline(survey)),
        "equilibria": equilibria,
        "components": plain(survey.components) or None,
        "convex_sets": plain(survey.convex_sets),
    }


def print_survey(survey: Survey) -> None:
    """How many there are, the table, and what its sets and marks mean."""
    print_sentences(headline(survey))
    print()
    header, rows = survey_table(survey)
    if sum(max(map(len, column)) + 2 for column in zip(*rows, strict=True)) > WIDEST_TABLE:
        _print_paragraphs(header[2:-2], rows)
    else:
        for row in [] if any(row[1] for row in rows) else [header, *rows]:
            del row[1]
        print_table(header, rows, left=header[1:])
    if sentences := list(remarks(survey)):
        print()
        print_sentences(sentences, bullet="- ")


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
