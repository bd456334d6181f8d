"""Chaos gives way to order as a network gains symmetry.

Three agents play matching pennies against three others, for stakes that differ from edge to edge.
As the stakes are evened out, everyone on a side comes to see the same signal, and the six
equations become two. It prints a table, and saves chaos_to_order.png.
"""

import numpy as np
from matplotlib.figure import Figure

import interplay as ip

EDGES = [(i, j) for i in range(3) for j in range(3, 6)]
UNEVEN = np.array([[2, 1, 1], [1, 2, 1], [1, 1, 3]])
SCORES = np.array([3, -2, 1, 4, 0, -1])
START = 1 / (1 + np.exp(np.column_stack([-SCORES, SCORES])))
RULE = ip.rules.FTRL("entropy")


def network(symmetry: float) -> ip.NetworkGame:
    stakes = (1 - symmetry) * UNEVEN + symmetry
    return ip.NetworkGame.zero_sum(EDGES, [[1, -1], [-1, 1]], weights=stakes.ravel())


def draw() -> tuple[Figure, list[tuple[float, int, float, str]]]:
    """The figure, and for each row its symmetry, dimension, largest exponent and verdict."""
    figure = Figure(figsize=(13, 9), layout="constrained")
    axes, rows = figure.subplots(3, 3, width_ratios=[2, 3, 3]), []
    sides = [(side, -place) for side in (0, 2) for place in range(3)]
    for symmetry, (graph, orbit, estimates) in zip((0, 0.5, 1), axes, strict=True):
        game = network(symmetry)
        spectrum = ip.lyapunov_spectrum(game, RULE, START, time=5000, count=1)
        dimension = ip.linear_invariants(game).rank
        rows.append((symmetry, dimension, spectrum.exponents[0], spectrum.verdict))

        ip.plot.network(game, positions=sides, ax=graph).set_title(f"symmetry {symmetry:g}")
        scores = ip.simulate(game, RULE, START, times=300, save=6000).states
        orbit.plot(*(scores[agent] @ [1, -1] for agent in (0, 3)), lw=0.4)
        orbit.set(xlabel="agent 0: log odds", ylabel="agent 3: log odds")
        ip.plot.exponents(spectrum, log=True, ax=estimates).set_ylim(5e-4, 0.5)
    return figure, rows


if __name__ == "__main__":
    figure, rows = draw()
    print("symmetry  dimension  exponent  verdict")
    for symmetry, dimension, exponent, verdict in rows:
        print(f"{symmetry:8.1f}  {dimension:9}  {exponent:8.4f}  {verdict}")
    figure.savefig("chaos_to_order.png", dpi=100)
