"""What ``next`` and ``evaluate`` share: the options that choose matches, and the list of agents."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from interplay.cli.fitting import Alpha, Population
from interplay.cli.reading import Reading, is_example
from interplay.core.errors import InputError, quote
lazy from interplay.io.cells import as_name
lazy from interplay.io.encodings import check_encoding, read_as_utf8
lazy from interplay.io.files import Scratch, open_text, plain_file


@dataclass(frozen=True)
class Choosing:
    """The options of `Scheduler`, as typed. `with_options` adds them to a verb."""

    method: Annotated[
        Literal["adaptive", "opteval", "rg-ucb", "uniform"], Option(help="How to choose matches.")
    ] = "adaptive"
    exact: Annotated[
        bool, Option("--exact", help="A score is the pair's true win rate: play no pair twice.")
    ] = False
    target: Annotated[
        Literal["alpharank", "nash", "top"] | None,
        Option(help="The ranking to get right.  [default: alpharank]"),
    ] = None
    top: Annotated[
        int | None, Option(min=1, metavar="K", help="Aim to find the K best by rating.")
    ] = None
    confidence: Annotated[
        float | None, Option(metavar="P", help="Stop once the target is this certain, e.g. 0.95.")
    ] = None
    alpha: Alpha = 100
    population: Population = 50
    seed: Annotated[
        int | None, Option(min=0, metavar="N", help="Makes the choices repeatable.")
    ] = None
    rank: Annotated[
        int | None, Option(min=1, metavar="R", help="opteval: the rank of the game.")
    ] = None
    entries: Annotated[
        int | None, Option(min=2, metavar="N", help="opteval: how many entries to sample.")
    ] = None
    sampler: Annotated[
        str | None, Option(metavar="NAME", help="rg-ucb, opteval: which open edge to play.")
    ] = None
    interval: Annotated[
        str | None, Option(metavar="NAME", help="rg-ucb, opteval: the kind of confidence interval.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        """The options that were set, as `Scheduler` and `evaluate` take them."""
        given = {name: value for name, value in vars(self).items() if value is not None}
        given["noisy"] = not given.pop("exact")
        return given


def read_agents(file: Path, encoding: str | None = None) -> list[str]:
    """The names in a file, one to a line, without blank lines, padding or repeats.

    The word ``example`` gives the agents of the example league, unless a file has that name.
    """

    def read(path: Path) -> list[str]:
        return list(dict.fromkeys(filter(None, map(as_name, open_text(path)))))

    if is_example(file):
        return list(Reading().read(file).names)
    check_encoding(encoding)
    try:
        with Scratch() as scratch:
            names, notes = read_as_utf8(plain_file(file, scratch), scratch, encoding, read, list)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    for note in notes:
        print(f"{file}: {note}", file=sys.stderr)
    if len(names) < 2:
        found = f"only {quote(names[0][:80])}" if names else "nobody"
        raise InputError(f"{file} lists {found}. Give at least two agents, one name to a line.")
    return names
