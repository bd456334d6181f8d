"""Fictitious play often earns more than Nash play, but it need not (Ostrovski and van Strien 2014).

In Shapley's game it always does. Taking 3 from one column of the row player's payoffs changes
nobody's play, and then it sometimes earns less.
"""

import numpy as np

import interplay as ip


def measure():
    shapley, found = ip.catalogue.shapley(), {}
    lowered = shapley.payoffs.copy()
    lowered[0, :, 0] -= 3
    for name, game in {"Shapley": shapley, "lowered": ip.Game(lowered)}.items():
        run = ip.simulate(game, ip.rules.FictitiousPlay(), [[1, 0, 0]] * 2, steps=10**6, save=10**4)
        earned = run.average_payoffs[run.times >= 10**4, 0]
        found[f"{name}, Nash payoff"] = ip.nash_equilibria(game)[0].payoffs[0]
        found[f"{name}, least and most earned"] = earned.min(), earned.max()
        found[f"{name}, average play"] = run.average[0][-1]
    return found


if __name__ == "__main__":
    for name, value in measure().items():
        print(f"{name}: {np.array2string(np.asarray(value), precision=4)}")
