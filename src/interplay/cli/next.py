"""``interplay next``."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option
lazy import numpy as np

from interplay.cli import reading
from interplay.cli.scheduling import Choosing, read_agents
from interplay.core.errors import InputError, counted
from interplay.core.limits import check_limit
lazy from interplay.cli.terminal import print_json
lazy from interplay.core.results import printable
lazy from interplay.evaluation.scheduler import Scheduler
lazy from interplay.ranking.matches import Matches

EXAMPLE = "Example: interplay next example -n 5"
MAX_COUNT = 1_000_000
EXACT_HINT = "These results are exact, as a table is unless given --matches-per-pair."


@reading.with_options
def command(
    file: reading.File,
    count: Annotated[
        int, Option("--count", "-n", min=1, metavar="N", help="How many matches to name.")
    ] = 10,
    agents: Annotated[
        Path | None,
        Option(metavar="FILE", help="Who may play, one name a line; newcomers are welcome."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    *,
    choosing: Choosing,
    how: reading.Reading,
) -> None:
    """Name the matches to play next, most useful first: two names a line, split by a tab."""
    check_limit(count, MAX_COUNT, "matches at once", "Play some, then ask again.")
    matches = how.read(file)
    for note in matches.notes:
        if "the option `" in note:  # the reader made a choice that the user may want to overrule
            print(printable(note), file=sys.stderr)
    options = choosing.keywords()
    options.setdefault("seed", 0)  # the same log gives the same answer
    options["noisy"] &= matches.has_counts  # `rank` too takes results without counts as exact
    names = matches.names if agents is None else read_agents(agents, how.encoding)
    scheduler = Scheduler(names, **options)
    wants_seats = choosing.method == "opteval" and not matches.has_counts and file.is_file()
    scheduler.include((_as_played(file, how) if wants_seats else None) or matches)
    pairs = scheduler.ask(count)
    if as_json:
        print_json({"matches": [{"a": a, "b": b} for a, b in pairs]})
    else:
        for pair in pairs:
            print(*map(printable, pair), sep="\t")
    if len(pairs) < count:
        shortfall = (
            f"Only {counted(len(pairs), 'match is', 'matches are')}" if pairs else "No match is"
        )
        print(f"{shortfall} worth playing for now.", file=sys.stderr)
        if not matches.has_counts:
            print(EXACT_HINT, file=sys.stderr)


def _as_played(file: Path, how: reading.Reading) -> Matches | None:
    """An exact journal's results with who went first, which its table of win rates has lost."""
    try:
        ordered = how.read(file, keep_order=True)
    except InputError:  # it is a table
        return None
    assert ordered.history is not None
    a, b, score = ordered.history
    return Matches.from_totals(ordered.names, a, b, np.ones(len(a)), score, score**2, sided=True)
