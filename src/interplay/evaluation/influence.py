"""How much the error of a ranking owes to doubt about each pair's win rate.

Each function takes the posterior mean and standard deviation of the edges (win rates less ½) and
some drawn tables. It returns a symmetric table: about how far the ranking moves for a unit change
of each edge. The draws bring in agents who would matter if luck had flattered the leaders.
These only steer the choice of matches; no reported number rests on them.
"""

from collections.abc import Iterable

import numpy as np
from scipy.special import log_ndtr, ndtr

from interplay.core.arrays import Floats
from interplay.evaluation.policy import Settings
from interplay.ranking.alpharank import alpharank_log_mass
from interplay.ranking.shares import estimated_weights

# In case the model is wrong, every agent is taken to hold this much of an even share.
BENEFIT_OF_DOUBT = 0.002
# With noise, a few unlucky matches can cost an agent all its mass, so masses are flattened by this
# power. Exact results never mislead, and a tie missed in a leader's row costs most.
NOISY_POWER, EXACT_POWER = 0.5, 1.5
# The weight of a heavy tail, for upsets that a normal law would rule out.
NOISY_UPSETS, EXACT_UPSETS = 0.5, 10.0
# An infinite α is taken as this one.
SHARPEST_ALPHA = 1e3


def on_alpharank(
    edge: Floats, error: Floats, draws: Iterable[Floats], settings: Settings
) -> Floats:
    """A change in the rate at which j replaces i shifts a flow in proportion to i's mass.

    The mass that moves is that flow, times how long either agent holds on to it.
    """
    alpha, population = float(np.clip(settings.alpha, 1e-3, SHARPEST_ALPHA)), settings.population
    power, upsets = (NOISY_POWER, NOISY_UPSETS) if settings.noisy else (EXACT_POWER, EXACT_UPSETS)
    masses, stays = [], []
    for table in draws:
        mass = np.exp(alpharank_log_mass(table, alpha, population))
        # A mutant takes over with a chance of about 1 - exp(-2α · edge), or 1/m after a tie.
        exits = -np.expm1(2 * alpha * np.minimum(table, 0)).sum(axis=1)
        exits += np.count_nonzero(table == 0, axis=1) / population
        masses.append(mass**power / np.sum(mass**power) + BENEFIT_OF_DOUBT / len(mass))
        stays.append(1 / (exits + mass / 10))
    mass, stay = np.array(masses), np.array(stays)
    moved = np.sum(mass * stay, axis=0)[:, None] + mass.T @ stay
    # That chance's mean slope, for a normal edge. A finite population blurs its kink at a tie.
    blur = np.hypot(error, 0.9 / (alpha * population))
    lead, width = edge / blur, 2 * alpha * blur
    slope = np.exp(width * lead + width**2 / 2 + log_ndtr(-lead - width))
    slope += upsets / (1 + width) / (1 + lead**2) ** 2
    influence: Floats = moved * slope
    return influence + influence.T


def on_nash(error: Floats, draws: Iterable[Floats]) -> Floats:
    """An edge matters if one agent has weight and the other is in the equilibrium, or near it."""
    influence = np.zeros_like(error)
    for table in draws:
        weight = estimated_weights(table)
        doubt = np.sqrt(error**2 @ weight**2) + 1e-9
        near = 2 * ndtr(table @ weight / doubt) + BENEFIT_OF_DOUBT
        influence += np.outer(weight + BENEFIT_OF_DOUBT / len(weight), near)
    return influence + influence.T


def on_top(edge: Floats, error: Floats, draws: Iterable[Floats], top: int) -> Floats:
    """A round robin orders ratings by total score, so whoever is near the cut should play."""
    total, top = edge.sum(axis=1), min(top, len(edge) - 1)
    drawn = np.array([table.sum(axis=1) for table in draws])
    variance = np.maximum(np.mean((drawn - total) ** 2, axis=0), np.sum(error**2, axis=1)) + 1e-24
    cut = np.sort(total)[::-1][top - 1 : top + 1].mean()
    # Student's t density at the cut, since the variance is itself an estimate.
    stake = (1 + (total - cut) ** 2 / variance / 4) ** -2.5 / np.sqrt(variance)
    influence: Floats = stake[:, None] + stake
    return influence
