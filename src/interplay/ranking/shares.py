"""α-rank masses and Nash weights of one group, with intervals from draws of its win rates."""

import contextlib
from typing import NamedTuple

import numpy as np

from interplay.core.arrays import Floats
from interplay.core.errors import SolverError
from interplay.ranking.alpharank import alpharank_log_mass
from interplay.ranking.model.posterior import promise
from interplay.ranking.nash_averaging import nash_weights
from interplay.ranking.win_rates import WinRates

# The least and the largest of 39 draws bound a 95% interval, so fewer will not do.
DRAWS = (39, 199)
# Between those bounds, draws stop at this many table entries; a draw costs at least 40² of them.
DRAWN_ENTRIES = 1.5e6
CONTENDERS = (100, 1200)
TRIAL_DRAWS = 8
# The share of mass or weight that may be left to agents who are not drawn.
OUTSIDE_SHARE = 0.02


class Shares(NamedTuple):
    """An entry for each agent; `low` and `high` have a row for α-rank and one for Nash weights."""

    log_mass: Floats
    weight: Floats
    score: Floats
    mean_mass: Floats
    low: Floats
    high: Floats


def estimated_weights(edge: Floats) -> Floats:
    """`nash_weights` of estimated or drawn edges, whose last digits mean nothing.

    They can be all but tied, which no solver certifies; rounding makes those ties exact.
    """
    with contextlib.suppress(SolverError):
        return nash_weights(edge, precise=False)
    with contextlib.suppress(SolverError):
        return nash_weights(edge.round(6), precise=False)
    return nash_weights(edge.round(3), precise=False)


def shares(
    rates: WinRates,
    alpha: float,
    population: int,
    rng: np.random.Generator,
    effort: float,
) -> Shares:
    """Rank the mean table, and drawn ones for the 95% intervals.

    `effort` is this group's share of `DRAWN_ENTRIES`.
    """
    log_mass = alpharank_log_mass(rates.edge, alpha, population)
    weight = (estimated_weights if rates.model.link else nash_weights)(rates.edge)
    score = np.where(weight > 0, 0.0, np.minimum(rates.edge @ weight, 0.0))
    point, size = np.array([np.exp(log_mass), weight]), len(weight)
    if rates.factors is None:
        bound = point if rates.model.link else np.full_like(point, np.nan)
        return Shares(log_mass, weight, score, point[0], bound, bound)

    # Only contenders are drawn: those who are near the top by any of three measures.
    merits = np.round([log_mass, score + weight, promise(rates.factors)], 7)
    places = np.argsort(np.argsort(-merits, axis=1, kind="stable"), axis=1)
    order = np.argsort(places.min(axis=0), kind="stable")

    def drawn(contenders: int, count: int) -> Floats:
        ranked = []
        for edge in rates.draws(order[:contenders], count, rng):
            mass = np.exp(alpharank_log_mass(edge, alpha, population))
            ranked.append([mass, estimated_weights(edge)])
        return np.array(ranked)

    outside = 1 - point[:, order].cumsum(axis=1).min(axis=0)
    needed = 1 + int(np.count_nonzero(outside > OUTSIDE_SHARE))
    if needed > CONTENDERS[1]:
        return Shares(log_mass, weight, score, point[0], *np.full((2, 2, size), np.nan))
    most = min(size, CONTENDERS[1])
    contenders = min(max(CONTENDERS[0], 2 * needed), most)
    # If the last of them still win a share in trial draws, so might those left out.
    while contenders < most:
        last = drawn(contenders, TRIAL_DRAWS)[:, :, 3 * contenders // 4 :]
        if last.sum(axis=2).mean(axis=0).max() <= OUTSIDE_SHARE:
            break
        contenders = min(2 * contenders, most)
    count = int(np.clip(effort * DRAWN_ENTRIES / max(contenders, 40) ** 2, *DRAWS))
    ranked, mean_mass = drawn(contenders, count), point[0].copy()
    mean_mass[order[:contenders]] = ranked[:, 0].mean(axis=0) * (
        1 - point[0, order[contenders:]].sum()
    )
    bounds = np.quantile(ranked, [0.025, 0.975], axis=0, method="weibull")
    low, high = np.zeros((2, 2, size))
    high += np.median(bounds[1, :, 3 * contenders // 4 :], axis=1, keepdims=True)
    low[:, order[:contenders]], high[:, order[:contenders]] = bounds
    low[0], high[0] = np.minimum(low[0], mean_mass), np.maximum(high[0], mean_mass)
    return Shares(
        log_mass, weight, score, mean_mass, np.minimum(low, point), np.maximum(high, point)
    )
