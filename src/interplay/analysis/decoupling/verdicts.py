"""`decoupling`, and its result."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from interplay.analysis.decoupling.arrival import Arrivals
from interplay.analysis.decoupling.channel import Channel
from interplay.analysis.decoupling.decide import GRADUAL, Decision
from interplay.analysis.decoupling.play import Play
from interplay.analysis.decoupling.routes import EDGE_WORK, UNREACHED
from interplay.analysis.decoupling.walk_kernel import NEVER
from interplay.core.arrays import Bools, Floats, Ints, as_count
from interplay.core.errors import InputError, counted
from interplay.core.interrupts import interruptible
from interplay.core.limits import check_limit
from interplay.core.progress import Progress, track
from interplay.core.results import Result, Summary
from interplay.games.quadratic import QuadraticGame
from interplay.games.quadratic_players import player_index

MAX_PAIRS = 100_000_000
DEFAULT_STEP = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class Verdict(Result):
    """Whether a disturbance of `source` can move `target`, and why.

    Attributes:
        first_step: A disturbance at step 0 first changes the target's iterate of this number.
            None if there is no leak, or if it builds up so gradually that rounding hides its start.
        gain: The norm of that first change per unit of disturbance, at most. It underflows to 0
            down a long chain; `log10_gain` does not.
        disturbance: The unit disturbance of the source's gradient that has this gain.
        margin: As in `Decoupling`.
    """

    source: str
    target: str
    decoupled: bool
    reason: Literal["no path", "paths cancel", "leak"]
    margin: float
    first_step: int | None = None
    gain: float | None = None
    log10_gain: float | None = None
    disturbance: Floats | None = None

    @property
    def explanation(self) -> str:
        """The reason in words."""
        if self.reason == "no path":
            return "no path leads there"
        if self.reason == "paths cancel":
            return "the paths cancel" + f", to within {self.margin:.0e}" * (self.margin > 0)
        if self.first_step is None:
            return "it builds up too gradually to name the first step"
        gain = "" if self.log10_gain is None else f" with gain {_power_of_ten(self.log10_gain)}"
        return f"it arrives at step {self.first_step:,}{gain}"

    def _summary(self) -> Summary:
        verb = "never moves" if self.decoupled else "moves"
        return Summary(f"A disturbance of {self.source} {verb} {self.target}: {self.explanation}.")


@dataclass(frozen=True, eq=False, repr=False)
class Decoupling(Result):
    """Who is shielded from whose disturbance. Arrays are indexed ``[target, source]``.

    Attributes:
        names: The players, or their coordinates.
        sources: Which of them each column is for; by default all, in order.
        decoupled: No disturbance of the source ever moves the target. False for the source itself.
        has_path: The game graph has a path. If the pair is decoupled too, the paths cancel.
        first_step: As in `Verdict`, with 0 for None.
        margin: About how large a relative change of the entries it takes to explain the sums of
            path weights. It is near 1e-16 if they cancel up to rounding, near 1 if nothing
            cancels, and a leak above `tolerance`. NaN for a leak found in exact arithmetic.
        exact: The input was rational, and no verdict rests on the tolerance.
        ignored: How many entries of the Jacobian were taken for what rounding left of a zero.
    """

    names: tuple[str, ...]
    sources: Ints
    decoupled: Bools
    has_path: Bools
    first_step: Ints
    margin: Floats
    exact: bool
    tolerance: float
    ignored: int
    step_size: Floats
    alternating: bool
    _decision: Decision = field(repr=False)

    @cached_property
    def graph(self) -> sparse.csr_array:
        """The game graph: entry ``[j, i]`` is the Frobenius norm of ``γ_j J_ji``, for j ≠ i."""
        return interruptible(self._graph, EDGE_WORK * len(self._decision.network.entries))

    def _graph(self) -> sparse.csr_array:
        network = self._decision.network
        tails, heads = network.nodes[network.edges.tails], network.nodes[network.edges.heads]
        between, size = tails != heads, len(self.names)
        cells, which = np.unique((heads * size + tails)[between], return_inverse=True)
        norms = np.zeros(len(cells))
        np.hypot.at(norms, which, network.play.weights[network.entries[between]])
        return sparse.csr_array((norms, np.divmod(cells, size)), shape=(size, size))

    def verdict(self, target: object, source: object) -> Verdict:
        """The verdict on one pair, given by name or index, with its reason."""
        j, i = self._index(target), self._index(source)
        if i == j:
            raise InputError(f"The source and the target are both {self.names[i]}.")
        for column in np.flatnonzero(self.sources == i).tolist():
            return self._verdict(j, column)
        raise InputError(f"{self.names[i]} was not among the sources. Add it to sources=.")

    def verdicts(self) -> Iterator[Verdict]:
        """The verdict on every pair, source by source."""
        for column, source in enumerate(self.sources.tolist()):
            yield from (self._verdict(j, column) for j in range(len(self.names)) if j != source)

    def path_sums(self, target: object, source: object, longest: int | None = None) -> Floats:
        """The sums of the weights of the walks of each length, ``(longest + 1, n_j, n_i)``.

        Item k is the block ``(W^k)_ji`` of ``W = I - ΓJ``, in floats. If play alternates, it sums
        the walks that take k steps, where an edge to a later player takes none. Either way,
        ``-γ_i`` times it is the change of x_j(k + 1) per unit of disturbance at step 0. By default
        `longest` is the total dimension less one, past which nothing new can happen.
        """
        network = self._decision.network
        inputs, outputs = (network.members(self._index(node)) for node in (source, target))
        count = len(network.nodes) if longest is None else as_count(longest, "longest", 0) + 1
        response = Channel.between(network.play, inputs, outputs).impulse_response(count)
        return np.asarray(response / -network.play.rates[inputs] + 0.0)

    @cached_property
    def _arrivals(self) -> Arrivals:
        return Arrivals(self._decision)

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    def _index(self, node: object) -> int:
        return player_index(node, self._indices)

    def _verdict(self, target: int, column: int) -> Verdict:
        names = self.names[self.sources[column]], self.names[target]
        margin, step = float(self.margin[target, column]), int(self.first_step[target, column])
        if self.decoupled[target, column]:
            cancel = self.has_path[target, column]
            return Verdict(*names, True, "paths cancel" if cancel else "no path", margin)
        arrival = self._arrivals.at(target, column) if step else None
        if arrival is None:
            return Verdict(*names, False, "leak", margin, step or None)
        with np.errstate(over="ignore"):
            gain = float(np.power(10.0, arrival.log10_gain))
        return Verdict(*names, False, "leak", margin, step, gain, *arrival)

    def _summary(self) -> Summary:
        pairs = (len(self.names) - 1) * len(self.sources)
        title = f"Decoupled: {self.decoupled.sum():,} of {counted(pairs, 'ordered pair')}"
        rows = (
            (self.names[i], self.names[j], "paths cancel" if self.has_path[j, c] else "no path")
            for c, i in enumerate(self.sources.tolist())
            for j in np.flatnonzero(self.decoupled[:, c]).tolist()
        )
        header = ["a disturbance of", "never moves", "reason"] * bool(self.decoupled.any())
        return Summary(title, header, rows, self.notes)

    @property
    def notes(self) -> list[str]:
        """Sentences on how sure the verdicts are."""
        if self.exact:
            return ["The input is rational, so the verdicts are exact."]
        notes = []
        leaks, cancelled = self.margin[~self.decoupled], self.margin[self.decoupled]
        if (self.decoupled & self.has_path).any():
            notes.append(
                f"Paths cancel to within a relative {cancelled.max():.0e}; "
                f"above {self.tolerance:.0e} would be a leak."
            )
        if leaks.min(initial=1) < math.sqrt(self.tolerance):
            notes.append(f"The paths of some leaks cancel to within a relative {leaks.min():.0e}.")
        if self.ignored:
            entries = counted(self.ignored, "entry", "entries")
            notes.append(f"Taken for zero, as no more than rounding: {entries} of the Jacobian.")
        return notes


def decoupling(
    game: QuadraticGame,
    step_size: ArrayLike = DEFAULT_STEP,
    *,
    alternating: bool = False,
    coordinates: bool = False,
    sources: Any = None,
    progress: Progress = False,
) -> Decoupling:
    """Find whose actions no disturbance of another's gradient can ever move, in gradient play.

    Player j is decoupled from i if the block ``(W^k)_ji`` of ``W = I - ΓJ`` vanishes for every k
    below the total dimension. Li, Ratliff and Açıkmeşe, "Disturbance Decoupling for Gradient-Based
    Multi-Agent Learning with Quadratic Costs" (2021).

    Args:
        game: The game. Its offset does not matter, nor whether play converges.
        step_size: One step, or one for each player. In simultaneous play only their ratios matter
            to the verdicts.
        alternating: The players move in turn, and each sees the moves before theirs.
        coordinates: Judge pairs of coordinates instead of pairs of players.
        sources: Whose disturbance to follow, by name or index: one or a list. By default, all.
        progress: True for a bar, or a function of ``(done, total)``.
    """
    play = Play.checked(game, step_size, alternating)
    count, remedy = game.dimension if coordinates else game.n_players, "Choose fewer with sources=."
    check_limit(count**2 * (sources is None), MAX_PAIRS, "pairs", remedy)  # before they are named
    names = node_names(game, coordinates)
    origins = _origins(sources, names)
    check_limit(count * len(origins), MAX_PAIRS, "pairs", remedy)
    nodes = np.arange(game.dimension) if coordinates else game.owners
    with track(progress, "Following disturbances") as report:
        decision = Decision(play, step_size, nodes, origins, report)
    return Decoupling(
        names=names,
        sources=origins,
        decoupled=decision.lengths == NEVER,
        has_path=decision.distances != UNREACHED,
        first_step=np.where(decision.lengths == GRADUAL, 0, decision.lengths + 1),
        margin=decision.margins,
        exact=decision.exact is not None,
        tolerance=play.tolerance,
        ignored=decision.ignored,
        step_size=play.steps,
        alternating=play.alternating,
        _decision=decision,
    )


def node_names(game: QuadraticGame, coordinates: bool) -> tuple[str, ...]:
    """The names of the players, or of their coordinates, such as ``player 1[0]``."""
    if not coordinates:
        return tuple(game.players)
    players = zip(game.players, game.sizes, strict=True)
    return tuple(f"{name}[{place}]" for name, size in players for place in range(size))


def _origins(sources: Any, names: tuple[str, ...]) -> Ints:
    if sources is None:
        return np.arange(len(names))
    listed = (
        sources if isinstance(sources, Iterable) and not isinstance(sources, str) else [sources]
    )
    indices = {name: index for index, name in enumerate(names)}
    distinct = dict.fromkeys(player_index(source, indices) for source in listed)
    return np.array(list(distinct), np.int64)


def _power_of_ten(exponent: float) -> str:
    """A number to three digits, even if it is outside the range of floats."""
    if abs(exponent) < 300:
        return f"{10**exponent:.3g}"
    whole = math.floor(exponent + 1e-4)
    return f"{10 ** (exponent - whole):.3g}e{whole:+d}"
