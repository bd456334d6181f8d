"""Files as bytes and as text, with failures that name the file."""

import contextlib
import gzip
import io
import itertools
import math
import re
import zlib
from collections.abc import Iterable
from pathlib import Path

from interplay.core.errors import InputError, LimitError, quote
from interplay.core.limits import check_limit
from interplay.evaluation.journal import is_journal

HEAD_BYTES = 1 << 16
MAX_HELD_BYTES = 1 << 31
MAX_COPIED_BYTES = 1 << 36
# Logs shrink some tens of times, and nothing but one byte over and over a thousand times.
MAX_EXPANSION, ANY_EXPANSION_BYTES = 500, 1 << 27
# What spreadsheets and shells write, commonest first. The full list holds many more lookalikes.
ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1250", "cp1251", "cp932", "cp949", "gb18030", "big5"]
# Encodings whose scores for mess and for likeness to a language are this near are not told apart.
NEAR_SCORES = 0.06
OTHER_ARCHIVES = (".zip", ".7z", ".bz2", ".xz", ".zst", ".rar", ".tar", ".tgz")


def format_of(path: Path) -> str:
    """The extension that gives a file's format: ``csv`` for ``Games.CSV.gz``."""
    return Path(path.name.lower().removesuffix(".gz")).suffix.removeprefix(".")


def plain_file(path: Path, scratch: Path) -> Path:
    """An uncompressed file that can be read twice: `path` itself, or a copy under `scratch`."""
    if f".{format_of(path)}" in OTHER_ARCHIVES:
        raise InputError("The file is an archive. Unpack it first: only gzip is read as it is.")
    packed = path.suffix.lower() == ".gz"
    # DuckDB takes a backslash for a separator, and has no way to spell bytes that are not text.
    awkward = re.search(r"[\\\ud800-\udfff]", path.absolute().as_posix())
    try:
        with path.open("rb") as raw:
            if path.is_file() and not (packed or awkward):
                return path.absolute()
            stream = gzip.GzipFile(fileobj=raw) if packed else raw
            copy = scratch / f"unpacked.{format_of(path)}"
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
    """A file's text, or with `head` about its first 64 kB. Every line ends in a line feed.

    A code page is a guess: pass what was read to `check_spelling`.
    """
    if head:
        with path.open("rb") as stream:
            data = stream.read(HEAD_BYTES + 1)
    else:
        data = _held_bytes(path)
    if head and len(data) > HEAD_BYTES:
        # No encoding continues a character with a byte this low at a multiple of four.
        data = data[: next((end for end in range(HEAD_BYTES, 0, -4) if data[end] < 0x30), -1)]
    return io.TextIOWrapper(io.BytesIO(data), _likely_encodings(data)[0])


def check_spelling(path: Path, names: Iterable[str], standard: str | None = None) -> list[str]:
    """Refuse names from `open_text` that another code page, as likely, would spell otherwise.

    Returns a note if they rest on a guess at all. `standard` is the code page that the file's
    format prescribes, which wins a tie.
    """
    accented = [name for name in names if not name.isascii()]
    chosen, *others = _likely_encodings(_held_bytes(path)) if accented else ["utf_8"]
    if chosen.startswith("utf"):
        return []
    others = [] if chosen == standard else others
    if chosen.startswith("cp125"):
        others.append("utf_8")  # files of both kinds may have been joined end to end
    for name, other in itertools.product(accented, others):
        with contextlib.suppress(UnicodeError):
            if (rival := name.encode(chosen).decode(other)) != name:
                raise InputError(
                    f"The file is not all UTF-8, and its encoding cannot be told: {quote(name)} in "
                    f"{chosen} is {quote(rival)} in {other}. Save it as UTF-8."
                )
    return [f"The file is not UTF-8. It was read as {chosen}, which gives {quote(accented[0])}."]


def _held_bytes(path: Path) -> bytes:
    remedy = "Only a tidy UTF-8 CSV, JSON or Parquet log may be larger. Mend or split the file."
    check_limit(path.stat().st_size, MAX_HELD_BYTES, "bytes of text", remedy)
    return path.read_bytes()


def _likely_encodings(data: bytes) -> list[str]:
    """The encodings that fit best, commonest first."""
    import charset_normalizer

    matches = charset_normalizer.from_bytes(
        data, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    if not matches:
        raise InputError("The file is not text in a known encoding. Save it as UTF-8.")
    # Valid UTF-8 is no accident, however much its names may look like another language's.
    if any("utf_8" in match.could_be_from_charset for match in matches):
        return ["utf_8_sig"]
    best = matches[0]
    near = {
        encoding
        for match in matches
        if match.chaos < best.chaos + NEAR_SCORES and match.coherence > best.coherence - NEAR_SCORES
        for encoding in match.could_be_from_charset
    }
    return [encoding for encoding in ENCODINGS if encoding in near] or [best.encoding]
