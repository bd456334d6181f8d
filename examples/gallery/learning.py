"""Chaos to order, the tug of war and the Shapley polygon."""

import numpy as np
from matplotlib.figure import Figure

import interplay as ip
from examples import chaos_to_order as networks
from examples.connections import shapley_polygon as shapley
from examples.gallery.exhibit import Exhibit


def chaos_to_order() -> Exhibit:
    figure, found = networks.draw()
    claims = {1: "Reduces to one agent a layer, which here is dimension 2"}
    rows = [
        (
            f"Symmetry {symmetry:g}",
            claims.get(symmetry, "No figure"),
            f"Dimension {dimension}, largest exponent {exponent:.3f}: {verdict}",
        )
        for symmetry, dimension, exponent, verdict in found
    ]
    return Exhibit(
        "chaos-to-order",
        "From chaos to order",
        """Nagarajan, Balduzzi and Piliouras (2020) show that symmetry in a [network](networks.md)
        lowers the dimension of learning. Three agents play matching pennies against three others,
        and the stakes are evened out from the top row to the bottom.""",
        figure,
        rows,
        """The reduction follows the paper's supplement. The stakes and the start are our own, so
        there is no published exponent to compare. A regular orbit shows about (ln T)/T and not 0,
        here at T = 5,000. A chaotic orbit's estimate varies with rounding, and so by machine.""",
    )


def tug_of_war() -> Exhibit:
    game, step, steps = ip.tug_of_war(), 0.01, 200
    noise = {"player 1": ip.rules.Noise(50, "sphere")}
    calm = ip.simulate(game, ip.rules.GradientPlay(step), steps=steps)
    shaken = ip.simulate(game, ip.rules.GradientPlay(step, disturbance=noise), steps=steps, seed=0)
    moved = [np.abs(a - b).max() for a, b in zip(calm.strategies, shaken.strategies, strict=True)]
    pairs = np.argwhere(np.triu(ip.decoupling(game, step).decoupled)) + 1
    cost = np.abs(shaken.costs - calm.costs)[:, 3].max()
    return Exhibit(
        "tug-of-war",
        "The tug of war",
        """Li, Ratliff and Açıkmeşe (2021) let four players pull a point in the plane, and disturb
        player 1's gradient with a norm of up to 50. Player 4 is [decoupled](decoupling.md): its
        actions never change.""",
        ip.plot.disturbed_play(calm, shaken),
        [
            ("Decoupled pairs", "1 and 4", "; ".join(f"{i} and {j}" for i, j in pairs)),
            ("Largest change in player 4's action", "0", f"{moved[3]:.0e}, which is rounding"),
            (
                "The same for players 1, 2, 3",
                "Only drawn",
                ", ".join(f"{m:.2f}" for m in moved[:3]),
            ),
            ("Largest change in player 4's cost", "No figure", f"{cost:.1f}"),
        ],
        f"""The paper's start is random and its targets are only drawn, so its curves cannot be
        matched. The start, the targets and the step of {step} are ours; its formula gives a step of
        0.0023. Its pull directions give B₁ᵀB₃ = −1/√2 and B₃ᵀB₄ = 1/√2, where it lists the opposite
        signs. That changes no verdict.""",
    )


def shapley_polygon() -> Exhibit:
    game, found = ip.catalogue.shapley(), shapley.measure()
    start, times = [[0.36, 0.33, 0.31], [0.3, 0.36, 0.34]], np.linspace(0, 14, 3000)
    run = ip.simulate(game, ip.rules.BestResponse(), start, times)
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    orbit, shares = figure.subplots(1, 2)
    ip.plot.orbits(run, player=0, ax=orbit)
    ip.plot.time_series(run, player=0, ax=shares)
    return Exhibit(
        "shapley-polygon",
        "The Shapley polygon",
        """In Shapley's game, fictitious play never settles. The picture follows the row
        player under the [best-response flow](learning-analysis.md#the-best-response-flow), from
        near the equilibrium out to the polygon.""",
        figure,
        [
            ("Pairs of replies in the cycle", "No figure", f"{found['sides']}"),
            (
                "Length of a stretch over the last one's",
                "No figure",
                f"{found['growth of the stretches']:.4f}",
            ),
            (
                "Least Nash gap on the polygon",
                "Play does not converge",
                f"{found['least Nash gap on the polygon']:.3f}",
            ),
            (
                "Distance of fictitious play from it, in rounds 2·10⁴ to 10⁶",
                "It follows the polygon",
                f"{found['distance of fictitious play from it']:.0e}",
            ),
        ],
        """We have no checked figure to compare. The ratio agrees with the real root of r³ = r² + 1,
        which is 1.4656. One player's shares trace a triangle, and the pair's a hexagon.""",
    )
