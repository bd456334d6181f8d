"""How a case of the wide benchmark is declared."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Rival:
    """Another tool on the same input. `agrees` gets our answer and the rival's."""

    name: str
    call: Callable[[], Any]
    agrees: Callable[[Any, Any], bool]


@dataclass(frozen=True)
class Call:
    """A call of the library, with its input already made."""

    ours: Callable[[], Any]
    rivals: Sequence[Rival] = ()


@dataclass(frozen=True)
class Verb:
    """The words after ``interplay``. It runs as a process of its own, in the current folder."""

    words: Sequence[object]


@dataclass(frozen=True)
class Case:
    """One line of the table. See `case`."""

    name: str
    sizes: tuple[Any, Any, Any]
    unit: str
    needs: float
    covers: Sequence[str]
    build: Callable[[Any], Call | Verb] = field(repr=False)


def case(
    name: str,
    sizes: tuple[Any, Any, Any],
    unit: str,
    *,
    needs: float = 10,
    covers: Sequence[str] = (),
) -> Callable[[Callable[[Any], Call | Verb]], Case]:
    """Declare a function from a size to the work to time. It runs in an empty scratch folder.

    Args:
        name: The public name, such as ``alpharank``, ``plot.orbits`` or ``interplay rank``. What
            follows a comma tells cases apart: ``alpharank, three players``.
        sizes: Small; large; and ten times as large in entries, rows, runs or steps.
        unit: How a size reads, such as ``"{:,} agents"`` or ``"{0}×{0}"``.
        needs: How many times longer the job itself makes the last size than the one before: 10 if
            it is linear in the entries, and 32 for the factorisation of a dense matrix.
        covers: Other public names that the same call times.
    """
    return lambda build: Case(name, sizes, unit, needs, covers, build)
