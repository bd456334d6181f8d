"""One Nash equilibrium of any game, by the method that suits its structure."""

import contextlib
from collections.abc import Iterator
from itertools import chain
from typing import overload

import numpy as np

from interplay.core.arrays import Floats
from interplay.core.errors import InputError, SolverError
from interplay.core.interrupts import interruptible
from interplay.core.progress import Progress, Report, track
from interplay.equilibria.assessment import Assessment, assess
from interplay.equilibria.equilibrium import Equilibrium
from interplay.equilibria.matrix.simplex import solve_matrix
from interplay.equilibria.paths.lemke_howson import lemke_howson
from interplay.equilibria.paths.logit_path import LogitPath
from interplay.equilibria.paths.multilinear import MAX_ACTIONS, Multilinear
from interplay.equilibria.paths.polish import WORST_SHORTFALL, polish
from interplay.equilibria.pure import best_pure_equilibrium
from interplay.equilibria.quadratic import QuadraticEquilibrium, quadratic_equilibrium
from interplay.equilibria.responses import population_names, require_game, split
from interplay.equilibria.vertices.minors import BLURRED, rounded_equilibria
from interplay.games.network import NetworkGame
from interplay.games.normal_form import Game
from interplay.games.quadratic import QuadraticGame
lazy from interplay.equilibria.network_nash import Polymatrix

# Up to this many payoffs, listing every equilibrium is quicker than setting out on a path.
FEW_PAYOFFS = 18
# Up to this many actions a side, even a zero-sum game's paths are too short to be worth avoiding.
SHORT_PATHS = 8
# How nearly opposed the payoffs must be, as a share of their ranges, to try the simplex method.
OPPOSED = 1e-6
# Precisions, in units of the greatest loss, between which the logit path is polished.
FIRST_PRECISION, LAST_PRECISION = 30.0, 1e40
# The weights below which an action is guessed to be on its way out.
CUTOFFS = (1e-3, 1e-7, 1e-30)
# A polish that moves a probability further has left the path for some other equilibrium.
NEARBY = 0.1
BIASED_PATHS = 12
# A network that no linear programme solves is put in normal form, if it has no more profiles.
EXPANDED_PROFILES = 100_000


@overload
def nash_equilibrium(game: Game | NetworkGame, *, progress: Progress = False) -> Equilibrium: ...
@overload
def nash_equilibrium(
    game: QuadraticGame, *, progress: Progress = False
) -> QuadraticEquilibrium: ...
def nash_equilibrium(
    game: Game | NetworkGame | QuadraticGame, *, progress: Progress = False
) -> Equilibrium | QuadraticEquilibrium:
    """One Nash equilibrium of any game; for one population, a symmetric one.

    It is a pure one if there is any. Otherwise two players with opposed payoffs are solved by the
    simplex method, any other two by Lemke-Howson pivoting, and more by following the logit
    equilibria to their limit. Every played action is checked to be a best reply, unplayed ones
    get exactly 0, and no player's units matter.

    In a network it is a fully mixed one if there is any. Otherwise a linear programme solves a
    network that positive weights make zero-sum, and any other must be small.

    In a quadratic game it solves ``J x = -r``, and says whether other solutions exist.

    Args:
        game: Any game.
        progress: Counts pivots or steps; their total is not known beforehand.

    Raises:
        NoEquilibriumError: A quadratic game has none. The message says why.
        SolverError: No answer could be certified.
    """
    if isinstance(game, QuadraticGame):
        return quadratic_equilibrium(game)
    if isinstance(game, NetworkGame):
        return _of_network(game, progress)
    require_game(game)
    return best_pure_equilibrium(game) or _if_unique(game) or _by_paths(game, progress)


def one_equilibrium(game: Game, progress: Progress) -> Equilibrium:
    """The same for a single call, which should not wait for a shortcut to be compiled."""
    return best_pure_equilibrium(game) or _by_paths(game, progress)


def _if_unique(game: Game) -> Equilibrium | None:
    """The only equilibrium of a tiny game, to which every path would lead."""
    if game.payoffs.ndim != 3 or game.payoffs.size > FEW_PAYOFFS:
        return None
    actions, players = population_names(game)
    bases, table = rounded_equilibria(game, count := len(players))
    if len(bases) != 1 or bases[0][BLURRED]:
        return None
    return Equilibrium(split(game, row := table[0]), row[-count:], 0.0, actions, players)


def _by_paths(game: Game, progress: Progress) -> Equilibrium:
    solve = _by_pivoting if game.n_players == 2 else _by_logit_paths
    with track(progress, "Solving") as report:
        found = solve(game, report)
    if found is None:
        raise SolverError(
            "No equilibrium could be certified. The game turns on differences near the rounding "
            "error of its payoffs; round them to fewer digits."
        )
    return Equilibrium(split(game, found.x), found.payoffs, found.gap, *population_names(game))


def _of_network(game: NetworkGame, progress: Progress) -> Equilibrium:
    small = bool(np.log(np.maximum(game.sizes, 2)).sum() <= np.log(EXPANDED_PROFILES))
    # The normal form's solvers cope with payoffs that span more than a linear programme can.
    with track(progress, "Solving") as report, contextlib.suppress(*[SolverError] * small):
        polymatrix = Polymatrix(game, report)
        if (x := polymatrix.equilibrium()) is not None:
            return polymatrix.result(x)
    if not small:
        raise InputError(
            "This network has no fully mixed equilibrium and no positive weights make it zero-sum "
            f"(conservation(game) says why). Such a game is solved up to {EXPANDED_PROFILES:,} "
            "pure profiles only."
        )
    return one_equilibrium(game.to_normal_form(), progress)


def _by_pivoting(game: Game, report: Report) -> Assessment | None:
    for x in chain(_if_opposed(game, report), lemke_howson(game, report)):
        if (found := assess(game, x)).worst <= WORST_SHORTFALL:
            return found
        near = len(x) <= MAX_ACTIONS and np.isfinite(x).all()  # tiny differences can overflow
        if near and (polished := polish(game, Multilinear(game), x)):
            return polished
    return None


def _if_opposed(game: Game, report: Report) -> Iterator[Floats]:
    """The minimax strategies, if the game is zero-sum once each player's units are changed."""
    if min(game.shape) <= SHORT_PATHS:
        return
    if not interruptible(lambda: _is_opposed(game), 5 * game.payoffs.size):
        return
    with contextlib.suppress(SolverError):
        x, y, *_ = solve_matrix(game.payoffs[0], report)
        yield y if game.one_population else np.concatenate([x, y])


def _is_opposed(game: Game) -> bool:
    A, B = game.payoffs
    # Neither range is zero, since there is no pure equilibrium.
    low, high = game.payoffs.min(axis=(1, 2)), game.payoffs.max(axis=(1, 2))
    for rows in (slice(1), slice(None)):  # the first row alone gives most games away
        total = (A[rows] - low[0]) / (high[0] - low[0]) + (B[rows] - high[1]) / (high[1] - low[1])
        if np.abs(total).max() > OPPOSED:
            return False
    return True


def _by_logit_paths(game: Game, report: Report) -> Assessment | None:
    """Polish points ever further along the path from uniform play, and then along biased paths.

    In a game with ties or symmetries the first may end in a tangle of branches. With a random
    bias the path is almost surely a simple curve (Sard's theorem).
    """
    payoffs, rng, steps = Multilinear(game), np.random.default_rng(0), 0
    bias, rates = np.zeros(sum(game.sizes)), np.ones(game.n_players)
    for _ in range(1 + BIASED_PATHS):
        due = FIRST_PRECISION
        for point in LogitPath(payoffs, rates, bias).points(LAST_PRECISION):
            report(steps := steps + 1, None)
            if point[-1] >= due:
                due, near = 2 * point[-1], np.exp(point[:-1])
                for kept in {(near > cutoff).sum(): near > cutoff for cutoff in CUTOFFS}.values():
                    found = polish(game, payoffs, near * kept)
                    if found and np.abs(found.x - near).max() < NEARBY:
                        return found
        bias, rates = rng.normal(size=len(bias)), rng.uniform(0.5, 2, len(rates))
    return None
