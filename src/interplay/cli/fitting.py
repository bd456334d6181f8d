"""The options that say how to rank, for every verb that makes a leaderboard."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from interplay.cli.reading import number
lazy from interplay.ranking.leaderboard import Leaderboard, rank
lazy from interplay.ranking.matches import Matches
lazy from interplay.ranking.ratings import Anchor, Prior

Alpha = Annotated[float, Option(metavar="X", help="α-rank's selection intensity, up to inf.")]
Population = Annotated[int, Option(metavar="N", help="α-rank's population size.")]


@dataclass(frozen=True)
class Fitting:
    """The settings of `rank`, as they are typed."""

    prior: Annotated[
        str, Option(metavar="auto|none|POINTS", help="The prior; none is maximum likelihood.")
    ] = "auto"
    advantage: Annotated[
        bool, Option("--advantage", help="Fit what moving first or playing at home is worth.")
    ] = False
    anchor: Annotated[
        str | None, Option(metavar="NAME[=RATING]", help="Hold one agent at 1000, or at RATING.")
    ] = None
    alpha: Alpha = 100
    population: Population = 50
    seed: Annotated[
        int, Option(min=0, metavar="N", help="For intervals and other random draws.")
    ] = 0

    def rank(self, matches: Matches) -> Leaderboard:
        """Rank `matches`, with a progress bar."""
        parsed = {"prior": _prior(self.prior), "anchor": _anchor(self.anchor, matches.names)}
        options: dict[str, Any] = vars(self) | parsed
        return rank(matches, **options, progress=True)


def _prior(text: str) -> Prior:
    words: dict[str, Prior] = {"auto": "auto", "none": None}
    return words[text.lower()] if text.lower() in words else number(text, "--prior")


def _anchor(text: str | None, names: tuple[str, ...]) -> Anchor:
    if text is None or text in names or "=" not in text:  # a name may itself hold an equals sign
        return text
    name, _, rating = text.rpartition("=")
    return name, number(rating, "--anchor NAME=RATING")
