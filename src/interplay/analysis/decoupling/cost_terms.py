"""A player's whole cost as one quadratic form, with the terms that only the others move."""

from typing import Any

import numpy as np
from scipy import sparse

from interplay.core.arrays import Floats
from interplay.games.quadratic import QuadraticGame
from interplay.games.quadratic_control import LinearQuadraticGame
from interplay.games.quadratic_matrices import nonzero


def cost_terms(game: QuadraticGame, player: int) -> tuple[sparse.csr_array, Floats]:
    """H and h of the cost ``½ x'Hx + h'x``, less its constant."""
    if isinstance(game, LinearQuadraticGame):
        return _steering_terms(game, player)
    mine, shape = game.coordinates(player), (game.dimension,) * 2
    rows, columns, values = nonzero(game.jacobian[mine])
    halved = np.where(game.owners[columns] == player, values / 2, values)
    form: Any = sparse.csr_array((halved, (mine.start + rows, columns)), shape=shape)
    linear = np.where(game.owners == player, game.offset, 0.0)
    if extra := game.externalities:
        own = np.flatnonzero(extra.player == player)
        picks = sparse.eye_array(game.dimension, format="csr")[extra.coordinate[own]]
        form = form + picks.T @ sparse.csr_array(extra.quadratic[own]) / 2
        linear[extra.coordinate[own]] += extra.linear[own]
    return sparse.csr_array(form + form.T), linear


def externalities_of(game: QuadraticGame) -> Any:
    """The ``externalities=`` that give a plain `QuadraticGame` the costs of this one."""
    if not isinstance(game, LinearQuadraticGame):
        return game.externalities
    terms = []
    for player, constant in enumerate(game.costs(np.zeros(game.dimension))):
        hessian, linear = _steering_terms(game, player)
        others = game.owners != player
        terms.append((hessian.toarray() * np.outer(others, others), linear * others, constant))
    return terms


def _steering_terms(game: LinearQuadraticGame, player: int) -> tuple[sparse.csr_array, Floats]:
    plant, own = game.plant, game.coordinates(player)
    Q, R, target = (part[player].astype(np.float64) for part in (plant.Q, plant.R, plant.targets))
    adrift = game.states(np.zeros(game.dimension))
    probe = 1 + np.abs(adrift).max()  # large enough that the subtraction keeps its digits
    responses = (game.states(probe * np.eye(game.dimension)) - adrift) / probe
    weighted = (responses @ Q).reshape(game.dimension, -1)
    hessian = weighted @ responses.reshape(game.dimension, -1).T
    hessian[own, own] += np.kron(np.eye(plant.horizon), R)
    return sparse.csr_array(hessian), weighted @ (adrift - target).ravel()
