"""What a method of choosing matches must do, and the settings that all methods share."""

import importlib
import inspect
import numbers
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, get_args

import numpy as np

from interplay.core.arrays import Ints, as_count
from interplay.core.errors import InputError, name_some
from interplay.evaluation.intervals import check_fraction
from interplay.evaluation.tally import Tally
from interplay.ranking.leaderboard import Leaderboard, rank

type Target = Literal["alpharank", "nash", "top"]

# By name, so that a run imports only the method that it uses.
METHODS = {
    "adaptive": ("adaptive", "Adaptive"),
    "opteval": ("opteval", "OptEval"),
    "rg-ucb": ("response_graph_ucb", "ResponseGraphUCB"),
    "uniform": ("uniform", "Uniform"),
}


@dataclass(frozen=True)
class Settings:
    """What the user asks of any method.

    Attributes:
        noisy: False if one match gives a pair's exact win rate.
        alpha, population: The settings of α-rank, which applies to win rates.
        budget: The number of matches in all, earlier ones included; None if there is no end set.
        target: The ranking to get right: α-rank, Nash weights, or the best `top` by rating.
        confidence: Stop once the target is known with this probability.
        rng: The only source of chance.
    """

    noisy: bool = True
    alpha: float = 100
    population: int = 50
    budget: int | None = None
    target: Target = "alpharank"
    top: int | None = None
    confidence: float | None = None
    rng: np.random.Generator = field(default_factory=np.random.default_rng)

    def __post_init__(self) -> None:
        # Checked now, since `rank` would refuse them only after every match had been played.
        if self.noisy not in (True, False):
            raise InputError(f"noisy must be True or False, not {self.noisy!r}.")
        if not (isinstance(self.alpha, numbers.Real) and float(self.alpha) >= 0):
            raise InputError(f"alpha must be at least 0, not {self.alpha!r}.")
        as_count(self.population, "population", 2)
        if self.target not in get_args(Target.__value__):
            raise InputError(
                f"The targets are {name_some(get_args(Target.__value__))}, not {self.target!r}."
            )
        if (self.target == "top") != (self.top is not None):
            raise InputError("The target 'top' and a number for top go together.")
        if self.confidence is not None:
            check_fraction(self.confidence, "confidence")


class Policy(ABC):
    """A method of choosing matches. Its own options are keyword-only arguments of `__init__`.

    It may cache what it likes, but must be able to carry on from a tally alone: a run may resume
    from another method's log, results may arrive unasked or out of order, and agents may join.

    Attributes:
        honours: Which of the settings ``"target"`` and ``"confidence"`` the method acts on. The
            others are refused.
        picks_seats: Whether ``(a, b)`` and ``(b, a)`` are different matches to the method. The
            scheduler then keeps their order, and even an exact pair may be played once each way.
    """

    honours: ClassVar[frozenset[str]] = frozenset()
    picks_seats = False

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @abstractmethod
    def choose(self, tally: Tally, count: int) -> Ints:
        """Up to `count` matches to play next, most useful first, as a ``(k, 2)`` array of indices.

        Return fewer to wait for pending results; none while nothing is pending ends the run. All
        must be `Tally.available`, and distinct if results are exact. The scheduler keeps to the
        budget, marks the matches as pending, and decides which of the two is listed first; but see
        `picks_seats`. It often asks for one match at a time, so plan a batch and serve from that.
        """

    @abstractmethod
    def default_budget(self, size: int) -> int:
        """The number of matches to spend on `size` agents if the user sets no budget."""

    def finished(self, tally: Tally) -> bool:
        """Whether the goal is reached, whatever budget is left. Called before every `choose`."""
        return False

    def leaderboard(self, tally: Tally) -> Leaderboard:
        """The ranking so far, in the order of ``tally.names``."""
        settings = self.settings
        matches = tally.to_matches(settings.noisy)
        return rank(matches, alpha=settings.alpha, population=settings.population)


def check_play(play: object) -> None:
    """Refuse a `play` that cannot be called."""
    if not callable(play):
        raise InputError(f"play must be a function that plays a match, not {type(play).__name__}.")


def make_policy(method: str, settings: Settings, options: Mapping[str, Any]) -> Policy:
    """Build a method by name, refusing the options and settings that it would ignore."""
    if method not in METHODS:
        raise InputError(f"The methods are {name_some(METHODS)}, not {method!r}.")
    module, name = METHODS[method]
    kind: type[Policy] = getattr(importlib.import_module(f"{__package__}.{module}"), name)
    parameters = inspect.signature(kind).parameters.values()
    own = [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]
    asked = {"target": settings.target != "alpharank", "confidence": settings.confidence}
    refused = [option for option in options if option not in own]
    refused += [setting for setting in asked if asked[setting] and setting not in kind.honours]
    if refused:
        taken = sorted([*own, *kind.honours])
        hint = f" Its own options are {name_some(taken, len(taken))}." if taken else ""
        raise InputError(f"The method {method!r} does not take {name_some(refused)}.{hint}")
    return kind(settings, **options)
