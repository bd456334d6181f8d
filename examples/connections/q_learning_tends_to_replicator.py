"""Q-learning tends to the replicator as its rate and its temperature fall together.

Its mean motion is the replicator plus a pull towards even play, of the size of the temperature.
Sampled Q-learning follows that motion if it is frequency-adjusted (Kaisers and Tuyls 2010).
"""

import numpy as np

import interplay as ip


def measure(temperatures=(0.1, 0.01, 0.001)):
    game, start, times = ip.catalogue.prisoners_dilemma(), [0.6, 0.4], np.linspace(0.1, 1, 10)
    replicator = ip.simulate(game, ip.rules.Replicator(), start, times).profiles
    mean_motion, sampled = [], []
    for temperature in temperatures:
        rule = ip.rules.BoltzmannQ(rate=temperature, temperature=temperature)
        mean_motion.append(
            np.abs(ip.simulate(game, rule, start, times).profiles - replicator).max()
        )
        rule = ip.rules.QLearning(
            temperature / 1_000, temperature=temperature, frequency_adjusted=True
        )
        learners = ip.simulate(game, rule, start, steps=1_000, save=10, runs=2_000, seed=0)
        sampled.append(np.abs(learners.profiles.mean(axis=0) - replicator).max())
    return {
        "temperature": temperatures,
        "distance of the mean motion": mean_motion,
        "distance of sampled learners": sampled,
    }


if __name__ == "__main__":
    for name, value in measure().items():
        print(f"{name}: {np.array2string(np.asarray(value), precision=4)}")
