"""Payoffs saved by NumPy."""

import zipfile
import zlib
from pathlib import Path

import numpy as np

from interplay.core.arrays import Floats, as_floats
from interplay.core.errors import InputError, name_some
from interplay.core.limits import MAX_PAYOFFS, check_limit
from interplay.io.cells import as_name, as_text


def read_array(path: Path) -> tuple[Floats, list[str] | None]:
    """The array in an npy file, or `payoffs` and any `names` in an npz. Nothing is unpickled."""
    try:
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            payoffs, names = loaded, None
        else:
            with loaded:
                for member in loaded.zip.infolist():
                    check_limit(member.file_size // 8, MAX_PAYOFFS, "payoffs")
                payoffs, names = loaded[_payoffs_key(loaded.files)], loaded.get("names")
    except InputError:
        raise
    except (ValueError, OSError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error):
        raise InputError(
            "The file is damaged, or holds Python objects, which are never unpickled. "
            "Save the payoffs as numbers and the names as strings (dtype=str)."
        ) from None
    check_limit(np.size(payoffs), MAX_PAYOFFS, "payoffs")
    if names is not None:
        texts = (n.decode(errors="replace") if isinstance(n, bytes) else n for n in np.ravel(names))
        names = [as_name(as_text(text)) for text in texts]
    return as_floats(payoffs, "Payoffs"), names


def _payoffs_key(keys: list[str]) -> str:
    candidates = ["payoffs"] if "payoffs" in keys else [key for key in keys if key != "names"]
    if len(candidates) != 1:
        raise InputError(
            f"The archive holds {name_some(keys) or 'nothing'}. Save the table as 'payoffs'."
        )
    return candidates[0]
