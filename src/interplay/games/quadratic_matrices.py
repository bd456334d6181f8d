"""The matrices of quadratic games: dense or sparse, with fractions kept beside their floats."""

import copy
import sys
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from scipy import sparse

from interplay.core.arrays import Floats, Ints, as_finite
from interplay.core.errors import InputError
from interplay.core.interrupts import interruptible
from interplay.core.limits import check_limit
from interplay.games.exact import Exact, read_floats, split_exact

type Matrix = Floats | sparse.csr_array
MAX_COORDINATES = 10_000_000
# A matrix is kept dense if it has at most this many rows, or at least this share of its entries.
DENSE_ROWS, DENSE_SHARE = 200, 0.25


class Entries(NamedTuple):
    """The entries of a matrix that are not zero, row by row: floats, or exact numbers."""

    rows: Ints
    columns: Ints
    values: NDArray[Any]


def is_sparse(matrix: object) -> bool:
    """Whether this is one of SciPy's sparse matrices, without importing SciPy to find out."""
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(matrix)


def times(matrix: Matrix, x: Floats) -> Floats:
    """``matrix @ x``. One vector wakes none of NumPy's BLAS threads, which would stall SciPy's."""
    if isinstance(matrix, np.ndarray) and x.size == len(x) > DENSE_ROWS:
        return np.asarray(np.einsum("ij,j...->i...", matrix, x))
    return np.asarray(matrix @ x)


def dense(matrix: Matrix) -> Floats:
    """A matrix as a NumPy array."""
    return matrix if isinstance(matrix, np.ndarray) else np.asarray(matrix.toarray())


def read_numbers(values: ArrayLike, what: str) -> tuple[Floats, Exact | None]:
    """Finite numbers as new floats and, unless floats hold them all, as they were given."""
    try:
        floats, given = split_exact(values)
    except InputError as error:
        raise type(error)(str(error).replace("Payoffs", what, 1)) from None
    if given is not None and all(isinstance(number, float) for number in given.flat):
        given = None
    if given is not None and given[floats == 0].any():
        raise InputError(f"{what} has a number too small for a float. Use other units.")
    return floats if np.isfinite(floats).all() else as_finite(floats, what), given


def as_fractions(values: NDArray[Any]) -> Exact:
    """Numbers as fractions, with floats read as `read_floats` reads them."""
    numbers = values.ravel().tolist()
    floats = sorted({number for number in numbers if isinstance(number, float)})
    meant = dict(zip(floats, read_floats(floats), strict=True))
    exact = [meant[u] if isinstance(u, float) else Fraction(u) for u in numbers]
    return np.array(exact, dtype=object).reshape(values.shape)


def read_square(values: Any, size: int | None, what: str) -> tuple[Matrix, Exact | None]:
    """A new square matrix, and its `nonzero` entries as given if floats do not hold them.

    Args:
        values: An array, a SciPy sparse matrix, or a mapping from ``(row, column)`` to a number.
        size: The number of rows of a mapping; by default as many as it needs.
        what: Names the matrix in an error.
    """
    if isinstance(values, Mapping) and not is_sparse(values):  # a `dok_array` is both
        return _from_mapping(values, size, what)
    matrix, given = (values, None) if is_sparse(values) else read_numbers(values, what)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.shape[0]:
        raise InputError(f"{what} must be a square matrix, but has shape {matrix.shape}.")
    if isinstance(matrix, np.ndarray):
        return matrix, None if given is None else given[matrix != 0]
    check_limit(matrix.shape[0], MAX_COORDINATES, "coordinates")
    return interruptible(lambda: _from_sparse(matrix, what), 30 * matrix.size)


def compress(entries: Entries, shape: tuple[int, ...]) -> sparse.csr_array:
    """A sparse matrix with sorted rows and no stored zeros. Repeated entries are summed."""
    given: Any = (entries.values, (entries.rows, entries.columns))
    work, size = 30 * len(entries.values), (shape[0], shape[1])
    return interruptible(lambda: _tidied(sparse.csr_array(given, shape=size)), work)


def pack(entries: Entries, size: int, share: float = DENSE_SHARE) -> Any:
    """Distinct entries as an array or a sparse matrix, or if they are exact and few, a mapping."""
    rows, columns, values = entries
    if size <= DENSE_ROWS or len(values) >= share * size**2:
        matrix = np.zeros((size, size), values.dtype)
        matrix[rows, columns] = values
        return matrix
    if values.dtype == object:
        return dict(zip(zip(rows.tolist(), columns.tolist(), strict=True), values, strict=True))
    return compress(entries, (size, size))


def nonzero(matrix: Matrix) -> Entries:
    """The entries of an array, or of what `compress` made."""
    if isinstance(matrix, np.ndarray):
        places = np.flatnonzero(matrix != 0)
        rows = places // matrix.shape[1]
        return Entries(rows, places - rows * matrix.shape[1], matrix.ravel()[places])
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    return Entries(rows, matrix.indices.astype(np.int64), matrix.data)


def scaled(matrix: Matrix, left: Floats, right: Floats) -> Matrix:
    """``diag(left) @ matrix @ diag(right)``."""
    if isinstance(matrix, np.ndarray):
        product = matrix * right
        product *= left[:, None]
        return product
    rows = left.repeat(np.diff(matrix.indptr))
    return with_values(matrix, matrix.data * right[matrix.indices] * rows)


def with_values(matrix: Matrix, values: Floats) -> Matrix:
    """A matrix that stores these values, row by row, in the places where this one has its own."""
    if isinstance(matrix, np.ndarray):
        return values.reshape(matrix.shape)
    result = copy.copy(matrix)
    result.data = values
    return result


def _tidied(matrix: sparse.csr_array) -> sparse.csr_array:
    matrix.sum_duplicates()
    if not matrix.data.all():
        matrix.eliminate_zeros()
    return matrix


def _from_sparse(matrix: Any, what: str) -> tuple[Matrix, Exact | None]:
    listed = matrix if matrix.format == "csr" else matrix.tocoo()
    numbers, given = read_numbers(listed.data, what)
    if given is not None:
        return _from_mapping(dict(listed.copy().todok().items()), matrix.shape[0], what)
    tidy = _tidied(sparse.csr_array(with_values(listed, numbers), copy=True))
    if tidy.size < len(numbers) and not np.isfinite(tidy.data).all():
        raise InputError(f"{what} has repeated entries whose sum passes the range of floats.")
    return tidy, None


def _from_mapping(
    values: Mapping[Any, Any], size: int | None, what: str
) -> tuple[Matrix, Exact | None]:
    try:
        places = np.array(list(values) or np.empty((0, 2), np.int64))
    except ValueError:
        places = np.empty(0)
    if places.shape != (len(values), 2) or places.dtype.kind not in "iu":
        raise InputError(f"{what} needs a pair of whole numbers, (row, column), for each entry.")
    size = int(places.max(initial=0)) + 1 if size is None else size
    check_limit(size, MAX_COORDINATES, "coordinates")
    outside = ((places < 0) | (places >= size)).any(axis=1)
    if outside.any():
        raise InputError(
            f"{what} has an entry at {places[outside][0].tolist()}, "
            f"but its rows and columns run from 0 to {size - 1}."
        )
    floats, given = read_numbers(list(values.values()), what)
    if floats.ndim != 1:
        raise InputError(f"{what} needs one number for each entry.")
    rows, columns = places.T
    order = np.lexsort((columns, rows))
    kept = order[floats[order] != 0]
    matrix = compress(Entries(rows, columns, floats), (size, size))
    return matrix, None if given is None else given[kept]
