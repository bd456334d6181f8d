"""Data frames of pandas and polars as numbered rows of cells."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from interplay.core.errors import InputError
from interplay.io.cells import as_text
from interplay.io.rows import Cells, Row, with_floats


def is_pandas(frame: object) -> bool:
    """Whether a frame is from pandas and not polars, without importing either."""
    return hasattr(frame, "iloc")


def frame_rows(frame: Any) -> Iterator[Row]:
    """The rows of a pandas or polars frame, numbered from 0 as those libraries do."""
    if is_pandas(frame):
        columns = (column.to_numpy(object, na_value=None) for _, column in frame.items())
        values = zip(*columns, strict=True)
    else:
        values = frame.iter_rows()
    return (Row(number, list(map(as_text, row))) for number, row in enumerate(values))


def frame_grid(frame: Any) -> Iterator[Row]:
    """A frame as it prints: its header, then its rows, led by their index if that holds labels."""
    header = list(map(as_text, frame.columns))
    is_float = [str(dtype).lower() == "float64" for dtype in frame.dtypes]
    split = max((column + 1 for column, own in enumerate(is_float) if not own), default=0)
    by_position = frame.iloc if is_pandas(frame) else frame
    rows: Iterable[Cells] = [[]] * len(frame)
    if split:
        rows = (row.cells for row in frame_rows(by_position[:, :split]))
    if is_pandas(frame):
        labels = list(map(as_text, frame.index))
        if frame.index.dtype.kind not in "iu" or set(labels) == set(header):
            header = ["", *header]
            rows = ([label, *cells] for label, cells in zip(labels, rows, strict=True))
        elif len(labels) == len(header) and not frame.index.is_monotonic_increasing:
            raise InputError(
                "The table's rows are numbered out of order, so they may not follow its columns. "
                "Put the agents' names in the index."
            )
    if split < len(is_float):
        missing = {"dtype": float, "na_value": np.nan} if is_pandas(frame) else {}
        rows = map(with_floats, rows, by_position[:, split:].to_numpy(**missing), strict=True)
    return map(Row, itertools.count(-1), itertools.chain([header], rows), strict=False)
