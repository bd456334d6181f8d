"""Compile hot loops with Numba, and cache them safely on disk."""

import contextlib
import functools
import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast, overload

import numba
from numba.core import serialize

from interplay.core.kernel_cache import KernelCache

# Reassociation lets sums vectorise. Numba's full fastmath would also assume that nothing is
# infinite, and the logarithm of a zero probability is.
VECTORISE = {"reassoc", "contract", "nsz"}
_COMPILED = (numba.core.dispatcher.Dispatcher, numba.core.extending._Intrinsic)
# Numba calls this for each array that a kernel returns, and takes a Ctrl-C that lands in it for a
# `SystemError`. A cache in C runs no Python, so the interrupt waits for the caller.
serialize._numba_unpickle = functools.cache(serialize._numba_unpickle)


@overload
def kernel[Function: Callable[..., Any]](function: Function, /) -> Function: ...
@overload
def kernel[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """`numba.njit` without the GIL, with IEEE division, and with a cache that never goes stale.

    Numba watches only the file that holds a kernel, so an edit to a callee elsewhere would be
    missed. The cache entry is therefore named after the sources of every module whose kernels
    this one imports. Import callees by name, and keep a kernel's constants in its own file.
    """
    if function is None:
        return functools.partial(kernel, **options)
    function.__qualname__ += "_" + _source_digest(function.__module__)
    # Nothing calls a kernel from C, and the wrapper for that takes time to compile.
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled = numba.njit(**options)(function)
    # Numba would compile it anew for each integer constant that a caller passes.
    template = compiled.get_call_template
    compiled.get_call_template = lambda kinds, named: template(
        tuple(map(numba.types.unliteral, kinds)), named
    )
    with contextlib.suppress(RuntimeError):  # no writable folder: compile in every process
        compiled._cache = KernelCache(function)
    return compiled


@functools.cache
def _source_digest(module_name: str) -> str:
    """Digest of a module's source and, recursively, of the modules it takes kernels from."""
    module = sys.modules[module_name]
    callees = {value.__module__ for value in vars(module).values() if isinstance(value, _COMPILED)}
    digest = hashlib.sha256(Path(cast(str, module.__file__)).read_bytes())
    digest.update(Path(__file__).read_bytes() + numba.__version__.encode())
    for callee in sorted(callees - {module_name}):
        digest.update(_source_digest(callee).encode())
    return digest.hexdigest()[:12]
