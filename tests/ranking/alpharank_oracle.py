"""α-rank straight from its definition, in mpmath, and games of every awkward kind."""

import mpmath
import numpy as np

from interplay.games.normal_form import Game


def exact_log_mass(game, alpha, population):
    """State reduction with 60 digits and an unbounded exponent."""
    with mpmath.workdps(60):
        states = list(np.ndindex(game.sizes))
        rates = [[_rate(game, s, t, alpha, population) for t in states] for s in states]
        for k in range(len(states) - 1, 0, -1):
            leaving = mpmath.fsum(rates[k][:k])
            for i in range(k):
                rates[i][k] /= leaving
                for j in range(k):
                    rates[i][j] += rates[i][k] * rates[k][j]
        mass = [mpmath.mpf(1)]
        for k in range(1, len(states)):
            mass.append(mpmath.fsum(mass[i] * rates[i][k] for i in range(k)))
        total = mpmath.fsum(mass)
        return np.array([float(mpmath.log(m / total)) for m in mass]).reshape(game.sizes)


def _rate(game, s, t, alpha, population):
    movers = [player for player in range(len(s)) if s[player] != t[player]]
    if len(movers) != 1:
        return mpmath.mpf(0)
    payoffs = game.payoffs[movers[0]]
    after, before = (t + s, s + t) if game.one_population else (t, s)
    advantage = alpha * (mpmath.mpf(payoffs[after]) - mpmath.mpf(payoffs[before]))
    if advantage == 0:
        return 1 / mpmath.mpf(population)
    return mpmath.expm1(-advantage) / mpmath.expm1(-population * advantage)


def leagues(n, seed=0):
    rng = np.random.default_rng(seed)
    skill = rng.normal(size=n)
    lead = skill[:, None] - skill
    steps = np.subtract.outer(np.arange(n), np.arange(n))
    matrices = {
        "random": rng.normal(size=(n, n)),
        "elo": 1 / (1 + np.exp(-lead)),
        "noisy ladder": lead + 0.3 * rng.normal(size=(n, n)),
        "convex ladder": steps * np.abs(steps) / n,
        "cyclic": np.sin(2 * np.pi * steps / n) + 0.1 * lead,
        "tiers of cycles": rng.normal(size=(n, n)) + 9 * np.subtract.outer(*[np.arange(n) % 3] * 2),
        "ties": np.round(lead) + rng.integers(2, size=(n, n)),
    }
    return {kind: Game.symmetric(matrix) for kind, matrix in matrices.items()}


def many_player_games(shape, seed=0):
    rng = np.random.default_rng(seed)
    size = (len(shape), *shape)
    actions = np.indices(shape)
    weights = np.arange(1, len(shape) + 1).reshape(-1, *[1] * len(shape))
    output = actions / max(shape)
    tensors = {
        "random": rng.normal(size=size),
        "ties": rng.integers(4, size=size),
        "equilibria": np.where((actions == actions[0]).all(axis=0), 1, rng.random(size)),
        "many traps": rng.normal(size=shape) + 0.1 * rng.normal(size=size),
        "tied traps": weights * rng.integers(5, size=shape),
        "cournot": weights * output * (1.5 - output.sum(axis=0)),
        "coordination": (actions[:, None] == actions).sum(axis=1) * (1 + weights * actions),
    }
    return {kind: Game(tensor) for kind, tensor in tensors.items()}
