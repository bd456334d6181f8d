"""Printing tables, sentences and JSON. Users' text is never read as markup or control codes."""

import json
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

from rich.cells import cell_len

from interplay.core.results import printable


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], left: Sequence[str]) -> None:
    """Align the columns, those named in `left` leftwards. No cell is cut, so grep works."""
    table = [[printable(cell) for cell in row] for row in [header, *rows]]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    table.insert(1, ["-" * width for width in widths])
    for row in table:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = (c + gaps[k] if header[k] in left else gaps[k] + c for k, c in enumerate(row))
        print("  ".join(cells).rstrip())


def print_sentences(sentences: Iterable[str], bullet: str = "") -> None:
    """One sentence to a line, wrapped only for a terminal."""
    width = min(shutil.get_terminal_size().columns, 100) if sys.stdout.isatty() else sys.maxsize
    for sentence in sentences:
        text = bullet + printable(sentence)
        print(
            textwrap.fill(text, width, subsequent_indent=" " * len(bullet), break_on_hyphens=False)
        )


def print_json(document: object) -> None:
    """Strict JSON."""
    # In pieces, since Ctrl-C cannot stop `json.dumps`.
    print("".join(json.JSONEncoder(indent=2, allow_nan=False).iterencode(document)))


def saved(*paths: Path | None) -> list[str]:
    """A sentence for each file that was written."""
    return [f"Saved {path}." for path in paths if path is not None]


def complain(message: str) -> None:
    """Print an error to standard error."""
    print("Error:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
