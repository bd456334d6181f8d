"""Nash averaging: score agents against the maximum-entropy equilibrium of their meta-game.

Balduzzi, Tuyls, Pérolat and Graepel (2018), "Re-evaluating evaluation".
"""

import contextlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from interplay.core.arrays import Bools, Floats, Ints
from interplay.core.errors import InputError, SolverError, counted, name_some
from interplay.core.interrupts import stoppable
from interplay.core.progress import Progress, Report, track
from interplay.core.results import Result, Summary
from interplay.equilibria.matrix.simplex import Solution, solve_matrix
from interplay.equilibria.matrix.tableau import EPSILON
from interplay.equilibria.programmes.precise_entropy import MOST_PRECISE_CELLS, precise_distribution
from interplay.games.exact import integer_payoffs
from interplay.games.normal_form import Game, Names
from interplay.ranking.max_entropy import maximise_entropy

# As shares of the largest payoff: the differences that count as rounding, at first and at most.
ROUNDING = 1e-13
WORST_ROUNDING = 1e-8
# A weight or a relative deficit below this might be a tie, and is looked at more closely.
CLEAR_MARGIN = 1e-9
# Multiples of the rounding error that are tried in turn as the width of a tie. Narrower ones suit
# ties among payoffs far below the largest, and wider ones ties that are blurred more than thought.
TOLERANCE_STEPS = np.array([1, 1e-3, 1e-6, 1e-9, 1e-12, 30, 30**2, 30**3])
# The most that an agent may gain against the answer, as a share of the payoffs that it meets.
WORST_GAIN = 1e-7
REFINEMENTS = 20
# Floats may misjudge ties if the least payoff is this much smaller than chance would make it.
WIDE = 1e-3
# Up to this many contenders, such a game is then solved precisely without waiting for floats to
# fail. With no more agents than FEW_AGENTS all contend, and otherwise those who lose by little.
QUICKLY_PRECISE, FEW_AGENTS, SMALL_LOSS = 60, 30, 1e-3


@dataclass(frozen=True, eq=False, repr=False)
class NashAverage(Result):
    """Agents scored against the maximum-entropy equilibrium, in the order of the game's actions.

    Attributes:
        names: The agents.
        weights: Each agent's probability in the equilibrium; exactly 0 outside its support.
        score: Each agent's antisymmetrised payoff against it: 0 in the support, never positive.
        gap: The duality gap, in payoff units.
    """

    names: Names
    weights: Floats
    score: Floats
    gap: float

    def _summary(self) -> Summary:
        order = np.lexsort((-self.score, -self.weights))
        title = (
            f"Nash average: {np.count_nonzero(self.weights):,} of "
            f"{counted(len(self.names), 'agent')} in the equilibrium; gap {self.gap:.2g}"
        )
        rows = ([self.names[i], self.weights[i], self.score[i]] for i in order)
        return Summary(title, ["agent", "weight", "score"], rows)


def nash_average(game: Game, *, progress: Progress = False) -> NashAverage:
    """Score each agent against the equilibrium mixture of agents that has the greatest entropy.

    The game solved is the antisymmetric part of the payoffs, ``(A − Aᵀ) / 2``, so a win rate
    becomes its excess over a half. If the two seats differ, A is an agent's mean over both.
    Clones count as one agent and share its weight evenly, so adding one moves nobody else.

    Args:
        game: Agents against the same agents, usually ``Game.symmetric(A, names)``.
        progress: Counts pivots; their total is not known beforehand.
    """
    if not isinstance(game, Game):
        raise InputError("nash_average needs a Game. For a table A, pass Game.symmetric(A).")
    with track(progress, "Nash averaging") as report:
        return stoppable(lambda: _average(game, report), game.payoffs.size)


def _average(game: Game, report: Report) -> NashAverage:
    A = _agent_payoffs(game)
    M = A - (game.payoffs[1] if game.one_population else A.T)
    M /= 2
    exact = len(A) <= MOST_PRECISE_CELLS and _is_whole(A)
    noise = 0.0 if exact else 2 * EPSILON * max(A.max(), -A.min())
    weights = nash_weights(M, noise=noise, report=report)
    score = M @ weights
    gap = 2 * max(0.0, float(score.max()))
    score[(weights > 0) | (score > 0)] = 0  # rounding must not order the agents that tie
    return NashAverage(game.actions[0], weights, score, gap)


def _agent_payoffs(game: Game) -> Floats:
    """What each agent gets against each other agent, averaged over the two seats."""
    if game.one_population:
        return np.asarray(game.payoffs[0])
    need = "Nash averaging needs two players who choose among the same agents"
    if game.n_players != 2 or game.shape[0] != game.shape[1]:
        raise InputError(f"{need}, but the game has {'×'.join(map(str, game.shape))} actions.")
    column_of = {name: column for column, name in enumerate(game.actions[1])}
    if missing := [name for name in game.actions[0] if name not in column_of]:
        raise InputError(f"{need}, but only the first has {name_some(missing)}.")
    first, second = game.payoffs[:, :, [column_of[name] for name in game.actions[0]]]
    return np.ascontiguousarray(first / 2 + second.T / 2)


def nash_weights(
    M: Floats, *, noise: float = 0.0, precise: bool = True, report: Report | None = None
) -> Floats:
    """The maximum-entropy equilibrium of a finite antisymmetric matrix, which is not checked.

    Args:
        M: Shape ``(agents, agents)``; what the row agent wins from the column agent.
        noise: The rounding error of M's entries, if it may be more than `ROUNDING` of the largest.
        precise: Whether the last digits mean enough to be worth slow arithmetic on near ties.
        report: Hears how many pivots have been made.
    """
    M = np.ascontiguousarray(M, np.float64)
    largest = float(M.max())
    given, noise = noise, max(noise, ROUNDING * largest)
    if largest <= noise:
        return np.full(len(M), 1 / len(M))
    precise &= given <= ROUNDING * largest
    least, tie = float(M.min(where=M > 0, initial=largest)), noise
    if precise and given < least < 1e3 * noise and len(M) <= MOST_PRECISE_CELLS:
        tie = min(noise, _grid_step(M) / 4) or noise  # payoffs of 1 and 2 differ, even beside 1e13
    if least <= tie:
        M = np.where(np.abs(M) > tie, M, 0.0)  # draws that rounding has blurred
    order = _canonical_order(M)
    M = M[np.ix_(order, order)]
    original = _find_clones(M, tie)
    copies = np.bincount(original, minlength=len(M))
    distinct = np.flatnonzero(copies)
    if len(distinct) < len(M):
        M = M[np.ix_(distinct, distinct)]

    # Its factorisations make each entry count for more.
    weights = stoppable(lambda: _equilibrium(M, largest, noise, precise, report), 10 * M.size)
    shares = np.zeros(len(copies))
    shares[distinct] = weights / copies[distinct]
    return shares[original][np.argsort(order)]


def _equilibrium(
    M: Floats, largest: float, noise: float, precise: bool, report: Report | None
) -> Floats:
    """The maximum-entropy equilibrium of a game without clones."""
    try:
        vertex = solve_matrix(M, report)
    except SolverError:
        if not precise or len(M) > MOST_PRECISE_CELLS:
            raise
        return _precisely(M, np.ones(len(M), bool), None, report)
    played, gains = _clearly_played(M, vertex.y), vertex.gains[: len(M)]
    # A vertex that beats everyone it does not play is the only equilibrium.
    if (
        vertex.extreme
        and noise <= ROUNDING * largest
        and (played == (gains >= -CLEAR_MARGIN)).all()
    ):
        return vertex.y
    weights = _in_floats(M, vertex, played, largest, noise)
    contenders = (gains >= -SMALL_LOSS) | (vertex.y > 0) | (len(M) <= FEW_AGENTS)
    most = MOST_PRECISE_CELLS if weights is None else QUICKLY_PRECISE
    if precise and contenders.sum() <= most and (weights is None or _is_wide(M[:, contenders])):
        with contextlib.suppress(SolverError):
            return _precisely(M, contenders, weights, report)
    if weights is None:
        raise SolverError(
            "The maximum-entropy equilibrium could not be certified, because the game is "
            "nearly but not quite tied. Round the payoffs to the digits that are meaningful."
        )
    return weights


def _is_wide(payoffs: Floats) -> bool:
    sizes = np.abs(payoffs[payoffs != 0])
    return bool(len(sizes) and sizes.min() * len(sizes) < WIDE * sizes.max())


def _grid_step(payoffs: Floats) -> float:
    """The unit of which all payoffs are multiples, or 0 if it is no coarser than their rounding."""
    unit = float(integer_payoffs(payoffs).unit)
    return unit if unit > 8 * EPSILON * np.abs(payoffs).max() or _is_whole(2 * payoffs) else 0.0


def _is_whole(payoffs: Floats) -> bool:
    """Whether all are integers that floats hold with a digit to spare, so were not rounded."""
    return bool((payoffs == np.rint(payoffs)).all() and np.abs(payoffs).max() < 1 / EPSILON)


def _precisely(M: Floats, contenders: Bools, rough: Floats | None, report: Report | None) -> Floats:
    """The answer for the exact payoffs, unless the `rough` one found ties that rounding broke."""
    integers, weights = integer_payoffs(M[:, contenders]).integers, np.zeros(len(M))
    weights[contenders] = precise_distribution(integers - integers[contenders.argmax(), 0], report)
    if rough is None or _grid_step(M[:, contenders]):
        return weights
    holds = (M @ rough <= ROUNDING / 10 * (np.abs(M) @ rough)).all()
    entropy, rough_entropy = (-p[p > 0] @ np.log(p[p > 0]) for p in (weights, rough))
    return rough if holds and rough_entropy > entropy + CLEAR_MARGIN else weights


def _in_floats(
    M: Floats, vertex: Solution, played: Bools, largest: float, noise: float
) -> Floats | None:
    """Maximise entropy among those who tie with one equilibrium; None if near ties defeat that."""
    gains = vertex.gains[: len(M)]
    tied = gains >= -CLEAR_MARGIN
    score, blur = M @ vertex.y, 0.0
    if noise > ROUNDING * largest:
        blur = 100 * noise
        tied |= score >= -blur
    tied |= vertex.y > 0
    for tolerance in noise * TOLERANCE_STEPS:
        if tolerance > max(noise, WORST_ROUNDING * largest):
            break
        if tolerance > noise:
            tied |= score >= -tolerance
        weights = maximise_entropy(M, np.flatnonzero(tied), played[tied], tolerance)
        if weights is not None and _is_unbeaten(M, weights, 100 * max(noise, tolerance), blur):
            return weights
        # The near ties fit no set of equilibria, perhaps because they are not ties at all.
        if vertex.extreme and ((vertex.y > 0) == (gains >= -ROUNDING)).all():
            return vertex.y
    return None


def _is_unbeaten(M: Floats, weights: Floats, most: float, blur: float) -> bool:
    """Whether no score exceeds `most`, nor, give or take `blur`, a sliver of its own terms.

    Beside one huge payoff, a clear win among the others would pass the first test alone.
    """
    sizes = np.abs(M)
    # Without this floor, an agent who meets only vanishing weights would be held to their digits.
    negligible = CLEAR_MARGIN * sizes.min(where=sizes > 0, initial=sizes.max())
    allowed = WORST_GAIN * (sizes @ weights) + negligible + blur
    return bool((M @ weights <= np.minimum(most, allowed)).all())


def _canonical_order(M: Floats) -> Ints:
    """An order of the agents that follows from their payoffs, so that rounding does too.

    This is colour refinement: each agent gets a hash of its payoffs and its opponents' hashes,
    until no more are told apart. Unlike sums of floats, sums modulo 2⁶⁴ ignore the order of terms.
    """
    hashes = _scramble((M + 0.0).view(np.uint64))  # adding 0 turns −0 into 0
    colours, count = np.ones(len(M), np.uint64), 1
    for _ in range(REFINEMENTS):
        colours = _scramble(colours + hashes @ (colours | 1))
        before, count = count, len(np.unique(colours))
        if count in (before, len(M)):
            break
    return np.argsort(colours, kind="stable")


def _scramble(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Mix the bits of each word, in place."""
    for _ in range(2):
        words ^= words >> 32
        words *= np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio
    return words


def _clearly_played(M: Floats, weights: Floats) -> Bools:
    """Whose weight is large, or tiny but beyond what rounding the payoffs could have caused."""
    played = weights > CLEAR_MARGIN
    if np.count_nonzero(played) < np.count_nonzero(weights):
        support = np.flatnonzero(weights)
        block = M[np.ix_(support, support)]
        bordered = np.pad(block, (0, 1), constant_values=1)
        with contextlib.suppress(np.linalg.LinAlgError):
            inverse = np.linalg.inv(bordered)[:-1, :-1]
            sensitivity = np.abs(inverse) @ (np.abs(block) @ weights[support])  # Skeel's bound
            played[support] |= weights[support] > CLEAR_MARGIN * sensitivity
    return played


def _find_clones(M: Floats, noise: float) -> Ints:
    """For each agent, the one that stands for all whose rows equal its own to within `noise`."""
    probe = np.sin(np.arange(1.0, len(M) + 1) ** 2) / len(M)
    fingerprint = M @ probe
    order = np.argsort(fingerprint)
    close = np.diff(fingerprint[order]) <= 2 * noise
    original = np.arange(len(M))
    if not close.any():
        return original
    # Rows with different fingerprints differ, so only runs of close ones need comparing.
    edges = np.flatnonzero(np.diff(close, prepend=False, append=False))
    for start, end in edges.reshape(-1, 2):
        run = order[start : end + 1]
        while len(run) > 1:
            same = np.abs(M[run] - M[run[0]]).max(axis=1) <= 2 * noise
            original[run[same]] = run[0]
            run = run[~same]
    return original
