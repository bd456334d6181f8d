"""Writing results: files that appear whole or not at all, and CSV that is safe to open."""

import atexit
import csv
import functools
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from interplay.core.errors import InputError

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, a path that cannot be written or that is an input."""
    with _naming(path):
        folder = Path(os.path.realpath(path)).parent
        with suppress(FileNotFoundError, NotADirectoryError):
            path.stat()  # from Python 3.14, `exists` hides every fault, such as too long a name
        if path.is_dir():
            raise InputError(f"Cannot write {path}: it is a folder.")
        if path.exists():
            sources = (Path(os.path.expanduser(source)) for source in inputs)  # noqa: PTH111
            if any(os.path.exists(source) and path.samefile(source) for source in sources):  # noqa: PTH110
                raise InputError(f"{path} is the input. Choose another name for the output.")
            if not os.access(path, os.W_OK):
                raise InputError(f"Cannot write {path}: it is read-only.")
        if _is_stream(path):
            return
        if not folder.is_dir():
            shown = folder if path.is_symlink() else path.parent
            raise InputError(f"Cannot write {path}: there is no folder {shown}.")
        if not os.access(folder, os.W_OK):
            raise InputError(f"Cannot write {path}: its folder is read-only.")


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` if no error occurs.

    A link is followed, and a replaced file keeps its permissions. A pipe or a device is not
    replaced, but gets the finished contents.
    """
    check_output(named := Path(path))
    with _naming(named):
        if _is_stream(named):
            with tempfile.TemporaryDirectory(prefix="interplay-") as folder:
                yield (scratch := Path(folder, f"whole{named.suffix}"))
                with scratch.open("rb") as finished, named.open("ab") as stream:
                    shutil.copyfileobj(finished, stream)
            return
        target = Path(os.path.realpath(named))
        scratch = target.with_name(f".{os.urandom(6).hex()}{named.suffix}")
        # The command exits without unwinding if Ctrl-C finds it in native code.
        remove = atexit.register(functools.partial(scratch.unlink, missing_ok=True))
        try:
            if replaces := target.exists():
                scratch.touch(0o600)  # a private file is not on show while it is written
            yield scratch
            if replaces:
                shutil.copymode(target, scratch)
            scratch.replace(target)
        finally:
            remove()
            atexit.unregister(remove)


def _is_stream(path: Path) -> bool:
    """Whether it is a pipe or a device, or leads to the file that standard output is sent to."""
    if not path.exists():
        return False
    with suppress(OSError):
        if path.is_symlink() and os.path.samestat(path.stat(), os.fstat(1)):
            return True
    return not path.is_file()


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None


def write_csv(records: Sequence[Mapping[str, object]], stream: TextIO) -> None:
    """Write records as CSV. Text that a spreadsheet would run gets a leading apostrophe."""
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(records[0])
    writer.writerows(map(as_cell_text, record.values()) for record in records)


def as_cell_text(value: object) -> object:
    """A value for a CSV cell, which no spreadsheet takes for a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value
