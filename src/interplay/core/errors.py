"""The errors that Interplay raises on purpose, and help with their wording."""

from collections.abc import Iterable


class InterplayError(Exception):
    """Base class. The message names the cause and, where there is one, the remedy."""


class InputError(InterplayError, ValueError):
    """A file, array or option that cannot be used as given."""


class LimitError(InputError):
    """An input past one of the stated limits of size."""


class SolverError(InterplayError, RuntimeError):
    """A solver could not certify its answer."""


def quote(name: object) -> str:
    """Quote a name or a path as it was written, but with its control characters spelt out."""
    return repr(str(name)).replace("\\\\", "\\")


def name_some(names: Iterable[object], most: int = 5) -> str:
    """Quote the first few names for a message: ``'a', 'b' and 3 more``."""
    every = list(names)
    quoted = list(map(quote, every[:most]))
    if len(every) > most:
        quoted.append(f"{len(every) - most:,} more")
    return " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))


def counted(count: float, noun: str, plural: str | None = None) -> str:
    """A number with its noun: ``1 match``, ``2,000 matches``."""
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"
