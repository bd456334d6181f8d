"""Files as bytes and as text, with failures that name the file."""

import contextlib
import functools
import gzip
import io
import math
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
# What spreadsheets and shells write, commonest first. The full list holds many more lookalikes.
ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1250", "cp1251", "cp932", "cp949", "gb18030", "big5"]
NEAR_SCORES = 0.06
OTHER_ARCHIVES = (".zip", ".7z", ".bz2", ".xz", ".zst", ".rar", ".tar", ".tgz")


def format_of(path: Path) -> str:
    """The extension that gives a file's format: ``csv`` for ``Games.CSV.gz``."""
    return Path(path.name.lower().removesuffix(".gz")).suffix.removeprefix(".")


class Scratch(contextlib.ExitStack):
    """A private folder that is made on first use, and removed on exit."""

    @functools.cached_property
    def folder(self) -> Path:
        """Where to put copies of a source, and whatever outgrows memory."""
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


def open_text(path: Path, *, head: bool = False) -> io.TextIOWrapper:
    """A file's text, or with `head` about its first 64 kB. Every line ends in a line feed."""
    import charset_normalizer

    if head:
        with path.open("rb") as stream:
            data = stream.read(HEAD_BYTES + 1)
    else:
        data = _held_bytes(path)
    if head and len(data) > HEAD_BYTES:
        # No encoding continues a character with a byte this low at a multiple of four.
        data = data[: next((end for end in range(HEAD_BYTES, 0, -4) if data[end] < 0x30), -1)]
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    # A few names fit several encodings about equally, and the commonest is then the likeliest.
    fitting = {
        encoding
        for match in matches
        for encoding in match.could_be_from_charset
        if encoding == "utf_8" or match.chaos < matches[0].chaos + NEAR_SCORES
    }
    if not (encoding := min(fitting.intersection(ENCODINGS), key=ENCODINGS.index, default="")):
        raise InputError("The file is not text in a known encoding. Save it as UTF-8.")
    return io.TextIOWrapper(io.BytesIO(data), "utf_8_sig" if encoding == "utf_8" else encoding)


def _held_bytes(path: Path) -> bytes:
    remedy = "Only a tidy UTF-8 CSV, JSON or Parquet log may be larger. Mend or split the file."
    check_limit(path.stat().st_size, MAX_HELD_BYTES, "bytes of text", remedy)
    return path.read_bytes()
