"""Files as bytes and as text, with failures that name the file."""

import gzip
import io
import math
import re
import shutil
import zlib
from pathlib import Path

from interplay.core.errors import InputError
from interplay.evaluation.journal import is_journal

HEAD_BYTES = 1 << 16
# What spreadsheets and shells write. The full list holds lookalikes that win on short files.
ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1250", "cp1251", "cp932", "cp949", "gb18030", "big5"]


def format_of(path: Path) -> str:
    """The extension that gives a file's format: ``csv`` for ``Games.CSV.gz``."""
    return Path(path.name.lower().removesuffix(".gz")).suffix.removeprefix(".")


def plain_file(path: Path, scratch: Path) -> Path:
    """An uncompressed file that can be read twice: `path` itself, or a copy under `scratch`."""
    packed = path.suffix.lower() == ".gz"
    # DuckDB takes a backslash for a separator, and has no way to spell bytes that are not text.
    awkward = re.search(r"[\\\ud800-\udfff]", path.absolute().as_posix())
    try:
        with gzip.open(path) if packed else path.open("rb") as stream:
            if path.is_file() and not (packed or awkward):
                return path.absolute()
            copy = scratch / f"unpacked.{format_of(path)}"
            with copy.open("wb") as target:
                shutil.copyfileobj(stream, target)
            return copy
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"The file cannot be read: {reason}.") from None


def journal_bytes(path: Path) -> bytes | None:
    """What a tournament's journal holds at this moment, or None for any other file."""
    with path.open("rb") as stream:
        start = stream.read(HEAD_BYTES)
        return start + stream.read() if is_journal(start) else None


def open_text(path: Path, *, head: bool = False) -> io.TextIOWrapper:
    """A file's text, or with `head` about its first 64 kB. Every line ends in a line feed."""
    import charset_normalizer

    with path.open("rb") as stream:
        data = stream.read(HEAD_BYTES + 1 if head else -1)
    if head and len(data) > HEAD_BYTES:
        # No encoding continues a character with a byte this low at a multiple of four.
        data = data[: next((end for end in range(HEAD_BYTES, 0, -4) if data[end] < 0x30), -1)]
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    if not matches:
        raise InputError("The file is not text in a known encoding. Save it as UTF-8.")
    # Valid UTF-8 is no accident, however much its names may look like another language's.
    is_utf_8 = any("utf_8" in match.could_be_from_charset for match in matches)
    encoding = "utf_8_sig" if is_utf_8 else matches[0].encoding
    return io.TextIOWrapper(io.BytesIO(data), encoding)
