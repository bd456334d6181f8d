"""Mean Cross learning follows the replicator, the more closely the smaller its steps are.

One round at rate ϑ is ϑ units of the replicator's time (Börgers and Sarin 1997).
"""

import numpy as np

import interplay as ip


def measure(rates=(0.1, 0.01, 0.001), time=4, runs=2_000):
    game = ip.Game([[[1, 0.1], [0.2, 0.6]], [[0.1, 0.9], [0.7, 0.3]]])
    start, distances = [[0.7, 0.3], [0.6, 0.4]], []
    for rate in rates:
        rule, steps = ip.rules.Cross(rate=rate), round(time / rate)
        learners = ip.simulate(game, rule, start, steps=steps, save=10, runs=runs, seed=0)
        flow = ip.simulate(game, ip.rules.Replicator(), start, times=learners.times * rate)
        distances.append(np.abs(learners.profiles.mean(axis=0) - flow.profiles).max())
    travelled = np.abs(flow.profiles - np.concatenate(start)).max()
    return {"rate": rates, "distance from the replicator": distances, "distance moved": travelled}


if __name__ == "__main__":
    for name, value in measure().items():
        print(f"{name}: {np.array2string(np.asarray(value), precision=4)}")
