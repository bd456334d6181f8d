"""Gradient play against the loop that one would write in NumPy."""

from collections.abc import Callable, Iterator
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


def contest(
    game: ip.QuadraticGame,
    steps: int,
    runs: int | None = None,
    noise: float = 0,
    alternating: bool = False,
) -> tuple[Callable, Callable, Callable]:
    """Our call and the loop, both from zero, and the gap between their answers.

    Their noise differs, so with noise only the shielded last player counts.
    """
    pushes = {0: Noise(noise)} if noise else None
    rule = GradientPlay(STEP, alternating=alternating, disturbance=pushes)
    part = game.coordinates(game.n_players - 1) if noise else slice(None)
    return (
        partial(ip.simulate, game, rule, steps=steps, runs=runs, save=10, seed=0),
        partial(loop, game, steps, runs, noise, alternating),
        lambda ours, theirs: np.abs(ours.profiles[..., -1, part] - theirs[..., part]).max(),
    )


def compare(work: str, game: ip.QuadraticGame, steps: int, **options: object) -> Row:
    play, rival, gap = contest(game, steps, **options)
    (seconds, ours), (rival_seconds, theirs) = timed(play, budget=0.5), timed(rival, budget=0.5)
    check = f"{'shielded ' * ('noise' in options)}actions agree to {gap(ours, theirs):.0e}"
    return Row(f"{work}, {steps:,} steps", seconds, "NumPy loop", rival_seconds, check)


def consensus_inputs(agents: int) -> tuple:
    """Two features, and five random links for each agent."""
    random = np.random.default_rng(0)
    ends = random.integers(agents, size=(2, 5 * agents))
    links = sparse.coo_array((np.ones(5 * agents), ends), (agents, agents))
    return random.normal(size=(4, 2)), random.normal(size=4), links


def run() -> Iterator[Row]:
    """The tug of war in each way of playing it, and a large sparse game."""
    tug = ip.tug_of_war()
    yield compare("Gradient play, tug of war", tug, 2_000)
    yield compare("Gradient play, tug of war", tug, 50_000)
    yield compare("Gradient play, tug of war with noise", tug, 50_000, noise=NOISE)
    yield compare("Alternating gradient play, tug of war", tug, 20_000, alternating=True)
    yield compare("Gradient play, 1,000 noisy tugs of war", tug, 500, runs=1_000, noise=NOISE)
    game = ip.consensus_game(*consensus_inputs(10_000))
    yield compare("Gradient play, consensus of 10,000 agents", game, 500)
