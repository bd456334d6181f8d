"""What a driver knows of a game: how strategies become payoffs, and who follows which rule."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial, wraps
from typing import Any, NamedTuple, cast

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.errors import InputError
from interplay.core.interrupts import interruptible
from interplay.dynamics.routine import Routine
from interplay.dynamics.rule import Rule
from interplay.games.normal_form import Names

_SETTING_UP = 20  # what laying out the payoffs takes, in units of `Arena.cost`
_DRAWN_AT_ONCE = 1 << 20


class Cohort(NamedTuple):
    """Populations that share a rule and an action count, and so are updated as one block.

    Action ``a`` of member ``m`` is row ``first + a * members + m`` of a profile, so
    ``window(profile, first, actions, members)`` has a lane for each member and run.
    """

    rule: Rule
    first: int
    actions: int
    populations: Sequence[int] | Ints

    @property
    def members(self) -> int:
        """How many populations there are."""
        return len(self.populations)

    @property
    def rows(self) -> slice:
        """Where they are in a profile."""
        return slice(self.first, self.first + self.actions * self.members)


class Stakes(NamedTuple):
    """The size of a cohort's payoffs, from which rules take their defaults.

    Attributes:
        low: The least that it can earn.
        high: The most.
        typical: A smallish difference between actions, which no huge prize or penalty inflates.
    """

    low: float
    high: float
    typical: float

    @property
    def width(self) -> float:
        """The range of the payoffs, or 1 if they are all the same."""
        return self.high - self.low or 1.0


class Arena(ABC):
    """A game with its learners. Each kind of game has a subclass, which must pickle.

    A *profile* has a row for every action of every population, cohort after cohort.

    Attributes:
        game: The game as the user gave it.
        cohorts: In the order of their rows.
        cost: A rough count of the operations that one run's payoffs take.
        blas: Whether they are left to BLAS.
        degree: Their degree as polynomials in the strategies, and at least 1.
        meets_itself: Whether there is one population, which sits in two seats.
    """

    game: Any
    cohorts: tuple[Cohort, ...]
    cost: int
    blas: bool = False
    degree: int = 1
    meets_itself: bool = False

    @abstractmethod
    def payoffs(self, relative: bool | None = None) -> Routine:
        """The routine ``(strategies, payoffs, scratch)``: what each action of a profile earns.

        With `relative`, a population's payoffs may all be off by one amount, which depends on the
        others' strategies. By default each population gets what its `Rule.relative` asks for.
        """

    def pure_payoffs(
        self, relative: bool | None = None, played_only: Sequence[bool] = ()
    ) -> Routine | None:
        """A faster `payoffs` for pure play, ``(actions, payoffs, scratch)``, if there is one.

        `actions` has a row for each population, cohort after cohort, or for each seat if it
        `meets_itself`. A cohort that is `played_only` needs no payoff but its own action's.
        """
        return None

    @abstractmethod
    def stakes(self, cohort: Cohort) -> Stakes:
        """The size of a cohort's payoffs."""

    @abstractmethod
    def sparse_payoffs(self) -> Routine:
        """Relative `payoffs` for the best-response flow, each population's in any units.

        Blocks have two lanes. The second gets the absolute values of the payoffs, which bound the
        rounding of the first, and an action with no share in either should cost no time.
        """

    @abstractmethod
    def join(self, strategies: Any) -> Floats:
        """Check a user's strategies, and lay them out as profiles: ``(..., rows)``."""

    @abstractmethod
    def split(self, profiles: Floats) -> Sequence[Floats]:
        """Views of ``(..., rows)`` profiles: one ``(..., actions)`` array per population."""

    @abstractmethod
    def names(self) -> tuple[Sequence[Names], Sequence[str]]:
        """The names of each population's actions, and of the populations."""

    def seats(self) -> tuple[Cohort, ...]:
        """The cohort that each axis of joint play belongs to."""
        raise InputError("Joint play is defined for games in normal form only.")

    def starts(self, runs: int, random: np.random.Generator | None = None) -> Floats:
        """``(runs, rows)`` profiles: even mixtures, or drawn uniformly from the simplices."""
        profiles, at_once = np.empty((runs, self.rows)), 1 + _DRAWN_AT_ONCE // self.rows
        for first in range(0, runs, at_once):
            some = profiles[first : first + at_once]
            some[:] = 1.0 if random is None else random.standard_exponential(some.shape)
            for weights in self.by_cohort(some):
                weights /= weights.sum(axis=-2, keepdims=True)
        return profiles

    @property
    def rows(self) -> int:
        """The length of a profile."""
        return int(self.cohorts[-1].rows.stop)

    @property
    def populations(self) -> int:
        """How many populations learn."""
        return sum(cohort.members for cohort in self.cohorts)

    @property
    def layout(self) -> list[int]:
        """``first, actions, members`` of each cohort in turn, for a routine's indices."""
        return [
            n for cohort in self.cohorts for n in (cohort.first, cohort.actions, cohort.members)
        ]

    def by_cohort(self, profiles: Floats) -> list[Floats]:
        """Views of ``(..., rows)`` profiles: one ``(..., actions, members)`` array per cohort."""
        batch = profiles.shape[:-1]
        return [profiles[..., c.rows].reshape(*batch, c.actions, c.members) for c in self.cohorts]

    def by_population(self, values: Sequence[Floats]) -> Floats:
        """Merge one ``(..., members)`` array per cohort into ``(..., populations)``."""
        merged = np.empty((*values[0].shape[:-1], self.populations))
        for cohort, own in zip(self.cohorts, values, strict=True):
            merged[..., np.asarray(cohort.populations)] = own
        return merged


def setting_up[Function: Callable[..., Any]](function: Function) -> Function:
    """Let Ctrl-C end a function of an arena that makes a few passes over all its payoffs."""

    @wraps(function)
    def waited_for(arena: Arena, *given: Any, **named: Any) -> Any:
        return interruptible(partial(function, arena, *given, **named), _SETTING_UP * arena.cost)

    return cast(Function, waited_for)


def rule_for_each(rule: Rule | Sequence[Rule], populations: int) -> Sequence[Rule]:
    """Check a user's `rule`: one for everyone, or one for each population."""
    rules: Sequence[Any] = rule if isinstance(rule, list | tuple) else [rule] * populations
    for each in rules:
        if isinstance(each, type) and issubclass(each, Rule):
            raise InputError(f"Give a rule and not its class: write {each.__name__}().")
        if not isinstance(each, Rule):
            raise InputError(f"Expected a rule such as rules.Replicator(), but got {each!r}.")
    if len(rules) != populations:
        raise InputError(
            f"Give one rule, or one for each population ({populations}), not {len(rules)}."
            + (" For two populations, use Game([A, A.T])." if populations == 1 else "")
        )
    return rules
