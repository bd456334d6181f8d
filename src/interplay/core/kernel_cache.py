"""Numba's disk cache, made quick to read, and safe to share between processes and machines."""

import contextlib
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class KernelCache(FunctionCache):  # type: ignore[misc]
    """Stores each compiled signature of one kernel together with the key that it answers to.

    Numba numbers its files without a lock. Two processes that compile different signatures, or
    for different processors, can take the same number, and the index then points at the wrong
    machine code. Here that is a miss, and the next save mends it.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The compiled kernel, or None."""
        # Numba would import its whole compiler here, for 0.4 s. Stored code needs only the runtime.
        rtsys.initialize(context)
        key = self._index_key(signature, context.codegen())
        with contextlib.suppress(OSError):
            stored_key, code = self._cache_file.load(key) or (None, None)
            if stored_key == key:
                return self._impl.rebuild(context, code)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Store it if the disk allows. Otherwise the next process compiles it again."""
        if self._impl.check_cachable(compiled):
            key = self._index_key(signature, compiled.codegen)
            with contextlib.suppress(OSError):
                self._impl.locator.ensure_cache_path()
                self._cache_file.save(key, (key, self._impl.reduce(compiled)))
