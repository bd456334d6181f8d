"""ε-greedy learning beside fictitious play.

Both choose the action that has paid best. Fictitious play sees what every action would have paid,
and an ε-greedy learner only what its own did, so the likeness is informal. Where there is a strict
equilibrium to find, both find it, and the learner then misses it only when it explores.
"""

import numpy as np

import interplay as ip


def measure(epsilons=(0.3, 0.1, 0.03)):
    # Removing dominated actions leaves only the last of each player's.
    payoffs = np.array([[2, 1, 0], [4, 2, 1], [3, 3, 3]])
    game = ip.Game([payoffs, payoffs.T])
    fictitious = ip.simulate(game, ip.rules.FictitiousPlay(), steps=20_000)
    rules = [ip.rules.QLearning(0.05, epsilon=epsilon) for epsilon in epsilons]
    greedy = [ip.simulate(game, rule, steps=20_000, save=1, runs=100, seed=0) for rule in rules]
    return {
        "fictitious play's share of the equilibrium action": fictitious.average[0][-1, -1],
        "ε": epsilons,
        "the ε-greedy share": [np.median(run.final[0][:, -1]) for run in greedy],
        "1 − 2ε/3": [1 - 2 * epsilon / 3 for epsilon in epsilons],
    }


if __name__ == "__main__":
    for name, value in measure().items():
        print(f"{name}: {np.array2string(np.asarray(value), precision=4)}")
