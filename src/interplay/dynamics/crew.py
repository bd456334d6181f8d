"""Threads that share the long loops of one run, from within compiled code.

A thread that has a `crew` cuts such a loop into a range for each member; any other runs it whole.
So its result must not depend on the cuts. Its body must not raise, or share a loop itself.

Numba's own pools will not do: one aborts when two threads use it, and another after a fork. These
helpers live for one call, and wait on the locks of Python's C API, which need no GIL.
"""

import contextlib
import ctypes
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from interplay.core.arrays import Floats, Ints
from interplay.core.jit import kernel
from interplay.dynamics.routine import Routine, call, routine

_MOST_THREADS = 8  # more would only wait for memory
_TRIES = 2_000  # at a lock before sleeping on it, as the next loop comes sooner than a wake-up
# The board has a seat for each thread. The leader's holds the loop, and a helper's its part in it.
_SEAT = 8
_LEAD, _WORK, _ARGUMENTS, _COUNT, _MOST_PARTS = range(5)
_GO, _DONE, _FIRST, _LAST = range(4)
_WORK_TAKES = (types.intp,) * 3  # first, last, and the address of the other arguments


def _python(name: str, *arguments: int) -> int:
    """Call a function of Python's C API that takes addresses."""
    kind = ctypes.PYFUNCTYPE(ctypes.c_ssize_t, *[ctypes.c_void_p] * len(arguments))
    return int(kind((name, ctypes.pythonapi))(*arguments))


# Each thread finds its board under this key. Cached code knows the key by name.
_KEY, _KEY_NAME = _python("PyThread_tss_alloc"), "interplay_crew"
_python("PyThread_tss_create", _KEY)
binding.add_symbol(_KEY_NAME, _KEY)
_acquire = types.ExternalFunction("PyThread_acquire_lock", types.intc(types.intp, types.intc))
_release = types.ExternalFunction("PyThread_release_lock", types.none(types.intp))
_give_way = types.ExternalFunction(
    "SwitchToThread" if os.name == "nt" else "sched_yield", types.intc()
)


@contextlib.contextmanager
def crew(threads: int) -> Iterator[None]:
    """Let so many threads, this one included, share the loops that this one comes to.

    Not for the main thread, where Ctrl-C could land in the cleaning up, and leave later loops to
    write to a board that has been freed.
    """
    if threads < 2:
        yield
        return
    board = np.zeros((min(threads, _MOST_THREADS), _SEAT), np.int64)
    lead = Routine(_lead, (), board)
    board[0, _LEAD] = lead.handle
    with contextlib.ExitStack() as stack:
        for seat in board[1:]:
            for lock in (_GO, _DONE):
                seat[lock] = address = _python("PyThread_allocate_lock")
                _python("PyThread_acquire_lock", address, 0)
            helper = threading.Thread(target=_serve, args=[board[0], seat], daemon=True)
            stack.callback(_dismiss, helper, seat)
            with contextlib.suppress(RuntimeError):  # no thread to be had: the leader stands in
                helper.start()
        stack.callback(_python, "PyThread_tss_set", _KEY, _python("PyThread_tss_get", _KEY))
        _python("PyThread_tss_set", _KEY, board.ctypes.data)
        yield


def _serve(loop: Ints, seat: Ints) -> None:
    _help(loop, seat)
    _python("PyThread_acquire_lock", int(seat[_DONE]), 0)
    for lock in (_GO, _DONE):
        _python("PyThread_free_lock", int(seat[lock]))


def _dismiss(helper: threading.Thread, seat: Ints) -> None:
    seat[_LAST] = -1
    _python("PyThread_release_lock", int(seat[_GO]))
    if helper.is_alive():
        helper.join()


@routine
def _lead(_: Floats, board: Ints) -> None:
    count, parts = board[_COUNT], min(len(board) // _SEAT, board[_MOST_PARTS])
    for part in range(1, parts):
        board[part * _SEAT + _FIRST] = count * part // parts
        board[part * _SEAT + _LAST] = count * (part + 1) // parts
        _release(board[part * _SEAT + _GO])
    _work(board[_WORK], 0, count // parts, board[_ARGUMENTS])
    for seat in range(_SEAT, parts * _SEAT, _SEAT):
        if _acquire(board[seat + _GO], 0):  # the helper has no core, or was lost in a fork
            _work(board[_WORK], board[seat + _FIRST], board[seat + _LAST], board[_ARGUMENTS])
        else:
            _wait(board[seat + _DONE])


@kernel
def _help(loop: Ints, seat: Ints) -> None:
    while True:
        _wait(seat[_GO])
        if seat[_LAST] < 0:
            return
        _work(loop[_WORK], seat[_FIRST], seat[_LAST], loop[_ARGUMENTS])
        _release(seat[_DONE])


@routine
def _wait(lock: int) -> None:
    tries = 0
    while not _acquire(lock, tries > _TRIES):
        _give_way()  # on a busy machine, the other thread may need this very core
        tries += 1


def _emit_work(typing: Any, work: Any, first: Any, last: Any, arguments: Any) -> Any:
    """Run a range of the loop that `emit_shared` put at the address `work`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = context.call_conv.get_function_type(types.none, _WORK_TAKES)
        work = builder.inttoptr(values[0], kind.as_pointer())
        context.call_conv.call_function(builder, work, types.none, _WORK_TAKES, values[1:])
        return context.get_dummy_value()

    return types.none(types.intp, *_WORK_TAKES), emit


def emit_shared(
    context: Any,
    builder: Any,
    emit_range: Callable[[Any, Any, Any, Sequence[Any]], object],
    count: Any,
    most_parts: Any,
    arguments: Any,
) -> None:
    """Emit a shared loop. ``emit_range(builder, first, last, arguments)`` emits a range of it."""
    module, convention, word = builder.module, context.call_conv, count.type
    kind = convention.get_function_type(types.none, _WORK_TAKES)
    work = ir.Function(module, kind, module.get_unique_name("shared"))
    work.linkage = "internal"
    work.attributes.add("noinline")
    inner = ir.IRBuilder(work.append_basic_block())
    first, last, address = convention.get_arguments(work)
    given = inner.load(inner.inttoptr(address, arguments.type.as_pointer()))
    emit_range(inner, first, last, cgutils.unpack_tuple(inner, given))
    convention.return_native_none(inner)

    address = builder.ptrtoint(cgutils.alloca_once_value(builder, arguments), word)
    key = module.globals.get(_KEY_NAME) or ir.GlobalVariable(module, word, _KEY_NAME)
    look_up = ir.FunctionType(word.as_pointer(), [key.type])
    board = builder.call(cgutils.get_or_insert_function(module, look_up, "PyThread_tss_get"), [key])
    with builder.if_else(cgutils.is_null(builder, board)) as (alone, together):
        with alone:
            convention.call_function(
                builder, work, types.none, _WORK_TAKES, [word(0), count, address]
            )
        with together:
            loop = (builder.ptrtoint(work, word), address, count, most_parts)
            for place, value in enumerate(loop, _WORK):
                builder.store(value, cgutils.gep(builder, board, place))
            caller = context.typing_context.resolve_value_type(call)
            lead = caller.get_call_type(context.typing_context, (types.int64,), {})
            nothing = context.make_tuple(builder, lead.args[1], [])
            context.get_function(caller, lead)(builder, [builder.load(board), nothing])


def _share(typing: Any, body: Any, count: Any, most_parts: Any, *rest: Any) -> Any:
    """In compiled code, ``share(body, count, most_parts, *rest)`` is a shared loop.

    It runs ``body(first, last, *rest)`` on ranges that cover ``range(count)``.
    """
    ranged = typing.resolve_function_type(body, (types.intp, types.intp, *rest), {})

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def emit_range(inner: Any, first: Any, last: Any, arguments: Sequence[Any]) -> None:
            context.get_function(body, ranged)(inner, [first, last, *arguments])

        _, count, most_parts, arguments = values
        with builder.if_else(builder.icmp_signed("<", most_parts, count.type(2))) as (brief, long):
            with brief:
                emit_range(builder, count.type(0), count, cgutils.unpack_tuple(builder, arguments))
            with long:
                emit_shared(context, builder, emit_range, count, most_parts, arguments)
        return context.get_dummy_value()

    return types.none(body, types.intp, types.intp, types.StarArgTuple.from_types(rest)), emit


_work: Callable[[int, int, int, int], None] = intrinsic(_emit_work)
share: Callable[..., None] = intrinsic(_share)
