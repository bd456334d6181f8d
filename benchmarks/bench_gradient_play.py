"""Gradient play against the loop that one would write in NumPy."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import sparse

import interplay as ip
from benchmarks.harness import Row, timed
from interplay.dynamics.rules import GradientPlay, Noise

STEP, NOISE = 0.01, 50.0


def loop(game: ip.QuadraticGame, steps: int, runs: int | None, noise: float, alternating: bool):
    """The last profile. Noise is on the first player, and an ensemble is one matrix product."""
    J, r, random = game.jacobian, game.offset, np.random.default_rng(0)
    x, first = np.zeros(game.dimension), game.sizes[0]
    if runs:
        x, r = np.zeros((game.dimension, runs)), r[:, None]
    turns = [
        (own, J[own], r[own]) for own in map(game.coordinates, game.players[: 4 * alternating])
    ]
    for _ in range(steps):
        if alternating:
            for own, rows, offset in turns:
                x[own] -= STEP * (rows @ x + offset)
            continue
        gradient = J @ x + r
        if noise:
            gradient[:first] += noise * random.standard_normal(x[:first].shape)
        x = x - STEP * gradient
    return x.T


def compare(
    work: str,
    game: ip.QuadraticGame,
    steps: int,
    runs: int | None = None,
    noise: float = 0,
    alternating: bool = False,
) -> Row:
    """Both from zero. Their noise differs, so with noise only the shielded last player counts."""
    pushes = {0: Noise(noise)} if noise else None
    rule = GradientPlay(STEP, alternating=alternating, disturbance=pushes)
    seconds, ours = timed(
        partial(ip.simulate, game, rule, steps=steps, runs=runs, save=10, seed=0), budget=0.5
    )
    rival_seconds, theirs = timed(partial(loop, game, steps, runs, noise, alternating), budget=0.5)
    part = game.coordinates(game.n_players - 1) if noise else slice(None)
    gap = np.abs(ours.profiles[..., -1, part] - theirs[..., part]).max()
    check = f"{'shielded actions' if noise else 'actions'} agree to {gap:.0e}"
    return Row(f"{work}, {steps:,} steps", seconds, "NumPy loop", rival_seconds, check)


def run() -> Iterator[Row]:
    """The tug of war in each way of playing it, and a large sparse game."""
    tug = ip.tug_of_war()
    yield compare("Gradient play, tug of war", tug, 2_000)
    yield compare("Gradient play, tug of war", tug, 50_000)
    yield compare("Gradient play, tug of war with noise", tug, 50_000, noise=NOISE)
    yield compare("Alternating gradient play, tug of war", tug, 20_000, alternating=True)
    yield compare("Gradient play, 1,000 noisy tugs of war", tug, 500, runs=1_000, noise=NOISE)
    agents, random = 10_000, np.random.default_rng(0)
    links = sparse.coo_array(
        (np.ones(5 * agents), random.integers(agents, size=(2, 5 * agents))), (agents, agents)
    )
    game = ip.consensus_game(random.normal(size=(4, 2)), random.normal(size=4), links)
    yield compare("Gradient play, consensus of 10,000 agents", game, 500)
