"""Poincaré sections of two learners at rock-paper-scissors (Sato, Akiyama and Farmer 2002).

The game is zero-sum, and a tie pays the row player ε. At ε = 0 these orbits lie on tori, which cut
the section in closed curves. As ε grows, the outer ones break up into a chaotic sea. It prints the
verdicts, and saves sato_sections.png.
"""

import numpy as np
from matplotlib import pyplot

import interplay as ip

RULE = ip.rules.Replicator()
PAPER = 0.01 * np.array([1, 2, 3, 4, 5, 7, 10, 13, 17, 21])
START = [np.column_stack([np.full(len(PAPER), 0.5), PAPER, 0.5 - PAPER]), [0.5, 0.25, 0.25]]
NAMES = [["rock", "paper", "scissors"]] * 2

figure, axes = pyplot.subplots(1, 3, figsize=(14, 4.8), layout="constrained")
for tie, ax in zip((0, 0.25, 0.5), axes, strict=True):
    game = ip.Game.zero_sum([[tie, -1, 1], [1, tie, -1], [-1, 1, tie]], NAMES)
    # The plane on which the two together play as much paper as rock.
    section = ip.poincare_section(game, RULE, START, time=5000, normal=[[-1, 1, 0]] * 2)
    verdicts = ip.lyapunov_spectrum(game, RULE, START, time=5000, count=1, rtol=1e-8).verdict
    chaotic = f"{np.sum(verdicts == 'chaotic')} of {len(verdicts)} orbits chaotic"
    print(f"tie {tie:4}: {len(section):,} crossings, {chaotic}")
    ip.plot.section(section, x=(0, 0), y=(1, 1), ax=ax).set_title(f"ε = {tie}: {chaotic}")
figure.savefig("sato_sections.png", dpi=100)
