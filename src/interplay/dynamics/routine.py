"""Compiled functions that other compiled functions call by handle.

Numba cannot cache a loop that is specialised on the functions it calls. Its first-class functions
avoid that, but cost about 60 µs each on entry, and cannot sit in an array or carry data. A handle
can: a rule for each player is a table of handles, and one routine wraps another by holding its
handle.
"""

import array
import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import ArrayLike, NDArray

from interplay.core.arrays import Floats
from interplay.core.jit import kernel
from interplay.dynamics.compiling import BLOCK, DATA, RoutineCompiler

# Options of `kernel`: for one that allocates nothing, and for one that Python never calls either.
UNCOUNTED = {"_nrt": False, "pipeline_class": RoutineCompiler}
INTERNAL = UNCOUNTED | {"no_cpython_wrapper": True}
_MAPPED_AT_ONCE = 1 << 16  # numbers, so that a chunk stays in the cache


def routine[Function: Callable[..., Any]](function: Function) -> Function:
    """`kernel` for a function that only compiled code calls, and that allocates nothing.

    Without reference counts and a Python entry point it compiles in half the time, and threads
    do not contend for the counts. Sums are never reordered, so a lane's result is the same in a
    vector register as out of it.
    """
    return kernel(fastmath={"contract"}, **INTERNAL)(function)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A `routine` that LLVM copies into each call, where constant arguments unroll its loops."""
    return kernel(fastmath={"contract"}, forceinline=True, **INTERNAL)(function)


class Routine:
    """A compiled ``function(*blocks, numbers, indices)``, bound to its last two arguments.

    By convention the blocks are the inputs, then the output, then scratch space. A routine is
    read-only, so threads share it. It cannot be pickled: keep what it was built from.

    Args:
        function: A `routine` or `kernel` that returns nothing. It is compiled here if need be.
        numbers: Its floats. A contiguous array is not copied.
        indices: Its integers, likewise.
        parts: Routines that it calls. Their handles are put before `indices`.
        rows: How many rows it writes, if Python is to call it.
        scratch: How many rows of scratch space it needs, that of its parts included.

    Attributes:
        handle: What `call` takes. It is valid while this object lives.
    """

    def __init__(
        self,
        function: Callable[..., None],
        numbers: ArrayLike = (),
        indices: ArrayLike = (),
        *,
        parts: Sequence[Routine] = (),
        rows: int = 0,
        scratch: int = 0,
    ) -> None:
        floats = np.ascontiguousarray(numbers, np.float64)
        integers = np.ascontiguousarray(indices, np.int64).ravel()
        if parts:
            integers = np.concatenate([[part.handle for part in parts], integers])
        data = (_address(floats), floats.size, _address(integers), integers.size)
        record = array.array("q", (*_entry_point(function), *data))
        self._alive = (record, floats, integers, parts)
        self.handle: int = record.buffer_info()[0]
        self.rows, self.scratch = rows, scratch

    def __reduce__(self) -> Any:
        raise TypeError("A Routine holds addresses, so it cannot be pickled or copied.")

    def __call__(self, *inputs: Floats) -> Floats:
        """Run ``function(*inputs, out, scratch, …)`` on blocks, and return `out`."""
        lanes = inputs[0].shape[1]
        out = np.empty((self.rows, lanes))
        blocks = [np.require(block, np.float64, ["C", "W"]) for block in inputs]
        run(self.handle, *blocks, out, np.empty((self.scratch, lanes)))
        return out

    def map(self, points: Floats) -> Floats:
        """Apply a routine of one input to each point: ``(..., inputs)`` to ``(..., rows)``."""
        return in_pieces(self, points, spare=self.rows + self.scratch)


def in_pieces(function: Callable[..., Floats], *points: Floats, spare: int = 0) -> Floats:
    """Apply a function of blocks to ``(..., rows)`` arrays, with one of their points in each lane.

    It takes a few at a time, so that Ctrl-C is heard, and they stay in the cache together with the
    `spare` rows that the function needs. Its last axis is the lanes, and is moved to the front.
    """
    flat = [own.reshape(-1, own.shape[-1]) for own in points]
    lanes = max(1, _MAPPED_AT_ONCE // (sum(own.shape[1] for own in flat) + spare))
    for first in range(0, len(flat[0]) or 1, lanes):
        found = function(*(np.ascontiguousarray(own[first : first + lanes].T) for own in flat)).T
        if not first:
            order: Any = "F" if np.isfortran(flat[0]) else "C"  # a block's transpose stays one
            out = np.empty((len(flat[0]), *found.shape[1:]), order=order)
        out[first : first + lanes] = found
    return out.reshape(points[0].shape[:-1] + out.shape[1:])


def _address(values: NDArray[Any]) -> int:
    return values.size and int(values.ctypes.data)


@functools.cache
def _entry_point(function: Any) -> tuple[int, int]:
    """The address of a function's machine code, and how many blocks it takes."""
    blocks = len(inspect.signature(function.py_func).parameters) - len(DATA)
    arguments = (BLOCK,) * blocks + DATA
    function.compile(arguments)
    compiled = function.overloads[arguments]
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name), blocks


def _emit_view(context: Any, builder: Any, kind: Any, data: Any, shape: list[Any]) -> Any:
    """Emit a C-ordered array of 8-byte items over memory that it does not own."""
    view = context.make_array(kind)(context, builder)
    item = context.get_constant(types.intp, 8)
    strides = [builder.mul(size, item) for size in shape[1:]] + [item]
    start = data(view.data.type)
    context.populate_array(
        view, data=start, shape=shape, strides=strides, itemsize=item, meminfo=None
    )
    return view._getvalue()


def _call(typing: Any, handle: Any, *blocks: Any) -> Any:
    """In compiled code, ``call(handle, *blocks)`` runs a `Routine`. Its exceptions propagate."""
    if not isinstance(handle, types.Integer) or any(block != BLOCK for block in blocks):
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        record = builder.inttoptr(values[0], cgutils.intp_t.as_pointer())
        code, arity, *data = (builder.load(cgutils.gep(builder, record, k)) for k in range(6))
        convention = context.call_conv
        with cgutils.if_unlikely(
            builder, builder.icmp_signed("!=", arity, arity.type(len(blocks)))
        ):
            convention.return_user_exc(builder, TypeError, ("Wrong number of blocks in a call.",))
        arguments = cgutils.unpack_tuple(builder, values[1]) + [
            _emit_view(context, builder, kind, functools.partial(builder.inttoptr, address), [size])
            for kind, address, size in zip(DATA, data[::2], data[1::2], strict=True)
        ]
        kinds = blocks + DATA
        target = builder.inttoptr(
            code, convention.get_function_type(types.none, kinds).as_pointer()
        )
        status, _ = convention.call_function(builder, target, types.none, kinds, arguments)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return context.get_dummy_value()

    return types.none(types.int64, types.StarArgTuple.from_types(blocks)), emit


def _window(typing: Any, block: Any, first: Any, rows: Any, members: Any) -> Any:
    """In compiled code, ``window(block, first, rows, members)`` is a view of part of a block.

    It is ``block[first : first + rows * members].reshape(rows, -1)``, free and unchecked.
    """
    if block != BLOCK:
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        whole = context.make_array(BLOCK)(context, builder, values[0])
        lanes = builder.extract_value(whole.shape, 1)
        start = builder.gep(whole.data, [builder.mul(values[1], lanes)])
        shape = [values[2], builder.mul(values[3], lanes)]
        return _emit_view(context, builder, BLOCK, functools.partial(builder.bitcast, start), shape)

    return BLOCK(BLOCK, types.intp, types.intp, types.intp), emit


def _keep_small(typing: Any) -> Any:
    """In compiled code, ``keep_small()`` keeps the function's loops from being vectorised.

    Numba optimises a function anew inside each of its callers. Where loops are short or full of
    branches, their vectorised and unrolled copies gain nothing, and cost seconds of that.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.function.attributes.add("optsize")
        return context.get_dummy_value()

    return types.none(), emit


call: Callable[..., None] = intrinsic(_call)
keep_small: Callable[[], None] = intrinsic(_keep_small)
window: Callable[[Floats, int, int, int], Floats] = intrinsic(_window)


@kernel
def run(handle: int, *blocks: Floats) -> None:
    """`call` from Python, without the GIL."""
    call(handle, *blocks)
