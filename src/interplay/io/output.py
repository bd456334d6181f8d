"""Writing results: files that appear whole or not at all, and CSV that is safe to open."""

import atexit
import csv
import functools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from interplay.core.errors import InputError

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, a path that cannot be written or that is an input."""
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder.")
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path} is the input. Choose another name for the output.")


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` if no error occurs."""
    target = Path(path).resolve()
    check_output(target)
    scratch = target.with_name(f".{os.urandom(6).hex()}{target.suffix}")
    # The command exits without unwinding if Ctrl-C finds it in native code.
    remove = atexit.register(functools.partial(scratch.unlink, missing_ok=True))
    try:
        yield scratch
        scratch.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        remove()
        atexit.unregister(remove)


def write_csv(records: Sequence[Mapping[str, object]], stream: TextIO) -> None:
    """Write records as CSV. Text that a spreadsheet would run gets a leading apostrophe."""
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(records[0])
    writer.writerows(map(as_cell_text, record.values()) for record in records)


def as_cell_text(value: object) -> object:
    """A value for a CSV cell, which no spreadsheet takes for a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value
