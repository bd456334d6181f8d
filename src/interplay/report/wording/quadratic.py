"""A quadratic game's solution and its verdicts on decoupling, in words."""

from collections.abc import Iterator
from contextlib import suppress

from interplay.core.arrays import Floats
from interplay.core.errors import LimitError, SolverError
from interplay.equilibria.quadratic import (
    NoEquilibriumError,
    QuadraticEquilibrium,
    quadratic_equilibrium,
)
from interplay.equilibria.quadratic_steps import StepRange, converging_steps
from interplay.games.quadratic import QuadraticGame
from interplay.games.quadratic_control import LinearQuadraticGame
lazy from interplay.analysis.decoupling.verdicts import Decoupling

VERDICT_HEADER = ("a disturbance of", "verdict", "the action of", "why")


class Solution:
    """The `equilibrium` or the `reason` that there is none, and the `steps` that converge.

    In a linear-quadratic game, `states` is the path that the equilibrium steers.
    """

    def __init__(self, game: QuadraticGame) -> None:
        self._potential = game.is_potential
        self.equilibrium: QuadraticEquilibrium | None = None
        self.reason: str | None = None
        self.steps: StepRange | None = None
        self.states: Floats | None = None
        try:
            self.equilibrium = quadratic_equilibrium(game)
        except NoEquilibriumError as error:
            self.reason = str(error)
        with suppress(LimitError, SolverError):
            self.steps = converging_steps(game)
        if self.equilibrium and isinstance(game, LinearQuadraticGame):
            self.states = game.states(self.equilibrium.profile)

    def sentences(self) -> list[str]:
        """Everything but the equilibrium itself."""
        said = [self.reason] if self.reason else []
        if self.states is not None:
            said.append(f"The state ends at ({', '.join(f'{z:.6g}' for z in self.states[-1])}).")
        steps = (
            repr(self.steps) if self.steps else "It is too large to find the steps that converge."
        )
        return [*said, f"It is {'a' if self._potential else 'not a'} potential game.", steps]


def verdict_rows(result: Decoupling) -> Iterator[list[str]]:
    """A row under `VERDICT_HEADER` for each ordered pair."""
    for each in result.verdicts():
        verdict = "never moves" if each.decoupled else "moves"
        yield [each.source, verdict, each.target, each.explanation]
