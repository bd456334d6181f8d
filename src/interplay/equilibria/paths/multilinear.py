"""Expected payoffs and their derivatives, for Newton's method on games of any number of players."""

from itertools import accumulate

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.errors import InputError
from interplay.core.interrupts import interruptible
from interplay.core.jit import kernel
from interplay.core.limits import check_limit
from interplay.equilibria.assessment import shape_array
from interplay.equilibria.responses import advantages, by_action
from interplay.games.normal_form import Game

MAX_ACTIONS = 4_000


class Multilinear:
    """A game's payoffs as a function of all the strategies, laid end to end.

    Attributes:
        starts: Where each population's actions begin, and at last their total.
        owner: The population of each action.
        arrays: The game as `differentiate` takes it.
        units: Each population's greatest possible loss. Payoffs are measured in these.
    """

    def __init__(self, game: Game) -> None:
        check_limit(sum(game.sizes), MAX_ACTIONS, "actions in all", "Solve a smaller game.")
        sizes, shape = game.sizes, shape_array(game.shape)
        self.starts = np.array([0, *accumulate(sizes)])
        self.owner = np.arange(len(sizes)).repeat(sizes)
        tables, self.units = interruptible(lambda: _losses(game), 10 * game.payoffs.size)
        self.arrays = tables, shape, np.zeros(2, np.int64) if game.one_population else self.starts

    def __call__(self, x: Floats) -> tuple[Floats, Floats]:
        """What each action earns, at most zero, and its derivatives by each probability."""
        earned, slopes = np.empty(len(x)), np.empty((len(x), len(x)))
        interruptible(lambda: differentiate(*self.arrays, x, earned, slopes), self.arrays[0].size)
        return earned, slopes

    def totals(self, values: Floats) -> Floats:
        """For each action, the sum of the values over its population."""
        return np.asarray(np.add.reduceat(values, self.starts[:-1])[self.owner])


def _losses(game: Game) -> tuple[Floats, Floats]:
    """Each population's advantages as shares of its greatest loss, and that loss."""
    with np.errstate(over="ignore"):
        tables = np.array(
            [by_action(advantages(game, p), p).T.ravel() for p in range(len(game.sizes))]
        )
    units = -tables.min(axis=1)
    if units.max() == np.inf:
        raise InputError("The payoffs differ by more than a float can hold. Scale them down.")
    tables /= np.where(units > 0, units, 1.0)[:, None]
    return tables, units


@kernel(fastmath={"contract"})
def differentiate(
    tables: Floats, shape: Ints, seats: Ints, x: Floats, earned: Floats, slopes: Floats
) -> None:
    """Average out the opponents one at a time, and differentiate by each just before it goes.

    A player's table has the own action last. It shrinks at each stage, so that all the
    derivatives together cost a few passes over it.
    """
    chance = np.empty(tables.shape[1])
    for i in range(len(x)):
        for j in range(len(x)):
            slopes[i, j] = 0.0
    for player in range(len(tables)):
        table, size, own = tables[player], shape[player], seats[player]
        for other in range(len(shape)):
            if other == player:
                continue
            chance[0], situations = 1.0, 1  # of the opponents who come later
            for later in range(len(shape) - 1, other, -1):
                if later != player:
                    for j in range(shape[later] - 1, -1, -1):
                        for s in range(situations):
                            chance[j * situations + s] = chance[s] * x[seats[later] + j]
                    situations *= shape[later]
            rest = np.zeros(situations * size)
            for j in range(shape[other]):
                action = seats[other] + j
                for s in range(situations):
                    for i in range(size):
                        payoff = table[(j * situations + s) * size + i]
                        slopes[own + i, action] += chance[s] * payoff
                        rest[s * size + i] += x[action] * payoff
            table = rest
        for i in range(size):
            earned[own + i] = table[i]
