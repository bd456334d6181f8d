"""A batch of a log's rows, column by column, with no Python object for each cell."""

import operator
import os
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from interplay.core.arrays import Ints
from interplay.core.errors import InputError
from interplay.io.cells import as_text
from interplay.io.rows import Cells, with_floats

BATCH_ROWS = 1 << 17
MOST_THREADS = 4  # more would only wait for the one that totals the batches


class UnplacedError(InputError):
    """A row is at fault or in doubt, but a scan does not know where rows are."""


class Column(NamedTuple):
    """Row ``i`` has ``texts[codes[i]]``. A text may repeat, and a blank may be in no row."""

    codes: NDArray[np.integer[Any]]
    texts: Cells


class Batch(NamedTuple):
    """Some rows, by the columns that were asked for.

    Attributes:
        repeats: How many rows each stands for, if not one.
        numbers: The number of each row, if known.
    """

    columns: list[Column]
    repeats: Ints | None = None
    numbers: Ints | None = None


type Batches = Generator[Batch]


def ahead(tasks: Iterable[Callable[[], Batch]]) -> Batches:
    """Make batches on a few threads, a little before they are needed, and yield them in order."""
    threads = min(os.process_cpu_count() or 1, MOST_THREADS)
    pool = ThreadPoolExecutor(threads)
    try:
        yield from pool.map(operator.call, tasks, buffersize=threads)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # neither Ctrl-C nor an error need wait


def number_column(numbers: NDArray[Any]) -> Column:
    """A column of integers or floats. NaN is a blank."""
    bits, codes = np.unique(numbers.view(f"i{numbers.itemsize}"), return_inverse=True)
    distinct = bits.view(numbers.dtype)
    if numbers.dtype.kind != "f":
        return Column(codes, list(map(str, distinct.tolist())))
    # Widened as it is, a narrow float would gain digits that nobody gave.
    wide = distinct if numbers.itemsize == 8 else distinct.astype(str).astype(np.float64)
    return Column(codes, with_floats([], wide))


def spelt(values: Sequence[Any]) -> Cells:
    """`as_text` of each value. Floats, of which a log may have millions, wait until asked for."""
    kinds = set(map(type, values))
    if kinds <= {float, int, type(None)} and max(map(abs, filter(None, values)), default=0) < 2**53:
        return with_floats([], np.array(values, np.float64))
    return [value if type(value) is str else as_text(value) for value in values]
