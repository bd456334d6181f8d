"""Files as bytes and as text, with failures that name the file."""

import codecs
import contextlib
import functools
import gzip
import io
import re
import tempfile
import zlib
from pathlib import Path

from interplay.core.errors import InputError, LimitError
from interplay.core.limits import check_limit
from interplay.evaluation.journal import is_journal

HEAD_BYTES = 1 << 16
MAX_HELD_BYTES = 1 << 31
MAX_COPIED_BYTES = 1 << 36
# Logs shrink some tens of times, and nothing but one byte over and over a thousand times.
MAX_EXPANSION, ANY_EXPANSION_BYTES = 500, 1 << 27
OTHER_ARCHIVES = (".zip", ".7z", ".bz2", ".xz", ".zst", ".rar", ".tar", ".tgz")


def format_of(path: Path) -> str:
    """The extension that gives a file's format: ``csv`` for ``Games.CSV.gz``."""
    return Path(path.name.lower().removesuffix(".gz")).suffix.removeprefix(".")


class Scratch(contextlib.ExitStack):
    """A private folder that is made on first use, and removed on exit."""

    @functools.cached_property
    def folder(self) -> Path:
        """Where to put copies of a source."""
        return Path(self.enter_context(tempfile.TemporaryDirectory(prefix="interplay-")))


def plain_file(path: Path, scratch: Scratch) -> Path:
    """An uncompressed file that can be read twice: `path` itself, or a copy in `scratch`."""
    if f".{format_of(path)}" in OTHER_ARCHIVES:
        raise InputError("The file is an archive. Unpack it first: only gzip is read as it is.")
    packed = path.suffix.lower() == ".gz"
    # DuckDB takes a backslash for a separator, and has no way to spell bytes that are not text.
    absolute = path.absolute()
    awkward = re.search(r"[\\\ud800-\udfff]", absolute.as_posix())
    try:
        with path.open("rb") as raw:
            if path.is_file() and not (packed or awkward):
                return absolute
            stream = gzip.GzipFile(fileobj=raw) if packed else raw
            copy = scratch.folder / f"unpacked.{format_of(path)}"
            with copy.open("wb") as target:
                while target.write(stream.read(1 << 20)):
                    check_limit(target.tell(), MAX_COPIED_BYTES, "bytes", "Give a plain file.")
                    if packed and raw.seekable():
                        check_expansion(raw.tell(), target.tell())
            return copy
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"The file cannot be read: {reason}.") from None


def check_expansion(packed: int, unpacked: int) -> None:
    """Refuse compressed bytes that swell as no real data does."""
    if unpacked > max(ANY_EXPANSION_BYTES, MAX_EXPANSION * packed):
        raise LimitError(
            f"The file unpacks to over {MAX_EXPANSION} times its size, which is past the limit. "
            "If it really holds data, save that as plain text."
        )


def journal_bytes(path: Path) -> bytes | None:
    """What a tournament's journal holds at this moment, or None for any other file."""
    with path.open("rb") as stream:
        return _held_bytes(path) if is_journal(stream.read(HEAD_BYTES)) else None


def text_start(path: Path) -> str:
    """The first `HEAD_BYTES` characters of a UTF-8 file. Every line ends in a line feed."""
    with path.open(encoding="utf-8-sig") as text:
        return text.read(HEAD_BYTES)


def open_unmarked(path: Path) -> io.BufferedReader:
    """A file's bytes, past any byte-order mark of UTF-8."""
    stream = path.open("rb")
    if stream.read(3) != codecs.BOM_UTF8:
        stream.seek(0)
    return stream


def open_text(path: Path) -> io.TextIOWrapper:
    """The text of a UTF-8 file. Every line ends in a line feed."""
    return io.TextIOWrapper(io.BytesIO(_held_bytes(path)), "utf-8-sig")


def _held_bytes(path: Path) -> bytes:
    remedy = "Only a tidy CSV, JSON or Parquet log may be larger. Mend or split the file."
    check_limit(path.stat().st_size, MAX_HELD_BYTES, "bytes of text", remedy)
    return path.read_bytes()
