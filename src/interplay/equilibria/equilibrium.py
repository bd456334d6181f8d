"""The result of every equilibrium solver."""

from dataclasses import dataclass

import numpy as np

from interplay.core.arrays import Floats
from interplay.core.results import Result, Summary
from interplay.games.normal_form import Names


@dataclass(frozen=True, eq=False, repr=False)
class Equilibrium(Result):
    """Strategies from which nobody gains more than `gap` by deviating.

    Attributes:
        strategies: A probability for each action, as one array per population.
        payoffs: The expected payoff of each population.
        gap: What the players together could gain, each by switching alone to a best reply, in
            payoff units. In a zero-sum game this is the duality gap.
        actions: The names of each population's actions.
        players: The name of each population.
    """

    strategies: tuple[Floats, ...]
    payoffs: Floats
    gap: float
    actions: tuple[Names, ...]
    players: Names

    def _summary(self) -> Summary:
        rows = (
            [player, names[action], strategy[action]]
            for player, names, strategy in zip(
                self.players, self.actions, self.strategies, strict=True
            )
            for action in np.argsort(-strategy, kind="stable")[: np.count_nonzero(strategy)]
        )
        payoffs = ", ".join(f"{payoff + 0.0:.6g}" for payoff in self.payoffs)
        noun = "payoff" if len(self.payoffs) == 1 else "payoffs"
        title = f"Equilibrium: {noun} {payoffs}; gap {self.gap:.2g}"
        return Summary(title, ["player", "action", "probability"], rows)
