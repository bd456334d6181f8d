"""Work on several lanes of a block at once, in vector registers.

The compiler vectorises only an innermost loop, so a sum over rows would go through memory once for
each row. Here the lanes are the outer loop, and what passes from row to row stays in registers::

    @lanewise
    def _sum(lanes, x, out):
        total = filled(lanes, 0.0)
        for row in range(len(x)):
            total += x[row, lanes]
        out[0, lanes] = total

    across(_sum, x.shape[1], x, out)

`lanes` works like a slice, and its numbers like a short array with ``+ - * /`` and `max`. The body
is compiled for each of `WIDTHS`, and gives a lane the same result in all of them.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from interplay.core.arrays import Floats
from interplay.core.jit import kernel
from interplay.dynamics.compiling import BLOCK
from interplay.dynamics.crew import emit_shared, share  # noqa: F401 (`kernel` follows it)
from interplay.dynamics.routine import INTERNAL

WIDTHS = (16, 4, 1)
_LANES_FOR_A_THREAD = 4096


class _Lanes(types.Type):  # type: ignore[misc]
    """So many adjacent lanes. A value is the number of the first."""

    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Lanes{width}")


class _Pack(types.Type):  # type: ignore[misc]
    """A number for each of so many lanes."""

    def __init__(self, width: int) -> None:
        self.vector = ir.VectorType(ir.DoubleType(), width)
        super().__init__(f"Pack{width}")


register_model(_Lanes)(lambda known, kind: models.PrimitiveModel(known, kind, cgutils.intp_t))
register_model(_Pack)(lambda known, kind: models.PrimitiveModel(known, kind, kind.vector))


def lanewise[Function: Callable[..., Any]](function: Function) -> Function:
    """Declare a body ``function(lanes, …)`` for `across`."""
    return kernel(forceinline=True, **INTERNAL)(function)


def _loop_over_lanes(shared: bool) -> Callable[..., None]:
    """In compiled code, ``across(body, count, *rest)`` runs ``body(lanes, *rest)`` on all lanes.

    With `across_threads`, a `crew` shares them if they are many. It takes longer to compile.
    """

    def across(typing: Any, body: Any, count: Any, *rest: Any) -> Any:
        calls = {w: typing.resolve_function_type(body, (_Lanes(w), *rest), {}) for w in WIDTHS}

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            count, word, widest = values[1], values[1].type, WIDTHS[0]

            def loop(builder: Any, first: Any, end: Any, arguments: Any, width: int) -> None:
                with cgutils.for_range_slice(builder, first, end, word(width)) as (lanes, _):
                    context.get_function(body, calls[width])(builder, [lanes, *arguments])

            def packs(builder: Any, first: Any, last: Any, arguments: Any) -> None:
                first, end = (builder.mul(pack, word(widest)) for pack in (first, last))
                loop(builder, first, end, arguments, widest)

            first = word(0)
            if shared:
                many = builder.icmp_signed(">=", count, word(2 * _LANES_FOR_A_THREAD))
                with cgutils.if_unlikely(builder, many):
                    sizes = [builder.udiv(count, word(n)) for n in (widest, _LANES_FOR_A_THREAD)]
                    emit_shared(context, builder, packs, sizes[0], sizes[1], values[2])
                first = builder.select(many, builder.and_(count, word(-widest)), first)
            for width in WIDTHS:
                end = builder.and_(count, word(-width))
                loop(builder, first, end, cgutils.unpack_tuple(builder, values[2]), width)
                first = end
            return context.get_dummy_value()

        return types.none(body, types.intp, types.StarArgTuple.from_types(rest)), emit

    return cast(Callable[..., None], intrinsic(across))


def _filled(typing: Any, lanes: Any, number: Any) -> Any:
    """In compiled code, ``filled(lanes, number)`` is that number in each of the lanes."""
    pack = _Pack(lanes.width)
    return pack(lanes, types.float64), lambda _, builder, __, args: _spread(builder, args[1], pack)


across, across_threads = _loop_over_lanes(shared=False), _loop_over_lanes(shared=True)
filled: Callable[[slice, float], Floats] = intrinsic(_filled)


def _spread(builder: Any, value: Any, pack: _Pack) -> Any:
    """Emit a pack from a pack or a float."""
    if value.type == pack.vector:
        return value
    first = builder.insert_element(pack.vector(None), value, cgutils.int32_t(0))
    return builder.shuffle_vector(
        first, first, ir.VectorType(cgutils.int32_t, pack.vector.count)(None)
    )


def _arithmetic(emit: Callable[..., Any], *functions: Any) -> None:
    """Let these functions take two packs, or a pack and a float."""

    def result(a: Any, b: Any) -> Any:
        kinds = {a, b} - {types.float64}
        return kinds.pop() if [type(kind) for kind in kinds] == [_Pack] else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *(_spread(builder, value, signature.return_type) for value in values))

    for function in functions:
        type_callable(function)(lambda _: result)
        for kinds in ((_Pack, _Pack), (_Pack, types.Float), (types.Float, _Pack)):
            lower_builtin(function, *kinds)(lower)


_FUSED = ["contract"]
_arithmetic(lambda builder, a, b: builder.fadd(a, b, flags=_FUSED), operator.add, operator.iadd)
_arithmetic(lambda builder, a, b: builder.fsub(a, b, flags=_FUSED), operator.sub, operator.isub)
_arithmetic(lambda builder, a, b: builder.fmul(a, b, flags=_FUSED), operator.mul, operator.imul)
_arithmetic(lambda builder, a, b: builder.fdiv(a, b), operator.truediv)
_arithmetic(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", b, a), b, a), max)

_PLACES = {types.Tuple((types.intp, _Lanes(width))): _Pack(width) for width in WIDTHS}


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Emit a pointer to ``block[row, lanes]``. Nothing is checked, and a row is never negative."""
    block = context.make_array(BLOCK)(context, builder, values[0])
    row, lane = cgutils.unpack_tuple(builder, values[1])
    offset = builder.add(builder.mul(row, builder.extract_value(block.shape, 1)), lane)
    pack = _PLACES[signature.args[1]]
    return builder.bitcast(builder.gep(block.data, [offset]), pack.vector.as_pointer())


def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_address(context, builder, signature, values), align=8)


def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store(values[2], _address(context, builder, signature, values), align=8)
    return context.get_dummy_value()


type_callable(operator.getitem)(lambda _: lambda block, place: _PLACES.get(place))
type_callable(operator.setitem)(
    lambda _: lambda block, place, pack: types.none if _PLACES.get(place) == pack else None
)
for _place, _pack in _PLACES.items():
    lower_builtin(operator.getitem, BLOCK, _place)(_load)
    lower_builtin(operator.setitem, BLOCK, _place, _pack)(_store)
