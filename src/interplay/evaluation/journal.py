"""The journal: an append-only CSV file of results that survives being cut off at any byte.

    a,b,score,interplay_journal_2_noisy
    "alice","bob",0.75,ok

The last column closes each record. Without it, ``0.`` torn from ``0.75`` would pass for a loss.
Its header gives the version, and whether scores are noisy or exact, which version 1 does not say.
``docs/tournaments.md`` describes the format, which later releases must go on reading.
"""

import contextlib
import csv
import functools
import io
import math
import os
import re
import stat
import sys
import time
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
lazy import fcntl
lazy import msvcrt

from interplay.core.errors import InputError, quote
from interplay.evaluation.roster import tidy
from interplay.evaluation.tally import as_exact
from interplay.ranking.matches import Matches

NOISY, EXACT = b"a,b,score,interplay_journal_2_noisy", b"a,b,score,interplay_journal_2_exact"
HEADERS = (b"a,b,score,interplay_journal_1", NOISY, EXACT)
CLOSING = "ok"
SYNC_SECONDS = 1.0

# A spreadsheet or an editor may have added a byte-order mark and carriage returns.
_FIRST_LINE = re.compile(rb"(?:\xef\xbb\xbf)?(%b)\r?\n" % b"|".join(HEADERS))
_CLOSED_LINE = re.compile(rb",%b\r?\n" % CLOSING.encode())


def header_of(start: bytes) -> bytes | None:
    """Which of the `HEADERS` a file that begins with these bytes has, if it is a journal."""
    return found[1] if (found := _FIRST_LINE.match(start)) else None


def is_journal(start: bytes) -> bool:
    """Whether a file that begins with these bytes is a journal."""
    return header_of(start) is not None


def as_recorded(matches: Matches, columns: Iterable[str]) -> Matches:
    """A log's results, made exact if its columns are an exact journal's, however it was saved."""
    exact = EXACT.decode().rpartition(",")[2] in (column.strip().lower() for column in columns)
    return as_exact(matches) if exact else matches


def intact_length(data: bytes) -> int:
    """The number of bytes of a journal that come before a torn last record, if it has one."""
    end, quotes = len(data), data.count(b'"')
    while True:  # back to the last line break outside a quoted name
        start = data.rfind(b"\n", 0, end)
        quotes -= data.count(b'"', start + 1, end)
        if quotes % 2 == 0:
            break
        end = start
    tail = data[start + 1 :]
    if tail.count(b'"') % 2 == 0 and tail.rstrip().endswith(f",{CLOSING}".encode()):
        return len(data)  # only the line break is missing
    # Whole records after an open quote are a slip in editing, to be reported and not cut off.
    return len(data) if _CLOSED_LINE.search(tail) else start + 1


class Journal:
    """A journal, created if need be and locked for writing until it is closed.

    Args:
        exact: Whether a score is its pair's true win rate. A journal of the other kind is refused.

    Attributes:
        earlier: The results that it held when it was opened. `Matches.notes` tells of a torn one.
    """

    def __init__(self, path: str | os.PathLike[str], *, exact: bool = False) -> None:
        self.path, self._header = Path(path).expanduser(), EXACT if exact else NOISY
        if self.path.suffix.lower() == ".gz":
            raise InputError(f"A journal is not compressed: drop the .gz from {self.path}.")
        self._synced = -math.inf
        try:
            self._file = io.FileIO(self.path, "a+")
        except OSError as error:
            raise InputError(f"Cannot write {self.path}: {error.strerror}.") from None
        _open_files.add(self._file)
        try:
            self.earlier = self._resume()
        except BaseException:
            self._file.close()
            raise

    def append(self, a: str, b: str, score: float) -> None:
        """Record a result with one write, so that it outlives this process."""
        if self._file.closed:
            raise InputError(f"{self.path} was closed. Open a new Scheduler on it to carry on.")
        record = f"{_quoted(a)},{_quoted(b)},{score!r},{CLOSING}"
        try:
            self._write(f"{record}\n".encode())
        except InputError as error:
            raise InputError(f"{error} The result that it lacks is {record}") from None

    def close(self) -> None:
        """Flush to the disk and release the lock."""
        if not self._file.closed:
            with self._file, self._writing():
                os.fsync(self._file.fileno())

    def _resume(self) -> Matches:
        if not stat.S_ISREG(os.fstat(self._file.fileno()).st_mode):
            raise InputError(f"Cannot keep a log in {self.path}: it is not an ordinary file.")
        self._counts_links = os.fstat(self._file.fileno()).st_nlink > 0  # some network disks do not
        self._lock()
        self._file.seek(0)
        start = self._file.read(len(NOISY) + 8)
        if any((each + b"\n").startswith(start) for each in HEADERS):  # there is no result yet
            with self._writing():
                self._file.truncate(0)
            self._write(self._header + b"\n")
            return Matches.from_results([], [], [])
        self._check_header(header_of(start))
        data = start + self._file.readall()
        length = intact_length(data)
        earlier = self._parse(data[:length])
        if torn := data[length:].decode(errors="replace").strip():
            note = f"Removed an unfinished last line from {self.path}: {quote(torn[:80])}."
            earlier = replace(earlier, notes=(note,))
        with self._writing():
            if length < len(data):
                self._file.truncate(length)
        if not data.endswith(b"\n", 0, length):
            self._write(b"\n")
        return earlier

    def _check_header(self, header: bytes | None) -> None:
        if header is None:
            raise InputError(
                f"{self.path} is not a journal that this release can append to: its first line is "
                f"not {self._header.decode()}. It was left as it is. Choose another log."
            )
        if header in (NOISY, EXACT) and header != self._header:
            kind, how = ("exact", "with") if header == EXACT else ("noisy", "without")
            raise InputError(
                f"{self.path} holds {kind} results. Resume it {how} --exact "
                f"(noisy={header == NOISY} in Python), or choose another log."
            )

    def _lock(self) -> None:
        """The system drops the lock when the process ends, however it ends."""
        try:
            if sys.platform == "win32":
                self._file.seek(2**31 - 2)  # past the data, since these locks also bar readers
                msvcrt.locking(self._file.fileno(), msvcrt.LK_NBLCK, 1)
            else:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError, PermissionError:
            raise InputError(
                f"Another run is writing to {self.path}. Stop it, or choose another log."
            ) from None
        except OSError as error:
            raise InputError(
                f"Cannot lock {self.path}: {error.strerror}. Keep the log on another disk."
            ) from None

    def _parse(self, data: bytes) -> Matches:
        first, second, scores = [], [], []
        labels = functools.cache(tidy)
        headers = HEADERS[0].decode(), self._header.decode()  # journals may be joined end to end
        rows = csv.reader(io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline=""), strict=True)
        line = 1
        try:
            for row in rows:
                if "".join(row).strip() and ",".join(row) not in headers:
                    a, b, score, closing = row
                    if closing != CLOSING or not 0 <= float(score) <= 1:
                        raise ValueError
                    first.append(labels(a))
                    second.append(labels(b))
                    scores.append(float(score))
                line = rows.line_num + 1
        except UnicodeDecodeError:
            raise InputError(f"{self.path} is no longer UTF-8. Save it as UTF-8.") from None
        except ValueError, csv.Error:
            raise InputError(
                f"Line {line} of {self.path} is not two names, a score from 0 to 1 and "
                f"{CLOSING!r}. Mend it or remove it; the file was left as it is."
            ) from None
        return Matches.from_results(first, second, scores)

    def _write(self, record: bytes) -> None:
        with self._writing():
            before = os.fstat(self._file.fileno())
            # As when an editor saves: nobody could read what we wrote.
            if self._counts_links and not before.st_nlink:
                raise InputError(f"{self.path} was deleted or replaced during the run.")
            try:
                written = self._file.write(record)
                while written < len(record):  # a filling disk takes a part before it refuses
                    written += self._file.write(record[written:])
            except OSError:
                self._file.truncate(before.st_size)  # or the next record would join the torn one
                raise
            # Against a power cut. Slow matches are each synced; quick ones are cheap to replay.
            if time.monotonic() - self._synced >= SYNC_SECONDS:
                os.fsync(self._file.fileno())
                self._synced = time.monotonic()

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"Cannot write {self.path}: {error.strerror}. The results in it are safe: put "
                "that right and run again to resume."
            ) from None


def _quoted(name: str) -> str:
    # A leading space stops a spreadsheet from running the name, and is dropped on reading.
    guard = " " if name.startswith(("=", "+", "-", "@")) else ""
    return '"' + guard + name.replace('"', '""') + '"'


# A forked worker shares its parent's lock, and would go on holding it if the parent were killed.
_open_files: weakref.WeakSet[io.FileIO] = weakref.WeakSet()


def _close_inherited() -> None:
    for file in _open_files:
        file.close()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_close_inherited)
