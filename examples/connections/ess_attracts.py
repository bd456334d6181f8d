"""An interior ESS attracts the whole interior: the divergence from it only ever falls.

The converse fails. The centre of Zeeman's game is a sink, and mutants can still invade it.
"""

import numpy as np

import interplay as ip


def measure():
    game = ip.Game.symmetric([[0, -1, 3], [2, 0, -1], [-1, 2, 0]])
    (stable,) = ip.ess(game)
    target = stable.strategies[0]
    run = ip.simulate(game, ip.rules.Replicator(), "random", 150, runs=200, seed=0)
    divergence = np.log(target / run.strategies[0]) @ target
    zeeman = ip.Game.symmetric([[0, 6, -4], [-3, 0, 5], [-1, 3, 0]])
    centre = ip.rest_points(zeeman)[-1]
    return {
        "ESS": target,
        "greatest rise of the divergence": np.diff(divergence).max(),
        "greatest final distance": np.abs(run.final[0] - target).max(),
        "Zeeman's centre": centre.kind,
        "it is an ESS": ip.is_ess(zeeman, centre.exact_strategies[0]).stable,
    }


if __name__ == "__main__":
    for name, value in measure().items():
        print(f"{name}: {np.array2string(np.asarray(value), precision=4)}")
