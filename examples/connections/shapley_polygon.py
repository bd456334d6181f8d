"""In Shapley's game, best replies go round a polygon for ever, and fictitious play follows them.

Each stretch of fictitious play is longer than the last by the real root of ``r³ = r² + 1``.
"""

import numpy as np

import interplay as ip


def measure():
    game, start = ip.catalogue.shapley(), [[1, 0, 0], [1, 0, 0]]
    times = np.linspace(30, 35, 20_001)
    polygon = ip.simulate(game, ip.rules.BestResponse(), "random", times, seed=0)
    # At a corner one player turns to a new reply, which is the action whose share then grows.
    replies = np.stack([np.diff(own, axis=0).argmax(axis=1) for own in polygon.strategies], axis=1)
    corners = times[1:-1][np.diff(replies, axis=0).any(axis=1)]
    rounds = ip.simulate(game, ip.rules.FictitiousPlay(), start, steps=10**6, save=50)
    beliefs = np.concatenate(rounds.average, axis=1)
    return {
        "sides": len(np.unique(replies, axis=0)),
        "growth of the stretches": np.exp(np.diff(corners).mean()),
        "least Nash gap on the polygon": polygon.nash_gap.min(),
        "distance of fictitious play from it": np.abs(beliefs[:, None] - polygon.profiles)
        .max(axis=2)
        .min(axis=1)
        .max(),
    }


if __name__ == "__main__":
    for name, value in measure().items():
        print(f"{name}: {np.array2string(np.asarray(value), precision=4)}")
