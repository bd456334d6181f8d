"""How extreme equilibria join up into convex and connected sets.

All mixtures of some equilibria are equilibria exactly when each plays only best replies to every
other. The maximal convex sets are thus the cliques of a graph, and the connected sets its
components (Avis, Rosenberg, Savani and von Stengel 2010). A set is an integer, a bit a member.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from interplay.core.arrays import Bools

Groups = tuple[tuple[int, ...], ...]


class Compatibility:
    """The graph, from `played` and `best_reply`, both of shape ``(equilibria, actions)``."""

    def __init__(self, played: Bools, best_reply: Bools) -> None:
        self._played, self._best_reply = played, best_reply
        self._playing, self._answered_by = _column_sets(played), _column_sets(best_reply)

    def neighbours(self, member: int) -> int:
        """The other equilibria that can be mixed with one."""
        others = ~(1 << member)
        for action in np.flatnonzero(self._played[member]).tolist():
            others &= self._answered_by[action]
        for action in np.flatnonzero(~self._best_reply[member]).tolist():
            others &= ~self._playing[action]
        return others

    def components(self) -> Groups:
        """The connected sets, in the order of their first members."""
        # An extreme equilibrium that plays all its best replies has no neighbour.
        alone = (self._played == self._best_reply).all(axis=1).tolist()
        unseen = (1 << len(alone)) - 1
        groups: list[tuple[int, ...]] = []
        for first, is_alone in enumerate(alone):
            if is_alone:
                groups.append((first,))
            elif unseen >> first & 1:
                unseen ^= 1 << first
                group = [first]
                for member in group:  # which grows meanwhile
                    reached = self.neighbours(member) & unseen
                    unseen ^= reached
                    group += _members(reached)
                groups.append(tuple(sorted(group)))
        return tuple(groups)

    def cliques(self, component: Sequence[int]) -> Iterator[tuple[int, ...]]:
        """The maximal convex sets in a component, by Bron and Kerbosch's method with a pivot."""
        near = {member: self.neighbours(member) for member in component}
        stack = [(0, sum(1 << member for member in component), 0)]
        while stack:
            clique, candidates, excluded = stack.pop()
            if not candidates | excluded:
                yield tuple(_members(clique))
            options = (near[member] & candidates for member in _members(candidates | excluded))
            for member in _members(candidates & ~max(options, key=int.bit_count, default=0)):
                bit = 1 << member
                stack.append((clique | bit, candidates & near[member], excluded & near[member]))
                candidates, excluded = candidates ^ bit, excluded | bit


def _column_sets(table: Bools) -> list[int]:
    packed = np.packbits(table.T, axis=1, bitorder="little")
    return [int.from_bytes(column.tobytes(), "little") for column in packed]


def _members(bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest
