"""How extreme equilibria join up into convex and connected sets.

All mixtures of some equilibria are equilibria exactly when each plays only best replies to every
other. The maximal convex sets are thus the cliques of a graph, and the connected sets its
components (Avis, Rosenberg, Savani and von Stengel 2010). A set is an integer, a bit a member.
"""

from collections.abc import Iterator, Sequence

Groups = tuple[tuple[int, ...], ...]


class Compatibility:
    """The graph, from each equilibrium's sets of actions `played` and of `best` replies."""

    def __init__(self, played: Sequence[int], best: Sequence[int]) -> None:
        self._played, self._best = played, best
        width = max(best).bit_length()
        self._actions = (1 << width) - 1
        self._playing, self._answered_by = _transposed(played, width), _transposed(best, width)

    def neighbours(self, member: int) -> int:
        """The other equilibria that can be mixed with one."""
        others = ~(1 << member)
        for action in members(self._played[member]):
            others &= self._answered_by[action]
        for action in members(self._actions & ~self._best[member]):
            others &= ~self._playing[action]
        return others

    def components(self) -> Groups:
        """The connected sets, in the order of their first members."""
        unseen = (1 << len(self._played)) - 1
        groups: list[tuple[int, ...]] = []
        for first, (played, best) in enumerate(zip(self._played, self._best, strict=True)):
            if played == best:  # an extreme equilibrium that plays all its best replies is alone
                groups.append((first,))
            elif unseen >> first & 1:
                unseen ^= 1 << first
                group = [first]
                for member in group:  # which grows meanwhile
                    reached = self.neighbours(member) & unseen
                    unseen ^= reached
                    group += members(reached)
                groups.append(tuple(sorted(group)))
        return tuple(groups)

    def cliques(self, component: Sequence[int]) -> Iterator[tuple[int, ...]]:
        """The maximal convex sets in a component, by Bron and Kerbosch's method with a pivot."""
        near = {member: self.neighbours(member) for member in component}
        stack = [(0, sum(1 << member for member in component), 0)]
        while stack:
            clique, candidates, excluded = stack.pop()
            if not candidates | excluded:
                yield tuple(members(clique))
            options = (near[member] & candidates for member in members(candidates | excluded))
            for member in members(candidates & ~max(options, key=int.bit_count, default=0)):
                bit = 1 << member
                stack.append((clique | bit, candidates & near[member], excluded & near[member]))
                candidates, excluded = candidates ^ bit, excluded | bit


def _transposed(sets: Sequence[int], width: int) -> list[int]:
    """For each of `width` members, the positions of the sets that hold it."""
    digits = "".join([f"{bits:0{width}b}" for bits in reversed(sets)])
    return [int(digits[place::width], 2) for place in reversed(range(width))]


def members(bits: int) -> Iterator[int]:
    """The places of the bits that are set, from the lowest."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest
