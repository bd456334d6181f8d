"""The replicator's time averages shadow fictitious play (Hofbauer, Sorin and Viossat 2009).

Its strategy is ``softmax(ln x(0) + t A x̄(t))``: an ever sharper best reply to its own average. So
where the replicator runs to the boundary, its average closes in on the cycle of fictitious play.
"""

import numpy as np

import interplay as ip


def measure(decades=(1, 2, 3, 4)):
    game, start = ip.catalogue.rock_paper_scissors(win=1, loss=-2), [0.5, 0.3, 0.2]
    fictitious = ip.rules.ContinuousFictitiousPlay()
    cycle = ip.simulate(game, fictitious, start, np.geomspace(1e9, 1e11, 5_000)).average[0]
    distances = []
    for decade in decades:
        times = np.geomspace(10**decade, 10 ** (decade + 1), 100)
        averages = ip.simulate(game, ip.rules.Replicator(), start, times).average[0]
        distances.append(np.abs(averages[:, None] - cycle).max(axis=2).min(axis=1).max())
    return {
        "from time": [10**decade for decade in decades],
        "distance of the average from the cycle": distances,
        "distance of the cycle from Nash": np.abs(cycle - 1 / 3).max(axis=1).min(),
    }


if __name__ == "__main__":
    for name, value in measure().items():
        print(f"{name}: {np.array2string(np.asarray(value), precision=4)}")
