"""Fictitious play against QuantEcon, and each stochastic rule against JAX's scan under vmap."""

from collections.abc import Callable, Iterator
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from quantecon import game_theory

from benchmarks.harness import Row, timed
from interplay.dynamics import rules
from interplay.dynamics.simulate import simulate
from interplay.games.normal_form import Game

RUNS, ROUNDS, SAVE = 1000, 10_000, 10
RATE, TEMPERATURE, EPSILON, STRENGTH = 0.01, 0.1, 0.1, 10.0


def rivals(n: int) -> dict[str, tuple]:
    """Each rule with its twin in JAX: a first state, its choice, and its update."""
    even, zeros, mu = jnp.full(n, 1 / n), jnp.zeros(n), float(n)

    def unit(a):
        return jnp.arange(n) == a

    def shares(values, t):
        return values / values.sum()

    def softmax(values, t):
        return jax.nn.softmax(values / TEMPERATURE)

    def greedy(values, t):
        best = values == values.max()
        return (1 - EPSILON) * best / best.sum() + EPSILON / n

    def arthur(theta, x, a, u, t):
        return (theta + u[a] * unit(a)) * (STRENGTH * (t + 1) / (STRENGTH * t + u[a]))

    def q_learn(q, x, a, u, t):
        return q + RATE * unit(a) * (u[a] - q)

    def q_adjust(q, x, a, u, t):
        return q + jnp.minimum(RATE / x[a], 1) * unit(a) * (u[a] - q)

    def switch(state, x, a, u, t):
        row = state[1][a] + u - u[a]
        chances = jnp.maximum(row, 0) / (mu * t)
        return chances + unit(a) * (1 - chances.sum()), state[1].at[a].set(row)

    def match(regrets, t):
        positive = jnp.maximum(regrets, 0)
        return jnp.where(positive.sum() > 0, positive / positive.sum(), even)

    return {
        "Cross": (
            rules.Cross(RATE),
            *(even, lambda p, t: p, lambda p, x, a, u, t: p + RATE * u[a] * (unit(a) - p)),
        ),
        "Erev-Roth": (
            rules.ErevRoth(STRENGTH),
            *(STRENGTH * even, shares, lambda theta, x, a, u, t: theta + u[a] * unit(a)),
        ),
        "Arthur": (rules.Arthur(STRENGTH), STRENGTH * even, shares, arthur),
        "Q-learning, softmax": (
            rules.QLearning(RATE, initial=0, temperature=TEMPERATURE),
            *(TEMPERATURE * jnp.log(even), softmax, q_learn),
        ),
        "Q-learning, ε-greedy": (
            rules.QLearning(RATE, initial=0, epsilon=EPSILON),
            zeros,
            greedy,
            q_learn,
        ),
        "Q-learning, frequency-adjusted": (
            rules.QLearning(RATE, initial=0, frequency_adjusted=True, temperature=TEMPERATURE),
            *(TEMPERATURE * jnp.log(even), softmax, q_adjust),
        ),
        "smooth fictitious play": (
            rules.SmoothFictitiousPlay(TEMPERATURE),
            *(None, softmax, lambda mean, x, a, u, t: mean + (u - mean) / (t + 1)),
        ),
        "exponential weights": (
            rules.ExponentialWeights(RATE, sampled=True),
            *(zeros, lambda y, t: jax.nn.softmax(y), lambda y, x, a, u, t: y + RATE * u),
        ),
        "regret matching": (
            rules.RegretMatching(mu),
            *((even, jnp.zeros((n, n))), lambda state, t: state[0], switch),
        ),
        "unconditional regret matching": (
            rules.UnconditionalRegretMatching(),
            *(zeros, match, lambda regrets, x, a, u, t: regrets + u - u[a]),
        ),
    }


def in_jax(
    payoffs: np.ndarray,
    first,
    choose: Callable,
    update: Callable,
    runs: int = RUNS,
    rounds: int = ROUNDS,
) -> Callable:
    """Compile the ensemble. Like ours, it draws once per player and counts the actions played."""
    columns = jnp.asarray(payoffs[0].T), jnp.asarray(payoffs[1])
    n = len(payoffs[0])

    def one_round(carry, step):
        (t, draws), (states, counts) = step, carry
        xs = [choose(state, t) for state in states]
        acts = [jnp.minimum((jnp.cumsum(xs[p]) <= draws[p]).sum(), n - 1) for p in (0, 1)]
        states = [update(states[p], xs[p], acts[p], columns[p][acts[1 - p]], t) for p in (0, 1)]
        return (states, [counts[p] + (jnp.arange(n) == acts[p]) for p in (0, 1)]), None

    def one_run(key):
        def to_next_save(carry, times):
            draws = jax.random.uniform(jax.random.fold_in(key, times[0]), (len(times), 2))
            carry, _ = jax.lax.scan(one_round, carry, (times, draws))
            return carry, jnp.stack(carry[1]) / times[-1]

        states = [own.mean(axis=0) if first is None else first for own in columns]
        times = jnp.arange(1, rounds + 1).reshape(SAVE, -1)
        return jax.lax.scan(to_next_save, (states, [jnp.zeros(n)] * 2), times)[1]

    ensemble, keys = jax.jit(jax.vmap(one_run)), jax.random.split(jax.random.key(0), runs)
    return lambda: np.asarray(ensemble(keys))[:, -1]


def final_averages(game: Game, rule, **settings) -> np.ndarray:
    average = simulate(game, rule, seed=0, **settings).average
    return np.stack([own[..., -1, :] for own in average], axis=-2)


def apart(ours: np.ndarray, theirs: np.ndarray) -> float:
    """How far the means of two ensembles differ, in standard errors."""
    error = np.sqrt((ours.var(axis=0) + theirs.var(axis=0)) / len(ours)) + 1e-12
    return (np.abs(ours.mean(axis=0) - theirs.mean(axis=0)) / error).max()


def fictitious_play() -> Iterator[Row]:
    rounds, A = 10**6, np.random.default_rng(0).normal(size=(10, 10))
    game = Game.zero_sum(A)
    seconds, ours = timed(partial(final_averages, game, rules.FictitiousPlay(), steps=rounds))
    rival = game_theory.FictitiousPlay(game_theory.NormalFormGame(np.stack([A, -A], axis=-1)))
    play = partial(rival.play, [np.full(10, 0.1)] * 2, rounds, tol=1e-12)
    rival_seconds, theirs = timed(play, budget=0, warm=False)
    difference = np.abs((ours * rounds + 0.1) / (rounds + 1) - theirs).max()
    work = "fictitious play, 10×10, 10⁶ rounds"
    yield Row(work, seconds, "QuantEcon", rival_seconds, f"beliefs differ by {difference:.0e}")


def stochastic_rules(n: int) -> Iterator[Row]:
    game = Game(np.random.default_rng(n).random((2, n, n)))
    for name, (rule, *twin) in rivals(n).items():
        play = partial(final_averages, game, rule, steps=ROUNDS, save=SAVE, runs=RUNS)
        seconds, ours = timed(play, budget=0.5)
        rival_seconds, theirs = timed(in_jax(game.payoffs, *twin), budget=0.5)
        check = f"mean play within {apart(ours, theirs):.1f} standard errors"
        work = f"{name}, {n}×{n}, 1,000 runs of 10⁴ rounds"
        yield Row(work, seconds, "JAX", rival_seconds, check)


def run() -> Iterator[Row]:
    yield from fictitious_play()
    with jax.enable_x64(True):
        for n in (3, 10):
            yield from stochastic_rules(n)
