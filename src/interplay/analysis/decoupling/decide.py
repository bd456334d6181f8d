"""Decide every pair, with the cheapest test that can.

1. Most pairs have no path, or a shortest one that does not cancel.
2. The rest are searched at ever greater lengths: exactly if the input allows, else in floats.
3. If that grows dear, a few inverses clear all the decoupled pairs together, or symmetry some.
4. In floats, the pairs still standing are searched for leaks that rounding could have hidden.
"""

import dataclasses
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from interplay.analysis.decoupling.play import Play
from interplay.analysis.decoupling.rational import ExactWeights, exact_weights
from interplay.analysis.decoupling.resolvent import MAX_SCREENED, Screen, screen
from interplay.analysis.decoupling.rounding import dust, far_nodes, through
from interplay.analysis.decoupling.routes import EDGE_WORK, UNREACHED
from interplay.analysis.decoupling.symmetry import unmoved
from interplay.analysis.decoupling.walk_kernel import NEVER, OPENING
from interplay.analysis.decoupling.walks import Network
from interplay.core.arrays import Bools, Floats, Ints
from interplay.core.interrupts import interruptible
from interplay.core.progress import Report

GRADUAL = -2  # the length of a leak whose first step is lost in rounding
# The inverses of m coordinates are worth trying after about this many edges, times m³.
SCREEN_WORK = 0.02
FREE_WORK = 5_000_000
ALWAYS_SCREENED = 1000
FAINT = 10  # a margin within this factor of the tolerance
# The most pairs, and pairs times edges, for which long paths are searched apart from short ones.
FAR_PAIRS, FAR_WORK = 20_000, 100_000_000


class Decision:
    """The verdicts for some sources, as arrays ``[target, column]``.

    Attributes:
        distances: The fewest steps in the game graph.
        lengths: Of the first walks that do not cancel; NEVER or GRADUAL.
        margins: See `Decoupling`.
        far: For a leak that showed only on the walks through some nodes, those nodes.
        ignored: How many of the game's entries were taken for dust.

    Args:
        play: The game and its steps.
        step_size: Those steps as they were given, which may be exactly.
        nodes: The node of each coordinate.
        sources: Nodes.
        report: For progress.
        enough: A target. If the shortest walks show that it leaks, the rest are left undecided.
    """

    def __init__(
        self,
        play: Play,
        step_size: ArrayLike,
        nodes: Ints,
        sources: Ints,
        report: Report,
        enough: int | None = None,
    ) -> None:
        self._play, self._step_size, self.sources = play, step_size, sources
        network = interruptible(partial(self._build, nodes), EDGE_WORK * play.game.jacobian.size)
        self.network, self.ignored = network, len(play.game.entries.rows) - len(network.entries)
        shape = len(network.sizes), len(sources)
        self.distances: Ints = np.empty(shape, np.int64, order="F")
        self.lengths: Ints = np.full(shape, NEVER, order="F")
        self.margins: Floats = np.zeros(shape, order="F")
        self.far: dict[tuple[int, int], Bools] = {}
        self._screen: Screen | None = None
        self._shielded: dict[int, Bools] = {}
        for column in range(len(sources)):
            self._try_shortest(column)
            report(column, 2 * len(sources))
        if (self.cancelling if enough is None else self.cancelling[enough]).any():
            self._try_the_rest(report)
        report(2 * len(sources), 2 * len(sources))

    @cached_property
    def exact(self) -> ExactWeights | None:
        """The weights, if the input is rational."""
        work = EDGE_WORK * self._play.game.jacobian.size
        return interruptible(partial(exact_weights, self._play, self._step_size), work)

    @property
    def cancelling(self) -> Bools:
        """The pairs with a path on which no leak has been found."""
        return np.asarray((self.distances != UNREACHED) & (self.lengths == NEVER))

    def _build(self, nodes: Ints) -> Network:
        (rows, columns, _), dusty = self._play.game.entries, dust(self._play)
        kept = np.arange(len(rows))
        if dusty.any() and not self.exact:
            kept, rows, columns = kept[~dusty], rows[~dusty], columns[~dusty]
        return Network.of(self._play, kept, columns, rows, nodes)

    def _try_the_rest(self, report: Report) -> None:
        network, exact, count = self.network, self.exact, len(self.sources)
        self._searched = dataclasses.replace(network, exact=exact) if exact else network
        self._work_before = self._searched.work
        for column in np.flatnonzero(self.cancelling.any(axis=0)).tolist():
            self._try_longer(column)
            report(count + column, 2 * count)
        if not exact and self.cancelling.any():
            self._try_far()
            self._try_gradual()

    def _try_shortest(self, column: int) -> None:
        network, source = self.network, self.sources[column]
        distances = self.distances[:, column] = network.graph.distances(np.array([source]))
        leaks, _ = network.follow(network.members(source), distances, distances != UNREACHED, 0)
        self.lengths[:, column], self.margins[:, column] = network.by_node(leaks)

    def _try_longer(self, column: int) -> None:
        distances, lengths = self.distances[:, column], self.lengths[:, column]
        margins = self.margins[:, column]
        members = self.network.members(self.sources[column])
        wanted = (distances != UNREACHED) & (lengths == NEVER)
        cleared = partial(self._cleared, column)
        found, sizes = self._searched.search(members, distances, wanted, cleared)
        lengths[wanted] = found[wanted]
        margins[wanted] = (np.where(found == NEVER, 0, np.nan) if self.exact else sizes)[wanted]
        if self.exact or len(members) == 1:
            return
        # In a mixture, the rounding of one coordinate's walks could hide the leak of another's.
        wanted &= lengths == NEVER
        for start in members[:, None]:
            found, sizes = self._searched.search(start, distances, wanted, cleared)
            sooner = (found != NEVER) & ((lengths == NEVER) | (found < lengths))
            lengths[sooner], margins[sooner] = found[sooner], sizes[sooner]
            np.maximum(margins, sizes, out=margins, where=lengths == NEVER)

    def _cleared(self, column: int) -> Bools | None:
        """The targets that the inverses clear, once the search has cost as much as they would.

        Until then, in a large game, those that are `_mirrored`.
        """
        if self._screen is None:
            work = self._searched.work - self._work_before
            if work < FREE_WORK:
                return None
            if (size := self._involved_size) > MAX_SCREENED or work <= SCREEN_WORK * size**3:
                return self._mirrored(column) if size > ALWAYS_SCREENED else None
            self._screen = screen(self._searched, self._involved, self.sources, self.cancelling)
        return self._screen.cleared[:, column]

    def _mirrored(self, column: int) -> Bools:
        if column not in self._shielded:
            members = self.network.members(self.sources[column])
            wanted = (self.distances[:, column] != UNREACHED) & (self.lengths[:, column] == NEVER)
            self._shielded[column] = unmoved(self._searched, members, wanted)
        return self._shielded[column]

    def _try_far(self) -> None:
        pairs = np.argwhere(self.cancelling).tolist()
        if len(pairs) > min(FAR_PAIRS, FAR_WORK / len(self.network.graph.heads)):
            return
        for target, column in pairs:
            source = int(self.sources[column])
            for far in far_nodes(self.network, source, target):
                doubled = through(self.network, far, source, target)
                distances = doubled.graph.distances(np.array([2 * source]))
                wanted = np.arange(len(distances)) == 2 * target + 1
                lengths, margins = doubled.search(doubled.members(2 * source), distances, wanted)
                if lengths[2 * target + 1] != NEVER:
                    self.lengths[target, column] = lengths[2 * target + 1]
                    self.margins[target, column] = margins[2 * target + 1]
                    self.far[target, column] = far
                    break

    def _try_gradual(self) -> None:
        cancelling = self.cancelling
        if self._screen is None:
            # What symmetry has settled must not make the rest too large to screen.
            for column in np.flatnonzero(cancelling.any(axis=0)).tolist() if self._shielded else ():
                cancelling[:, column] &= ~self._mirrored(column)
            if not cancelling.any():
                return
            involved = self._visited(cancelling) if self._shielded else self._involved
            if self.network.sizes[involved].sum() > ALWAYS_SCREENED:
                return
            self._screen = screen(self.network, involved, self.sources, cancelling)
        shown, tolerance = self._screen.margins, self.network.play.tolerance
        np.maximum(self.margins, shown, out=self.margins, where=cancelling)
        self.lengths[cancelling & (shown > tolerance)] = GRADUAL
        # One small break reaches many pairs, and by chance leaves some under the tolerance. So in
        # the row or the column of a faint leak, whatever stands clear of rounding is a leak too.
        faint = (self.lengths != NEVER) & (self.margins < FAINT * tolerance)
        beside = faint.any(axis=0) | faint.any(axis=1, keepdims=True)
        self.lengths[cancelling & beside & (shown > OPENING)] = GRADUAL

    @cached_property
    def _involved(self) -> Bools:
        return self._visited(self.cancelling)

    def _visited(self, cancelling: Bools) -> Bools:
        """The nodes that a walk between one of these pairs may visit."""
        origins = np.unique(self.sources[cancelling.any(axis=0)])
        reached = self.network.graph.distances(origins) != UNREACHED
        return np.asarray(reached & self.network.leading_to(np.asarray(cancelling.any(axis=1))))

    @cached_property
    def _involved_size(self) -> int:
        return int(self.network.sizes[self._involved].sum())
