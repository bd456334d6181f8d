"""Data frames of pandas and polars as numbered rows of cells, and as columns."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
lazy import polars
lazy from pandas.api.types import infer_dtype  # type: ignore[import-untyped]

from interplay.core.errors import InputError
from interplay.io.cells import as_text
from interplay.io.columns import BATCH_ROWS, Batch, Batches, Column, ahead, number_column, spelt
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


def frame_columns(frame: Any, positions: Sequence[int]) -> Batches:
    """Some columns of a pandas or polars frame."""
    if is_pandas(frame):
        column, series = _pandas_column, [frame.iloc[:, position].iloc for position in positions]
    else:
        column, series = _polars_column, list(map(frame.to_series, positions))

    def batch(slices: list[Any]) -> Batch:
        return Batch(list(map(column, slices)))

    starts = range(0, len(frame), BATCH_ROWS)
    return ahead(partial(batch, [own[at : at + BATCH_ROWS] for own in series]) for at in starts)


def _pandas_column(series: Any) -> Column:
    kind = series.dtype
    if kind.kind == "f" and (floats := series.to_numpy(na_value=np.nan)).itemsize <= 8:
        return number_column(floats)
    if "binary" in kind.name:
        return _bytes_column(series.to_numpy(object, na_value=None))
    # Among assorted objects, 1 and True would be one value, and a list none at all.
    is_assorted = (
        kind.kind == "O"
        and kind.name != "string_view[pyarrow]"  # of which pandas cannot infer the type
        and infer_dtype(series) not in ("string", "categorical")
    )
    if is_assorted or kind.kind == "f" or not getattr(kind, "isnative", True):
        return _object_column(series.to_numpy(object, na_value=None).tolist())
    codes, values = series.array.factorize()
    return Column(codes, spelt([*values.tolist(), None]))  # a missing value has the code -1


def _polars_column(series: Any) -> Column:
    kind = series.dtype
    if kind.is_float() or (kind.is_integer() and "128" not in str(kind) and not series.has_nulls()):
        return number_column(series.to_numpy())
    if kind == polars.Binary:
        return _bytes_column(series)
    if not (kind.is_integer() or kind in (polars.String, polars.Categorical, polars.Enum)):
        return _object_column(series.to_list())
    known = polars.Categories.random()
    texts = series if kind == polars.String else series.cast(str)
    coded = (texts.fill_null("") if texts.has_nulls() else texts).cast(polars.Categorical(known))
    # Threads that race to add a text may leave gaps among the codes.
    return Column(coded.to_physical().to_numpy(), spelt(known.to_series().to_list()))


def _bytes_column(cells: Iterable[bytes | None]) -> Column:
    return _object_column([(cell or b"").decode(errors="backslashreplace") for cell in cells])


def _object_column(values: list[object]) -> Column:
    return Column(np.arange(len(values)), spelt(values))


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
