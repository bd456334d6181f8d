"""In a zero-sum game the duality gap of the best-response flow is exactly ``V(0) e^-t``.

The switches multiply as e^t, and from about time 12 they are summed and not followed one by one.
"""

import numpy as np

import interplay as ip


def measure(times=(0, 2, 5, 10, 15, 20)):
    game = ip.Game.zero_sum(np.random.default_rng(0).normal(size=(4, 5)))
    gap = ip.simulate(game, ip.rules.BestResponse(), times=times).nash_gap
    return {"time": times, "gap": gap, "gap times e^t": gap * np.exp(times)}


if __name__ == "__main__":
    for name, value in measure().items():
        print(f"{name}: {np.array2string(np.asarray(value), precision=4)}")
