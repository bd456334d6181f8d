"""Turn strategies that are near an equilibrium into one that holds to rounding error."""

from functools import partial
from itertools import pairwise

import numpy as np

from interplay.core.arrays import Bools, Floats
from interplay.core.interrupts import interruptible
from interplay.equilibria.assessment import Assessment, assess
from interplay.equilibria.paths.multilinear import Multilinear
from interplay.games.normal_form import Game

# The most that a played action may fall short of the best, as `assess` measures it.
WORST_SHORTFALL = 1e-12
NEWTON_STEPS = 30
# Newton's method has settled once no weight changes by more than this share of itself.
SETTLED = 1e-9
# A weight that one step cuts to this share of itself is on its way to zero.
VANISHING = 1e-3
ROUNDING = 1e-14


def polish(game: Game, payoffs: Multilinear, x: Floats) -> Assessment | None:
    """An equilibrium that plays no action that x does not, or None if Newton's method finds none.

    Played actions are made to earn alike. One whose weight vanishes is dropped, and an unplayed
    one that would gain is held level with them. The steps are the shortest that do so, which
    copes with a continuum of equilibria.
    """
    level = x > 0
    for _ in range(NEWTON_STEPS):
        if not (totals := payoffs.totals(x)).all():
            return None
        x = x / totals
        change = _newton_step(payoffs, x, level)
        if np.abs(change).max() < SETTLED:
            x = x * (1 + change)
            x /= payoffs.totals(x)
            found = assess(game, x)
            if found.worst <= WORST_SHORTFALL:
                return found
            gaining = (found.shortfalls <= WORST_SHORTFALL) & ~level
            if not gaining.any():
                return None
            level |= gaining
            continue
        factor = 1 + change / max(1.0, -change.min())
        x = np.where(factor > VANISHING, x * factor, 0.0)
        level &= factor > VANISHING
    return None


def _newton_step(payoffs: Multilinear, x: Floats, level: Bools) -> Floats:
    """The relative change of each weight that would make the `level` actions earn alike."""
    earned, slopes = payoffs(x)
    owner, played = payoffs.owner, x > 0
    leaders = np.array([low + x[low:high].argmax() for low, high in pairwise(payoffs.starts)])
    rows = np.flatnonzero(level)
    rivals = leaders[owner[rows]]
    matrix = (slopes[rows] - slopes[rivals])[:, played] * x[played]
    wanted = earned[rivals] - earned[rows]
    # A difference that is mere rounding must not be scaled up into a constraint.
    noise = ROUNDING * -(earned[rows] + earned[rivals])
    sizes = np.abs(matrix).max(axis=1)
    sizes[sizes <= noise] = np.inf
    # The leaders' own rows are free, and keep the sums at one.
    own = rows == rivals
    matrix[own], sizes[own] = (owner[rows[own], None] == owner[played]) * x[played], 1.0
    change = np.zeros(len(x))
    fit = partial(np.linalg.lstsq, matrix / sizes[:, None], wanted / sizes, rcond=1e-12)
    change[played] = interruptible(fit, 10 * matrix.size * len(matrix))[0]
    return change
