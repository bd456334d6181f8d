"""``interplay design``."""

import itertools
import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from interplay.core.errors import InputError, counted, name_some, quote
from interplay.io.output import check_output
lazy import interplay as ip
lazy from interplay.cli.equilibria import print_result
lazy from interplay.cli.terminal import print_json, print_sentences, saved
lazy from interplay.games.exact import exact_number
lazy from interplay.io.games.network import network_document

EXAMPLE = 'Example: interplay design "1/2,1/3,1/6" "rock=0.2,paper=0.3,scissors=0.5" --out game.nfg'
GRAPHS = ("path", "ring", "star", "complete")


def command(
    strategies: Annotated[
        list[str],
        Argument(
            metavar="STRATEGY",
            help='One for each agent, such as "0.25,0.75", "1/3,2/3" or, with names, '
            '"ann: heads=0.25,tails=0.75".',
        ),
    ],
    value: Annotated[
        str, Option(metavar="X", help="What the first agent of each pair wins at the equilibrium.")
    ] = "0",
    graph: Annotated[
        str | None,
        Option(
            metavar="EDGES",
            help=f'Who plays whom: {", ".join(GRAPHS)}, or pairs such as "0-1,1-2" or "ann-bob". '
            "More than two agents form a path by default.",
        ),
    ] = None,
    title: Annotated[str, Option(metavar="TEXT", help="What the game is called.")] = "",
    out: Annotated[
        Path | None,
        Option(
            "--out",
            "-o",
            metavar="FILE",
            help="Save the game for solve and simulate: as .json, or for two agents also as .nfg, "
            ".npz or .csv.",
        ),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Build a zero-sum game in which the given strategies are an equilibrium."""
    if out is not None:
        check_output(out)
        graph = graph or ("path" if out.suffix.lower() == ".json" else None)
    names, actions, shares = zip(*map(_strategy, strategies), strict=True)
    players = [name or str(agent) for agent, name in enumerate(names)]
    game = ip.design_game(
        shares,
        value,
        edges=None if graph is None else _edges(graph, players),
        actions=actions,
        players=players if any(names) else None,
        title=title,
    )
    if out is not None:
        ip.write_game(game, out)
    if as_json:
        if isinstance(game, ip.Game):
            return print_json(game.to_dict())
        design = {key: game.to_dict()[key] for key in ("target", "value", "unique", "reason")}
        return print_json({"network": {"kind": "network"} | network_document(game)} | design)
    print_result(game)
    return print_sentences(saved(out) or ["Give --out FILE to save it."])


def _strategy(text: str) -> tuple[str, list[str], list[Any]]:
    """An agent's name if it has one, and the names and shares of its actions."""
    name, _, rest = text.rpartition(":")
    items = re.split(r"\s*,\s*" if "=" in rest else r"[\s,]+", rest.strip("[](), "))
    pairs = [item.rpartition("=") for item in items]
    try:
        shares = [exact_number(share.strip(), "") for _, _, share in pairs]
    except InputError:
        raise InputError(
            f"Cannot read the strategy {quote(text)}. Give each agent an argument of its own, with "
            'commas between its shares: "0.25,0.75" "1/3,2/3".'
        ) from None
    return name.strip(), [own.strip() or str(a) for a, (own, _, _) in enumerate(pairs)], shares


def _edges(text: str, players: list[str]) -> list[tuple[int, int]]:
    count = len(players)
    path = list(itertools.pairwise(range(count)))
    match text.strip().lower():
        case "path":
            return path
        case "ring":
            return path + [(0, count - 1)] * (count > 2)  # the other way, an even ring cancels
        case "star":
            return [(0, agent) for agent in range(1, count)]
        case "complete":
            return list(itertools.combinations(range(count), 2))
    number = {str(agent): agent for agent in range(count)} | {p: k for k, p in enumerate(players)}
    edges = []
    for pair in text.split(","):
        # A name may hold a hyphen too, so each is tried as the joint.
        cuts = [
            (pair[: at.start()].strip(), pair[at.end() :].strip()) for at in re.finditer("-", pair)
        ]
        if len(ends := [cut for cut in cuts if set(cut) <= number.keys()]) != 1:
            raise InputError(
                f"--graph is {', '.join(GRAPHS)}, or pairs such as 0-1,1-2, but has {quote(pair)}. "
                f"The {counted(count, 'agent')} are {name_some(players)}."
            )
        edges.append((number[ends[0][0]], number[ends[0][1]]))
    return edges
