"""Arrays saved by NumPy. Each is judged by its header before it is loaded."""

import math
import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from interplay.core.arrays import Floats, as_floats
from interplay.core.errors import InputError, name_some, quote
from interplay.core.limits import MAX_PAYOFFS, check_limit
from interplay.io.cells import as_name, as_text

MAX_BYTES = 8 * MAX_PAYOFFS
MAX_NAMES = 10_000_000
_BYTES_AT_ONCE = 1 << 18  # few enough to stay in the cache while they are checked and copied
# A RuntimeError is a zip's password or unknown compression. The last four come from a header.
_DAMAGE = (
    *(OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error),
    *(ValueError, TypeError, SyntaxError, tokenize.TokenError),
)


def read_array(path: Path) -> tuple[Floats, list[str] | None]:
    """The array in an npy file, or `payoffs` and any `names` in an npz."""
    with open_arrays(path) as arrays:
        payoffs, names = arrays[_payoffs_key(list(arrays))], arrays.get("names")
    labels = None if names is None else list(map(as_name, texts(names)))
    return as_floats(payoffs, "Payoffs"), labels


@contextmanager
def open_arrays(path: Path) -> Iterator[Mapping[str, NDArray[Any]]]:
    """An npz's arrays, each loaded on demand, or an npy's as `payoffs`. Nothing is unpickled."""
    with _naming_damage(), path.open("rb") as stream:
        zipped = stream.read(2) == b"PK"
        stream.seek(0)
        if zipped:
            with zipfile.ZipFile(stream) as archive:
                yield _Archive(archive)
        else:
            yield {"payoffs": _load(stream, path.stat().st_size, "payoffs")}


def texts(array: NDArray[Any]) -> list[str]:
    """An array of names, bytes or numbers as a flat list of strings."""
    if array.dtype.kind == "U":
        return list(array.ravel().tolist())
    if array.dtype.kind == "S":
        return [entry.decode(errors="replace") for entry in array.ravel().tolist()]
    check_limit(array.size, MAX_NAMES, "names")
    return list(map(as_text, array.flat))


class _Archive(Mapping[str, NDArray[Any]]):
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._members = {own.filename.removesuffix(".npy"): own for own in archive.infolist()}

    def __getitem__(self, key: str) -> NDArray[Any]:
        with self._archive.open(member := self._members[key]) as stream:
            return _load(stream, member.file_size, key)

    def __contains__(self, key: object) -> bool:
        return key in self._members

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)


def _load(stream: IO[bytes], length: int, key: str) -> NDArray[Any]:
    """The array in a stream of `length` bytes."""
    first_version = npy.read_magic(stream) == (1, 0)
    read_header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
    shape, by_columns, dtype = read_header(stream)
    if dtype.kind not in "biufUS":
        held = "Python objects, which are never unpickled" if dtype.hasobject else dtype.name
        raise InputError(
            f"The array {quote(key)} holds {held}. "
            "Save payoffs as real numbers, and names as strings (dtype=str)."
        )
    count, named = math.prod(shape), dtype.kind in "US" and key != "exact"
    check_limit(
        max([count, *shape]), MAX_NAMES if named else MAX_PAYOFFS, f"entries in {quote(key)}"
    )
    check_limit(size := count * dtype.itemsize, MAX_BYTES, f"bytes in {quote(key)}")
    if size > length - stream.tell():
        raise EOFError(f"{quote(key)} is cut short")
    data = np.empty(size, np.uint8)
    for start in range(0, size, _BYTES_AT_ONCE):
        part = data[start : start + _BYTES_AT_ONCE]
        part[:] = np.frombuffer(stream.read(len(part)), np.uint8, len(part))
    return np.ndarray(shape, dtype, data, order="F" if by_columns else "C")


@contextmanager
def _naming_damage() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except PermissionError as error:
        raise InputError(f"The file cannot be read: {error.strerror}.") from None
    except _DAMAGE:
        raise InputError(
            "The file is damaged, cut short, or not one that NumPy saved. Save it again with "
            "numpy.save or numpy.savez."
        ) from None


def _payoffs_key(keys: list[str]) -> str:
    candidates = ["payoffs"] if "payoffs" in keys else [key for key in keys if key != "names"]
    if len(candidates) != 1:
        raise InputError(
            f"The archive holds {name_some(keys) or 'nothing'}. Save the table as 'payoffs'."
        )
    return candidates[0]
