"""Move numbers between profiles through a *pool*, and play the links of a network on the way.

A profile keeps one agent's actions far apart, which suits the rules. Following an edge to a random
agent wants them in one cache line. So a run is copied to a pool, where each agent, or each group of
agents, has a *slot*. Agents who share a slot are summed, which is all that a layered game needs.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from interplay.core.arrays import Floats, Ints
from interplay.dynamics.crew import share
from interplay.dynamics.routine import Routine, call, inlined, routine, window
from interplay.games.network_edges import Bundle

VECTOR = 4
_CACHE_LINE = 8  # numbers
_LOOK_AHEAD = 32  # links
_PREPARED = 1 << 15  # payoffs at a time, so that they stay in the cache
_LOW_HALF = 2**32 - 1
_TILES = 256  # along each side of a grid over the ends of links, so that a radix sort resolves it
_BAND = 512  # numbers, at least
_PIECES = 24  # of the links, no two of which pay the same slot
_AGENTS_FOR_A_THREAD = 4096
_LINKS_FOR_A_THREAD = 8192
# A link player's indices are a header, the cuts between pieces, and the ends of the links.
_CUTS = 5
_ENDS = _CUTS + _PIECES + 1


class Seating(NamedTuple):
    """Where a profile's populations are in a pool.

    Attributes:
        layout: As in `Arena.layout`.
        slots: Where each population's numbers begin, cohort after cohort.
    """

    layout: Sequence[int]
    slots: Ints

    @property
    def rows(self) -> int:
        """The length of the profile."""
        first, actions, members = self.layout[-3:]
        return first + actions * members


def padded(actions: Any) -> Any:
    """The room that so many payoffs take, in whole vectors."""
    return (actions + VECTOR - 1) // VECTOR * VECTOR


def transfer(
    senders: Seating, receivers: Seating, scales: Floats, pool: int, links: Sequence[Routine] = ()
) -> Routine:
    """The routine ``(profile, out, scratch)``: add up in a pool, play `links`, and deal out.

    Each receiver gets its slot times its entry of `scales`. `pool` is the size of the pool.
    """
    ends = [np.concatenate([[len(s.layout) // 3], s.layout, s.slots]) for s in (senders, receivers)]
    apart = np.bincount(senders.slots).max() == 1
    parts = [Routine(_collect, [apart], ends[0]), Routine(_deal, scales, ends[1]), *links]
    rows, scratch = receivers.rows, pool + _CACHE_LINE
    return Routine(_transfer, (), [pool], parts=parts, rows=rows, scratch=scratch)


class Tour(NamedTuple):
    """The order in which some links pay one of their ends.

    Attributes:
        end: 0 for the first, and 1 for the second.
        order: Their places in their bundle; only one if all have the same weight and matrices.
        indices: For `_play_links`.
    """

    end: int
    order: NDArray[np.int32]
    indices: Ints


def tours(slots: Ints, paid: int, weights: Floats, bundle: Bundle) -> Iterator[Tour]:
    """One for each end of some links.

    Strategies and payoffs are `padded`, and lie apart: threads then read all of the one, and each
    writes its own stretch of the other, so that little passes between their caches.

    Args:
        slots: ``(links, 2)``: where the strategies are.
        paid: How much further on the payoffs are.
        weights: A factor for each link.
        bundle: Their matrices.
    """
    width = (int(slots.max()) + 1) / _TILES
    tiles, tiles_in_a_band = (slots / width).astype(np.uint16), min(_TILES, 1 + int(_BAND / width))
    weighted = bool((weights != weights[0]).any())
    for own, other in ((0, 1), (1, 0)):
        # Band by band, the paid ends stay in the cache, and yet seldom follow each other, which
        # would make them wait.
        bands = tiles[:, own] // tiles_in_a_band
        order = np.argsort(bands * _TILES + tiles[:, other], kind="stable")
        firsts = np.append(0, np.bincount(bands).cumsum())
        cuts = firsts[np.searchsorted(firsts, np.linspace(0, len(slots), _PIECES + 1))]
        several = len(bundle.B if own and bundle.B is not None else bundle.A) > 1
        m, n = bundle.A.shape[1 + own], bundle.A.shape[1 + other]
        ends = ((slots[:, own] + paid) << 32 | slots[:, other])[order]
        header = [m, n, weighted, len(slots) if weighted else 1, m * n * several]
        indices = np.concatenate([header, cuts, ends, ends[-1:].repeat(_LOOK_AHEAD)])
        yield Tour(own, order[: None if weighted or several else 1].astype(np.int32), indices)


def link_player(
    tour: Tour, weights: Floats, bundle: Bundle, prepare: Callable[[Floats], Floats]
) -> Routine:
    """The routine ``(pool)`` that adds what a tour pays. `prepare` is for `Bundle.own_tables`."""
    m, n, _, start, stride = tour.indices[:_CUTS].tolist()
    tables = len(tour.order) if stride else 1
    numbers = np.zeros(start + tables * m * n + VECTOR)  # the last vector may overhang
    numbers[:start] = weights[bundle.links[tour.order[:start]]]
    by_column, at_once = numbers[start:-VECTOR].reshape(tables, n, m), 1 + _PREPARED // (m * n)
    for first in range(0, tables, at_once):
        some = slice(first, first + at_once)
        table = bundle.part(tour.order[some].astype(np.int64)).own_tables()[tour.end]
        by_column[some] = prepare(np.asfortranarray(table)).swapaxes(1, 2)
    return Routine(_play_links, numbers, tour.indices)


@routine
def _transfer(x: Floats, out: Floats, scratch: Floats, _: Floats, indices: Ints) -> None:
    links = len(indices) - 3
    senders, receivers, size = indices[0], indices[1], indices[links + 2]
    # The lane being moved is noted just past the pool, where `_collect` and `_deal` look for it.
    unaligned = int(np.int64(scratch.ctypes.data)) // 8
    pool = window(scratch.reshape(-1, 1), -unaligned % _CACHE_LINE, 1, size + 1)
    for lane in range(x.shape[1]):
        pool[0, size] = lane
        call(senders, x, pool)
        for link in range(links):
            call(indices[2 + link], pool)
        call(receivers, pool, out)


@routine
def _collect(x: Floats, pool: Floats, apart: Floats, indices: Ints) -> None:
    """Clear the pool and add up in it. Threads may share the senders if their slots are `apart`."""
    half = pool.shape[1] // 2
    share(_clear, half, half // (VECTOR * _AGENTS_FOR_A_THREAD), pool)
    seat = 1 + 3 * indices[0]
    for c in range(1, 1 + 3 * indices[0], 3):
        first, actions, members = indices[c], indices[c + 1], indices[c + 2]
        own, parts = (
            window(x, first, actions * members, 1),
            int(apart[0]) * members // _AGENTS_FOR_A_THREAD,
        )
        share(_collect_members, members, parts, actions, members, own, pool, indices, seat)
        seat += members


@routine
def _clear(first: int, last: int, pool: Floats) -> None:
    """Clear a stretch of each half, so that a thread has the same agents in both."""
    later = (pool.shape[1] - 1) // 2
    for k in range(last - first):
        pool[0, np.uint64(first + k)] = 0.0
    for k in range(last - first):
        pool[0, np.uint64(later + first + k)] = 0.0


@routine
def _collect_members(
    first: int,
    last: int,
    actions: int,
    members: int,
    x: Floats,
    pool: Floats,
    slots: Ints,
    seat: int,
) -> None:
    lane = np.uint64(pool[0, -1])
    for a in range(0, actions, 3):  # three actions a pass, as a loop over so few is slow
        own, more = window(x, a * members, 3 * members, 1), actions - a - 1
        for member in range(first, last):
            slot = slots[np.uint64(seat + member)] + a
            pool[0, np.uint64(slot)] += own[np.uint64(member), lane]
            if more > 0:
                pool[0, np.uint64(slot + 1)] += own[np.uint64(members + member), lane]
            if more > 1:
                pool[0, np.uint64(slot + 2)] += own[np.uint64(2 * members + member), lane]


@routine
def _deal(pool: Floats, out: Floats, scales: Floats, indices: Ints) -> None:
    slots, seat = indices[1 + 3 * indices[0] :], 0
    for c in range(1, 1 + 3 * indices[0], 3):
        first, actions, members = indices[c], indices[c + 1], indices[c + 2]
        own = window(out, first, actions * members, 1)
        parts = members // _AGENTS_FOR_A_THREAD
        share(_deal_members, members, parts, actions, members, pool, own, scales, slots, seat)
        seat += members


@routine
def _deal_members(
    first: int,
    last: int,
    actions: int,
    members: int,
    pool: Floats,
    out: Floats,
    scales: Floats,
    slots: Ints,
    seat: int,
) -> None:
    lane = np.uint64(pool[0, -1])
    for a in range(0, actions, 3):
        own, more = window(out, a * members, 3 * members, 1), actions - a - 1
        for member in range(first, last):
            slot, scale = slots[np.uint64(seat + member)] + a, scales[np.uint64(seat + member)]
            own[np.uint64(member), lane] = scale * pool[0, np.uint64(slot)]
            if more > 0:
                own[np.uint64(members + member), lane] = scale * pool[0, np.uint64(slot + 1)]
            if more > 1:
                own[np.uint64(2 * members + member), lane] = scale * pool[0, np.uint64(slot + 2)]


@routine
def _play_links(pool: Floats, numbers: Floats, indices: Ints) -> None:
    share(_play_pieces, _PIECES, len(indices) // _LINKS_FOR_A_THREAD, pool, numbers, indices)


@routine
def _play_pieces(first: int, last: int, pool: Floats, numbers: Floats, indices: Ints) -> None:
    m, n, stride = indices[0], indices[1], indices[4]
    links = indices[_CUTS + first], indices[_CUTS + last]
    # With the shape a constant, the inner loops unroll. With no stride, tables stay in registers.
    if m == n == 2:
        _play_shape(pool, numbers, indices, links, 2, 2, stride)
    elif m == n == 3 and stride == 0:
        _play_shape(pool, numbers, indices, links, 3, 3, 0)
    elif m == n == 3:
        _play_shape(pool, numbers, indices, links, 3, 3, stride)
    else:
        _play_shape(pool, numbers, indices, links, m, n, stride)


@inlined
def _play_shape(
    pool: Floats,
    numbers: Floats,
    indices: Ints,
    links: tuple[int, int],
    m: int,
    n: int,
    stride: int,
) -> None:
    weighted, table = indices[2], indices[3] + links[0] * stride
    for link in range(links[0], links[1]):
        _prefetch(pool, indices[np.uint64(_ENDS + link + _LOOK_AHEAD)] & _LOW_HALF)
        ends, weight = indices[np.uint64(_ENDS + link)], numbers[np.uint64(link * weighted)]
        i, j = ends >> 32, ends & _LOW_HALF
        for a in range(0, m, VECTOR):
            _add_product(pool, i + a, j, numbers, table + a, m, n, weight)
        table += stride


def _emit_add_product(
    typing: Any,
    pool: Any,
    to: Any,
    source: Any,
    tables: Any,
    start: Any,
    height: Any,
    width: Any,
    weight: Any,
) -> Any:
    """In compiled code, add to four payoffs at once.

    It is ``pool[to + a] += weight × Σ_b tables[start + b × height + a] × pool[source + b]`` for a
    below 4. Rows past the table's height land in padding. Numba vectorises loops, but not this.
    Nothing may write to `tables`: that promise lets their loads move out of a loop over links.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        _, to, source, _, start, height, width, weight = values
        pool, tables = (
            context.make_array(signature.args[k])(context, builder, values[k]).data for k in (0, 3)
        )
        vector = ir.VectorType(ir.DoubleType(), VECTOR)

        def at(array: Any, index: Any) -> Any:
            return builder.bitcast(builder.gep(array, [index]), vector.as_pointer())

        def add_scaled(total: Any, terms: Any, factor: Any) -> Any:
            factors = vector(None)
            for lane in range(VECTOR):
                factors = builder.insert_element(factors, factor, cgutils.int32_t(lane))
            product = builder.fmul(terms, factors, flags=["contract"])
            return builder.fadd(total, product, flags=["contract"])

        total = cgutils.alloca_once_value(builder, vector([-0.0] * VECTOR))
        with cgutils.for_range(builder, width) as loop:
            column = at(tables, builder.add(start, builder.mul(loop.index, height)))
            share = builder.load(builder.gep(pool, [builder.add(source, loop.index)]))
            terms = builder.load(column, align=8)
            terms.set_metadata("invariant.load", builder.module.add_metadata([]))
            builder.store(add_scaled(builder.load(total), terms, share), total)
        before = builder.load(at(pool, to), align=8)
        builder.store(add_scaled(before, builder.load(total), weight), at(pool, to), align=8)
        return context.get_dummy_value()

    index = types.intp
    return types.none(pool, index, index, tables, index, index, index, types.float64), emit


def _emit_prefetch(typing: Any, pool: Any, slot: Any) -> Any:
    """``(pool, slot)`` asks for a slot's cache line, and does not wait for it."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(pool)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(prefetch, [address, *map(cgutils.int32_t, (0, 3, 1))])  # read, keep, data
        return context.get_dummy_value()

    return types.none(pool, types.intp), emit


_add_product: Callable[..., None] = intrinsic(_emit_add_product)
_prefetch: Callable[[Floats, int], None] = intrinsic(_emit_prefetch)
