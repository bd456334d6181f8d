"""What every result shares: ``to_dict()``, a readable ``repr`` and notebook display."""

import dataclasses
import html
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

_CONVERTED_AT_ONCE = 1 << 20  # numbers, between which Ctrl-C is heard
SHOWN_ROWS = 20


class Summary(NamedTuple):
    """A result as a person sees it. `rows` may be lazy: only the first few are read."""

    title: str
    header: Sequence[str] = ()
    rows: Iterable[Sequence[object]] = ()
    notes: Sequence[str] = ()


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Base of results. Declare each with ``@dataclass(frozen=True, eq=False, repr=False)``.

    A field with ``repr=False`` is working data, such as a covariance, that `to_dict` leaves out.
    """

    def _summary(self) -> Summary:
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """The fields as lists, numbers and strings, ready for JSON. NaN and ±inf become None."""
        return {f.name: plain(getattr(self, f.name)) for f in dataclasses.fields(self) if f.repr}

    def __repr__(self) -> str:
        summary = self._summary()
        table = _shown_cells(summary)
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = [
            "  ".join(
                [first.ljust(widths[0]), *map(str.rjust, rest, widths[1:], strict=True)]
            ).rstrip()
            for first, *rest in table
        ]
        return "\n".join([summary.title, *lines, *summary.notes])

    def _repr_html_(self) -> str:
        summary = self._summary()
        rows = "".join(
            _tag("tr", "".join(_tag("td" if index else "th", html.escape(cell)) for cell in row))
            for index, row in enumerate(_shown_cells(summary))
        )
        notes = "".join(_tag("p", html.escape(note)) for note in summary.notes)
        title = _tag("b", html.escape(summary.title))
        # The class stops Jupyter from typesetting a name with dollar signs as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore">{title}{_tag("table", rows)}{notes}</div>'
        )


def summary_of(result: Result) -> Summary:
    """What a result's ``repr`` shows, with every row, for a caller that lays it out itself."""
    return result._summary()


def plain(value: Any) -> Any:
    """Convert results and arrays, however nested, to what strict JSON can hold."""
    if isinstance(value, Result):
        return value.to_dict()
    if isinstance(value, np.ndarray) and value.size > _CONVERTED_AT_ONCE:
        if (height := _CONVERTED_AT_ONCE * len(value) // value.size) <= 1:
            return [plain(row) for row in value]
        return [*plain(value[at : at + height]) for at in range(0, len(value), height)]
    if isinstance(value, np.ndarray | np.generic):
        exact = value.dtype.kind in "biuU" or (value.dtype.kind == "f" and np.isfinite(value).all())
        return value.tolist() if exact else plain(value.tolist())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return [plain(item) for item in value]
    return str(value) if isinstance(value, Fraction) else value


def printable(text: str) -> str:
    """Spell out control characters, so that a name cannot move or recolour a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\xa0" else repr(c)[1:-1] for c in text)


def _shown_cells(summary: Summary) -> list[list[str]]:
    if not summary.header:
        return []
    rows = list(itertools.islice(summary.rows, SHOWN_ROWS + 1))
    if len(rows) > SHOWN_ROWS:
        rows[-1] = ["…"] * len(summary.header)
    return [[_cell(value) for value in row] for row in [summary.header, *rows]]


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value + 0.0:.6g}"
    return printable(str(value))


def _tag(name: str, content: str) -> str:
    return f"<{name}>{content}</{name}>"
