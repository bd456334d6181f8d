"""Stable rest points of the replicator are Nash, and so are the limits of interior orbits.

Rest points in general are not: every pure profile is one.
"""

import numpy as np

import interplay as ip


def measure(games=20):
    random, gaps, limits = np.random.default_rng(0), {True: [], False: []}, []
    for seed in range(games):
        payoffs = random.normal(size=(2, 4, 4))
        game = ip.Game(payoffs) if seed % 2 else ip.Game.symmetric(payoffs[0])
        for point in ip.rest_points(game):
            gaps[point.kind == "sink"].append(ip.exploitability(game, point.strategies))
        run = ip.simulate(game, ip.rules.Replicator(), "random", [1_000, 2_000], runs=10, seed=seed)
        # An orbit that lingers at a saddle has a rare action whose logarithm is climbing back.
        logarithms = np.concatenate(run.states, axis=-1)
        converged = (logarithms[:, 1] - logarithms[:, 0]).max(axis=-1) < 1e-6
        limits += list(run.nash_gap[converged, -1])
    return {
        "sinks": len(gaps[True]),
        "greatest Nash gap of a sink": max(gaps[True]),
        "greatest Nash gap of another rest point": max(gaps[False]),
        "orbits that converged": len(limits),
        "greatest Nash gap of their limits": max(limits),
    }


if __name__ == "__main__":
    for name, value in measure().items():
        print(f"{name}: {np.array2string(np.asarray(value), precision=4)}")
