"""Load the `lazy` imports of a user's function, for tools that would meet their placeholders."""

import contextlib
import importlib
import sys
from collections.abc import Iterator
from types import CodeType, LazyImportType
from typing import Any


def names_in(code: CodeType) -> Iterator[str]:
    """The globals and attributes that some code names, with those of the functions inside it."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant)


def loaded(namespace: dict[str, Any], name: str) -> Any:
    """A global, or None. A lazy one is imported and bound, as its first use would do."""
    if isinstance(found := namespace.get(name), LazyImportType):
        namespace[name] = found = found.resolve()
    return found


def load_submodules(package: str, names: list[str]) -> None:
    """Import the b of each ``lazy import package.b`` if it is named. Loading `package` does not."""
    for pending in list(sys.lazy_modules):
        first, *path = pending.split(".")
        if first == package and all(part in names for part in path):
            with contextlib.suppress(ImportError):  # functions that are pending are listed too
                importlib.import_module(pending)
