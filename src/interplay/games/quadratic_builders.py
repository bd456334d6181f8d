"""Two families of quadratic games: bilinear games, and consensus policy evaluation."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from interplay.core.arrays import Ints
from interplay.core.errors import InputError
from interplay.core.limits import check_limit
from interplay.games.quadratic import QuadraticGame
from interplay.games.quadratic_blocks import alike, read_block, shaped_block, symmetric_block
from interplay.games.quadratic_externalities import Externalities
from interplay.games.quadratic_matrices import Entries, compress, nonzero, pack, read_square
from interplay.games.quadratic_players import player_names

MAX_CONSENSUS_ENTRIES = 100_000_000


def bilinear_game(
    A: ArrayLike,
    B: ArrayLike | None = None,
    *,
    players: Iterable[object] | None = None,
    title: str = "Bilinear game",
) -> QuadraticGame:
    """Two players with the costs ``x_1'A x_2`` and ``x_2'B x_1``; by default zero-sum, B = -A'."""
    first = np.atleast_2d(read_block(A, "A"))
    if first.ndim != 2 or not first.size:
        raise InputError(f"A must be a matrix, but has shape {first.shape}.")
    own = [np.broadcast_to(0.0, (size, size)) for size in first.shape]
    couplings = {(0, 1): first, (1, 0): -first.T if B is None else B}
    return QuadraticGame.from_blocks(own, couplings, players=players, title=title)


def consensus_game(
    features: ArrayLike,
    values: ArrayLike,
    penalties: Any,
    weights: ArrayLike = 1,
    *,
    players: Iterable[object] | None = None,
    title: str = "Consensus policy evaluation",
) -> QuadraticGame:
    """Agents fit one value function with linear features, and pay for disagreeing.

    Agent i chooses coefficients ``x_i`` at the cost
    ``½ (Φ x_i - V)'D (Φ x_i - V) + ½ Σ_j p_ij ‖x_i - x_j‖²``.

    Args:
        features: Φ, shaped ``(states, features)``.
        values: V, one for each state.
        penalties: ``p_ij ≥ 0``, shaped ``(agents, agents)``: an array, a sparse matrix or a mapping
            from ``(i, j)``. The diagonal has no effect.
        weights: D, as one number, a weight for each state or a symmetric matrix.
        players: A name for each agent.
        title: What the game is called.
    """
    basis = read_block(features, "features")
    basis = basis.reshape(-1, 1) if basis.ndim < 2 else basis
    if basis.ndim != 2 or not basis.size:
        raise InputError(f"features must have shape (states, features), but has {basis.shape}.")
    states, width = basis.shape
    listed = None if players is None else list(players)
    matrix, given = read_square(penalties, len(listed) if listed else None, "penalties")
    agents, links = matrix.shape[0], nonzero(matrix)
    names = player_names(listed, agents)
    between = links.rows != links.columns
    for k in np.flatnonzero(between & (links.values < 0))[:1]:
        raise InputError(
            f"Penalties cannot be negative, but that of {names[links.rows[k]]} for "
            f"{names[links.columns[k]]} is {links.values[k]:g}. Negate a Laplacian first."
        )
    i, j = links.rows[between], links.columns[between]
    check_limit((agents * width + len(i)) * width, MAX_CONSENSUS_ENTRIES, "Jacobian entries")
    p = (links.values if given is None else given)[between]
    target = shaped_block(values, (states,), "values")
    basis, target, D, p = alike([basis, target, _read_weights(weights, states), p])
    weighted, weighted_target = (
        (D @ basis, D @ target) if D.ndim == 2 else (D[:, None] * basis, D * target)
    )
    gram = basis.T @ weighted
    gram = np.triu(gram) + np.triu(gram, 1).T
    constant = float(target @ weighted_target) / 2

    # Each link has a row for every feature: that of x_i, and that of x_j which it is tied to.
    rows, columns, ties = _spread(i, width), _spread(j, width), np.repeat(p, width)
    size, count = agents * width, len(ties)
    own = _own_entries(gram, agents, i, p)
    parts = zip(own, (rows, columns, -ties), strict=True)
    squares = compress(Entries(np.arange(count), columns, ties.astype(float)), (count, size))
    others = Externalities(
        rows // width, columns, squares, np.zeros(count), np.full(agents, constant)
    )
    return QuadraticGame(
        pack(Entries(*map(np.concatenate, parts)), size),
        np.tile(-(weighted.T @ target), agents),
        [width] * agents,
        externalities=others,
        players=names,
        title=title,
    )


def _read_weights(weights: ArrayLike, states: int) -> NDArray[Any]:
    D = read_block(weights, "weights")
    if D.ndim == 2:
        return symmetric_block(D, states, "weights")
    if (D < 0).any():
        raise InputError(f"The weights of states cannot be negative, but one is {D.min()}.")
    return shaped_block(D, (states,), "weights") if D.ndim else np.repeat(D, states)


def _spread(agents: Ints, width: int) -> Ints:
    """All the coordinates of each of these agents in turn."""
    return (agents[:, None] * width + np.arange(width)).ravel()


def _own_entries(gram: NDArray[Any], agents: int, payers: Ints, p: NDArray[Any]) -> Entries:
    """The blocks ``Φ'DΦ + (Σ_j p_ij) I`` along the diagonal."""
    width, totals = len(gram), np.zeros(agents, p.dtype)
    np.add.at(totals, payers, p)
    blocks = gram + totals[:, None, None] * np.eye(width, dtype=p.dtype)
    agent, row, column = np.nonzero(blocks)
    return Entries(agent * width + row, agent * width + column, blocks[agent, row, column])
