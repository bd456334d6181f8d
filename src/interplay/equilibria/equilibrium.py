"""The result of every equilibrium solver."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np

from interplay.core.arrays import Floats
from interplay.core.results import Result, Summary
from interplay.equilibria.responses import (
    against,
    deviation_gains,
    payoff_vectors,
    population_names,
)
from interplay.games.normal_form import Game, Names

type Fractions = tuple[Fraction, ...]

# A longer fraction, as full-precision payoffs give, tells a reader less than its decimal does.
LONGEST_DENOMINATOR = 10**9
ZERO = Fraction(0)


class _OnDemand:
    """A field that is None by default, and that a `deferred` equilibrium finds when it is read."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: object, owner: type) -> Any:
        if instance is None:
            return None
        fields = vars(instance)
        exact = fields["_exactly"]()
        fields.update(exact_strategies=exact.exact_strategies, exact_payoffs=exact.exact_payoffs)
        return fields[self.name]


@dataclass(frozen=True, eq=False, repr=False)
class Equilibrium(Result):
    """Strategies from which nobody gains more than `gap` by deviating.

    The last three attributes are None, and left out of `to_dict`, unless the solver is exact.

    Attributes:
        strategies: A probability for each action, as one array per population.
        payoffs: The expected payoff of each population.
        gap: The `exploitability` of the strategies: what the populations together could gain, each
            by switching alone to a best reply. For two zero-sum players it is the duality gap.
        actions: The names of each population's actions.
        players: The name of each population.
        exact_strategies: `strategies` as fractions.
        exact_payoffs: `payoffs` as fractions.
        strict: Whether every deviation loses. Only a pure equilibrium can be strict.
    """

    strategies: tuple[Floats, ...]
    payoffs: Floats
    gap: float
    actions: tuple[Names, ...]
    players: Names
    exact_strategies: tuple[Fractions, ...] | None = _OnDemand()  # type: ignore[assignment]
    exact_payoffs: Fractions | None = _OnDemand()  # type: ignore[assignment]
    strict: bool | None = None

    @classmethod
    def of(cls, game: Game, strategies: Sequence[Floats | Sequence[int | Fraction]]) -> Self:
        """Measure the payoffs and gap of one strategy per population, which is not checked.

        Float arrays are measured in floats. Sequences of integers or fractions are weights, which
        need not add up to 1, and are measured exactly.
        """
        names = population_names(game)
        if isinstance(strategies[0][0], float):
            mixes = tuple(np.asarray(strategy, dtype=np.float64) for strategy in strategies)
            payoffs = np.array(list(map(np.dot, mixes, payoff_vectors(game, mixes), strict=True)))
            return cls(mixes, payoffs, float(deviation_gains(game, mixes).sum()), *names)
        weights = [whole_weights(list(strategy)) for strategy in strategies]
        exact_payoffs, gap, strict = _measure_exactly(game, weights)
        scaled = [(own, sum(own)) for own in weights]
        return cls(
            tuple(np.array([w / total for w in own]) for own, total in scaled),
            np.array([float(payoff) for payoff in exact_payoffs]),
            gap,
            *names,
            tuple(tuple(Fraction(w, total) if w else ZERO for w in own) for own, total in scaled),
            exact_payoffs,
            strict,
        )

    @classmethod
    def deferred(
        cls,
        strategies: tuple[Floats, ...],
        payoffs: Floats,
        actions: tuple[Names, ...],
        players: Names,
        strict: bool,
        exactly: Callable[[], Equilibrium],
    ) -> Self:
        """An exact one. Its fractions cost far more than the rest, so `exactly` waits for a use."""
        fields = (found := cls.__new__(cls)).__dict__
        fields["actions"], fields["players"], fields["gap"] = actions, players, 0.0
        fields["strategies"], fields["payoffs"] = strategies, payoffs
        fields["strict"], fields["_exactly"] = strict, exactly
        return found

    def to_dict(self) -> dict[str, Any]:
        """The fields as lists, numbers and strings, ready for JSON; a fraction is ``"1/3"``."""
        fields = super().to_dict()
        return {name: value for name, value in fields.items() if getattr(self, name) is not None}

    def _summary(self) -> Summary:
        shown: Sequence[Any] = self.exact_strategies or self.strategies
        rows = (
            [player, names[action], readable(strategy[action])]
            for player, names, strategy in zip(self.players, self.actions, shown, strict=True)
            for action in np.argsort(np.negative(strategy), kind="stable")
            if strategy[action]
        )
        payoffs = ", ".join(map(readable, self.exact_payoffs or self.payoffs))
        noun = "payoff" if len(self.payoffs) == 1 else "payoffs"
        kind = "Strict equilibrium" if self.strict else "Equilibrium"
        title = f"{kind}: {noun} {payoffs}; gap {self.gap:.2g}"
        return Summary(title, ["player", "action", "probability"], rows)


def readable(number: Fraction | float) -> str:
    """A short fraction as it is, and any other number to six digits."""
    if (
        isinstance(number, Fraction)
        and number.denominator <= LONGEST_DENOMINATOR
        and abs(number.numerator) <= LONGEST_DENOMINATOR**2
    ):
        return str(number)
    return f"{float(number) + 0.0:.6g}"


def _measure_exactly(game: Game, weights: Sequence[list[int]]) -> tuple[Fractions, float, bool]:
    """The payoffs and gap of whole weights, and whether they are a strict equilibrium."""
    seated = [*weights, *weights] if game.one_population else weights
    mixes: list[Any] = [np.array(own, dtype=object) for own in seated]
    scale = math.prod(map(sum, seated))
    payoffs, gap, strict = [], 0.0, True
    for player, (integers, unit, offset) in enumerate(game.integer_payoffs[: len(weights)]):
        earned: Any = against(integers, mixes, player)  # type: ignore[arg-type]
        expected, best = earned @ mixes[player], max(earned)
        gain = best * sum(weights[player]) - expected
        below = scale * unit.denominator  # one Fraction is a third of the cost of adding two
        above = expected * unit.numerator * offset.denominator + offset.numerator * below
        payoffs.append(Fraction(above, below * offset.denominator))
        gap += float(unit * gain / scale) if gain else 0.0
        strict = strict and not gain and earned.tolist().count(best) == 1
    return tuple(payoffs), gap, strict


def whole_weights(strategy: Sequence[Any]) -> list[int]:
    """Integers in the proportions of some fractions."""
    if set(map(type, strategy)) == {int}:
        return list(strategy)
    ratios = [(int(weight.numerator), int(weight.denominator)) for weight in strategy]
    common = math.lcm(*(below for _, below in ratios))
    return [above * (common // below) for above, below in ratios]
