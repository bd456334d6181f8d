"""Assemble a quadratic game from each player's blocks."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interplay.core.errors import InputError, counted
from interplay.games.quadratic import QuadraticGame
from interplay.games.quadratic_matrices import (
    DENSE_ROWS,
    DENSE_SHARE,
    Entries,
    as_fractions,
    dense,
    is_sparse,
    nonzero,
    pack,
    read_numbers,
)
from interplay.games.quadratic_players import player_index, player_names
from interplay.games.quadratic_rows import asymmetric_blocks


def from_blocks(
    own: Sequence[Any],
    couplings: Mapping[tuple[Any, Any], Any],
    offsets: Sequence[Any] | None,
    *,
    players: Iterable[object] | None = None,
    **options: Any,
) -> QuadraticGame:
    """See `QuadraticGame.from_blocks`."""
    count = len(own)
    if not count:
        raise InputError("A game needs a player, but no own block was given.")
    if not isinstance(couplings, Mapping):
        raise InputError("couplings must map pairs of players to blocks, as in {(0, 1): P}.")
    names = player_names(players, count)
    indices = {name: index for index, name in enumerate(names)}
    blocks = {(p, p): square_block(own[p], f"The own block of {names[p]}") for p in range(count)}
    sizes = [len(blocks[p, p]) for p in range(count)]
    for pair, block in couplings.items():
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise InputError(f"A coupling's key must be a pair of players, not {pair!r}.")
        i, j = (player_index(player, indices) for player in pair)
        what = f"The block of {names[i]} for the action of {names[j]}"
        if (i, j) in blocks:
            raise InputError(f"{what} is given twice.")
        blocks[i, j] = shaped_block(block, (sizes[i], sizes[j]), what)
    offset = None
    if offsets is not None:
        if len(offsets) != count:
            raise InputError(f"Give {counted(count, 'offset')}, one a player, not {len(offsets)}.")
        offset = np.concatenate(
            [
                shaped_block(offsets[p], (sizes[p],), f"The offset of {names[p]}")
                for p in range(count)
            ]
        )
    game = QuadraticGame(_assemble(blocks, sizes), offset, sizes, players=names, **options)
    for player in game.without_cost[:1]:
        raise InputError(
            f"The own block of {names[player]} must be symmetric. A cost x'Sx has the block S + S'."
        )
    return game


def read_block(values: Any, what: str) -> NDArray[Any]:
    """An array of floats, or of exact numbers if floats do not hold those given."""
    floats, given = read_numbers(dense(values) if is_sparse(values) else values, what)
    return floats if given is None else given


def square_block(values: Any, what: str) -> NDArray[Any]:
    """A square matrix, where a number stands for one of a single row."""
    block = np.atleast_2d(read_block(values, what))
    if block.shape != (len(block),) * 2 or not block.size:
        raise InputError(f"{what} must be a square matrix, but has shape {np.shape(values)}.")
    return block


def shaped_block(values: Any, shape: tuple[int, ...], what: str) -> NDArray[Any]:
    """An array of this shape, whose axes of length 1 need not be spelt out."""
    block = read_block(values, what)
    abridged = block.squeeze().shape == tuple(length for length in shape if length != 1)
    if block.shape != shape and not (abridged and block.ndim != len(shape)):
        raise InputError(f"{what} must have shape {shape}, but has {block.shape}.")
    return block.reshape(shape)


def symmetric_block(values: Any, size: int, what: str) -> NDArray[Any]:
    """A symmetric matrix, where a number stands for that multiple of the identity."""
    block = read_block(values, what)
    if not block.ndim:
        return np.diag(np.repeat(block, size))
    block = shaped_block(block, (size, size), what)
    if len(asymmetric_blocks(block.astype(float))):
        raise InputError(f"{what} must be symmetric.")
    return block


def alike(arrays: Sequence[NDArray[Any]], exact: bool = True) -> list[NDArray[Any]]:
    """All in floats or, if `exact` and any holds exact numbers, all in fractions."""
    if exact and any(array.dtype == object for array in arrays):
        return list(map(as_fractions, arrays))
    return [array.astype(float) for array in arrays]


def _assemble(blocks: Mapping[tuple[int, int], NDArray[Any]], sizes: list[int]) -> Any:
    firsts = np.cumsum([0, *sizes])
    size, parts = int(firsts[-1]), []
    filled = sum(map(np.count_nonzero, blocks.values()))
    if size <= DENSE_ROWS or filled >= DENSE_SHARE * size**2:
        exact = any(block.dtype == object for block in blocks.values())
        matrix = np.zeros((size, size), object if exact else float)
        for (i, j), block in blocks.items():
            matrix[firsts[i] : firsts[i + 1], firsts[j] : firsts[j + 1]] = block
        return matrix
    for (i, j), block in blocks.items():
        rows, columns, values = nonzero(block)
        parts.append((rows + firsts[i], columns + firsts[j], values))
    return pack(Entries(*map(np.concatenate, zip(*parts, strict=True))), size)
