"""Payoffs saved by NumPy."""

import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interplay.core.arrays import Floats, as_floats
from interplay.core.errors import InputError, name_some
from interplay.core.limits import MAX_PAYOFFS, check_limit
from interplay.io.cells import as_name, as_text


def read_array(path: Path) -> tuple[Floats, list[str] | None]:
    """The array in an npy file, or `payoffs` and any `names` in an npz."""
    with open_arrays(path) as arrays:
        payoffs, names = arrays[_payoffs_key(list(arrays))], arrays.get("names")
    labels = None if names is None else list(map(as_name, texts(names)))
    return as_floats(payoffs, "Payoffs"), labels


@contextmanager
def open_arrays(path: Path) -> Iterator[Mapping[str, NDArray[Any]]]:
    """An npz's arrays, each loaded on demand, or an npy's as `payoffs`. Nothing is unpickled."""
    try:
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            check_limit(loaded.size, MAX_PAYOFFS, "payoffs")
            yield {"payoffs": loaded}
        else:
            with loaded:
                for member in loaded.zip.infolist():
                    check_limit(member.file_size // 8, MAX_PAYOFFS, "payoffs")
                yield loaded
    except InputError:
        raise
    except (ValueError, OSError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error):
        raise InputError(
            "The file is damaged, or holds Python objects, which are never unpickled. "
            "Save the payoffs as numbers and the names as strings (dtype=str)."
        ) from None


def texts(array: NDArray[Any]) -> list[str]:
    """An array of names, bytes or numbers as a flat list of strings."""
    entries = np.ravel(array)
    return [e.decode(errors="replace") if isinstance(e, bytes) else as_text(e) for e in entries]


def _payoffs_key(keys: list[str]) -> str:
    candidates = ["payoffs"] if "payoffs" in keys else [key for key in keys if key != "names"]
    if len(candidates) != 1:
        raise InputError(
            f"The archive holds {name_some(keys) or 'nothing'}. Save the table as 'payoffs'."
        )
    return candidates[0]
