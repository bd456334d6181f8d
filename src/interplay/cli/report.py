"""``interplay report``."""

import contextlib
import functools
import os.path
import sys
from dataclasses import replace
from importlib import util
from pathlib import Path
from typing import Annotated

from typer import Argument, Option
lazy import numpy as np

from interplay.cli import game_source, reading
from interplay.cli.fitting import Fitting
from interplay.cli.pictures import hasten_matplotlib
from interplay.core.errors import InputError, LimitError
lazy import interplay as ip
lazy from interplay.cli.terminal import print_sentences, saved
lazy from interplay.io.games.draft import LoadedGame
lazy from interplay.io.games.sheets import NoTableError
lazy from interplay.ranking.matches import Matches
lazy from interplay.report.page import Subject, check_page

EXAMPLE = "Example: interplay report example -o report.html"
# Results in a larger file are not read a second time to see if they might be a game.
MOST_DOUBTFUL_BYTES = 2_000_000


@reading.with_options
def command(
    source: Annotated[
        str,
        Argument(
            metavar="FILE",
            help="Match results as for rank, a game as for solve, or the word example.",
        ),
    ],
    second_matrix: game_source.Second = None,
    out: Annotated[Path, Option("--out", "-o", metavar="FILE", help="The page to write.")] = Path(
        "report.html"
    ),
    title: Annotated[
        str | None, Option(metavar="TEXT", help="The heading; by default from the game or file.")
    ] = None,
    zero_sum: game_source.ZeroSum = False,
    symmetric: game_source.Symmetric = False,
    *,
    fitting: Fitting,
    how: reading.Reading,
) -> None:
    """Write one web page about match results or a game. It works offline."""
    source = os.path.expanduser(source)  # noqa: PTH111 - a typed matrix must stay as it is
    inputs = game_source.files(source, second_matrix)
    check_page(out, inputs)
    hasten_matplotlib()
    _hasten_scipy()
    as_game = zero_sum or symmetric or second_matrix is not None
    as_results = replace(how, sheet=None, encoding=None) != reading.Reading()
    as_results |= fitting != Fitting(seed=fitting.seed)
    if as_game and as_results:
        raise InputError(
            "--zero-sum, --symmetric and a second matrix are for a game, and the other options "
            "given are for match results. Leave out one kind."
        )
    found: Matches | LoadedGame
    if as_results or (source == "example" and not as_game):
        found = how.read(Path(source))
    elif as_game or not inputs or source.lower().removesuffix(".gz").endswith(".nfg"):
        found = game_source.load(
            source, second_matrix, zero_sum, symmetric, how.sheet, how.encoding
        )
    else:
        found = _results_or_game(source, how)

    # Only the names of files go into a page that will be sent round, and never their folders.
    name = " and ".join(path.name for path in inputs)
    subject: Subject
    if isinstance(found, LoadedGame):
        subject = found.game
        said = notes = [f"Read {name or source.strip()} as a game.", *found.notes]
        heading = "" if subject.title else name
    else:
        subject = fitting.rank(found)
        notes = [f"Read {name or 'the example league'} as match results."]
        said, heading = [*notes, *found.notes], name or "Example league"
    print_sentences(said)
    ip.write_report(
        subject, out, title=title or heading, notes=notes, seed=fitting.seed, progress=True
    )
    print_sentences(saved(out))


def _hasten_scipy() -> None:
    """Put off loading NumPy's Fortran parser and test tools, which take a tenth of a second.

    SciPy copies all of NumPy's names as it is imported, and so would load both.
    """
    for name in "f2py", "testing":
        if name not in vars(np) and (spec := util.find_spec(f"numpy.{name}")) and spec.loader:
            spec.loader = util.LazyLoader(spec.loader)
            module = vars(np)[name] = sys.modules[spec.name] = util.module_from_spec(spec)
            spec.loader.exec_module(module)


def _results_or_game(source: str, how: reading.Reading) -> Matches | LoadedGame:
    """A file is a game if it gives every player's payoffs, and match results otherwise."""
    load_game = functools.partial(game_source.load, source, sheet=how.sheet, encoding=how.encoding)
    doubtful = Path(source).stat().st_size <= MOST_DOUBTFUL_BYTES
    if doubtful and source.lower().endswith(".json"):
        with contextlib.suppress(InputError):  # such a game names its kind, so it is no log
            return load_game()
    try:
        matches = how.read(Path(source))
    except LimitError:
        raise
    except InputError as as_results:
        try:
            return load_game()
        except NoTableError:
            raise as_results from None
        except InputError as as_game:
            first, second = (str(e).removeprefix(f"{source}: ") for e in (as_results, as_game))
            if first == second:
                raise
            raise InputError(
                f"{source} is neither match results nor a game.\n"
                f"As results: {first}\nAs a game: {second}"
            ) from None
    # A game among these agents has at most a line for each pair, some blank ones, and a heading.
    if not doubtful or Path(source).read_bytes().count(b"\n") > 3 * len(matches.names) ** 2 + 1_000:
        return matches
    try:  # a square table of pairs such as 3,1 also passes for one of results
        loaded = load_game()
    except InputError:
        return matches
    return loaded if tuple(loaded.game.sizes) == (len(matches.names),) * 2 else matches
