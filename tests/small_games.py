"""Small games full of ties, and the changes of units and order that must not matter."""

import numpy as np
from hypothesis import strategies as st

from interplay import Game

SHAPES = [(2, 2), (3, 3), (2, 4), (4, 3), (5, 5), (1, 3), (2, 2, 2), (3, 2, 3), (2, 2, 2, 2), (3,)]
UNITS = [(1e-9, 0), (1e9, 0), (1, 1e9), (1 / 3, 0), (0.1, 7)]

seeds = st.integers(0, 2**32)


@st.composite
def tied_games(draw, shapes=SHAPES):
    shape, rng = draw(st.sampled_from(shapes)), np.random.default_rng(draw(seeds))
    payoffs = rng.integers(0, draw(st.sampled_from([2, 3, 9])), (len(shape), *shape))
    if len(shape) == 2 and shape[0] == shape[1] and draw(st.booleans()):
        return Game.symmetric(payoffs[0])
    return Game(payoffs)


def in_units(game, units):
    """The game with each population's payoffs scaled and shifted by a pair from `units`."""
    payoffs = [
        own * scale + shift for own, (scale, shift) in zip(game.payoffs, units, strict=False)
    ]
    return Game.symmetric(payoffs[0]) if game.one_population else Game(payoffs)


own_units = st.lists(st.sampled_from(UNITS), min_size=4, max_size=4)


def shuffled(game, seed):
    """The game with its actions reordered, and each player's new order."""
    rng = np.random.default_rng(seed)
    orders = [rng.permutation(size) for size in game.sizes] * (2 if game.one_population else 1)
    payoffs = game.payoffs[:, *np.ix_(*orders)]
    return Game.symmetric(payoffs[0]) if game.one_population else Game(payoffs), orders


def earnings(game, strategies, player):
    """What each of a player's actions earns, summed profile by profile."""
    seats = list(strategies) * (2 if game.one_population else 1)
    earned = np.zeros(game.shape[player])
    for profile in np.ndindex(game.shape):
        chance = np.prod([seats[q][a] for q, a in enumerate(profile) if q != player])
        earned[profile[player]] += chance * game.payoffs[player][profile]
    return earned
