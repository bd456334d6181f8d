"""Continuous fictitious play approaches the CCE set, and regret matching the smaller CE set.

In Shapley's game neither finds the Nash equilibrium. Fictitious play's joint play stays out of the
CE set, and the product of its averages stays out of the CCE set.
"""

import numpy as np

import interplay as ip


def measure():
    game, lengths = ip.catalogue.shapley(), [10**3, 10**4, 10**5]
    fictitious = ip.simulate(game, ip.rules.ContinuousFictitiousPlay(), "random", lengths, seed=0)
    x, y = fictitious.average
    rule = ip.rules.RegretMatching(mu=3)
    matching = [ip.simulate(game, rule, steps=n, save=1, runs=20, seed=0) for n in lengths]
    return {
        "length of play": lengths,
        "fictitious play, CCE gap": ip.cce_gap(game, fictitious.joint),
        "fictitious play, CE gap": ip.ce_gap(game, fictitious.joint),
        "fictitious play, CCE gap of the product": ip.cce_gap(game, x[:, :, None] * y[:, None]),
        "regret matching, median CE gap": [np.median(run.ce_gap) for run in matching],
    }


if __name__ == "__main__":
    for name, value in measure().items():
        print(f"{name}: {np.array2string(np.asarray(value), precision=4)}")
