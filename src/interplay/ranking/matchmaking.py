"""The default prior where agents meet mostly their near equals: ladders, divisions, matchmaking.

The fitted σ is then the small gap between opponents. It suits each agent's place among them, but
its pulls add up across the league, and can shrink the whole scale to a third while the posterior
looks sure of it. So the league is fitted again with σ as wide as the ratings themselves are spread,
and with pairs bound in proportion to their matches, which frees the rare ones between divisions.
That wide fit gives all the errors, and the part of the ratings that varies slowly from opponent to
opponent. The narrow fit keeps the rest, which it predicts better.

A few close rivals say little of how far off the others are. So the smaller the league, the more its
spread is taken to be wide, and the less of the narrow fit is kept.
"""

import copy
from dataclasses import replace

import numpy as np
from scipy.special import chdtr

from interplay.core.arrays import Floats, sum_by
from interplay.ranking.bradley_terry import TYPICAL_SPREAD, Fit, League
from interplay.ranking.laplacian import centred

# All were set by simulation. More rescalings would let a thin log's spread dwindle.
RESCALINGS = 2
AVERAGINGS, SMOOTHINGS = 6, 3
WIDE_SPREAD = 2.5
TELLING_SIZE = 20  # what this many agents show of their spread weighs as much as WIDE_SPREAD
FEW_AGENTS = (8, 16)  # across this range, regions begin to show in a schedule


def loosened(league: League, narrow: Fit) -> tuple[League, float] | None:
    """The league with the bonds and the σ of the wide fit; None if its schedule is well mixed."""
    if league.size <= 2:
        return None
    ties = _ties(league)
    if not (share := max(_sorting(league, ties, narrow.strength), _favouring(league))):
        return None
    loose = copy.copy(league)
    loose.bond = league.bond + share * (ties - league.bond)
    spread, strength, trust = max(narrow.spread, TYPICAL_SPREAD), narrow.strength, _trust(league)
    for _ in range(RESCALINGS):
        strength = loose.mode(loose.pull(narrow.dispersion, spread), strength, tolerance=0.01)
        shown = min(float(strength.std()), TYPICAL_SPREAD)
        whole = (trust * shown**2 + (1 - trust) * WIDE_SPREAD**2) ** 0.5
        spread = narrow.spread * max(whole / narrow.spread, 1.0) ** share
    return loose, spread


def joined(league: League, wide: Fit, narrow: Floats) -> Fit:
    """The wide fit, with the differences between opponents that the `narrow` strengths have."""
    rough, ties = wide.strength - narrow, _ties(league)
    for _ in range(SMOOTHINGS):
        rough -= _smoothed(league, ties, rough)
    # In a small league even the trend across it is rough, so that is projected out.
    trend = centred(_smoothed(league, ties, wide.strength))
    rough -= trend * (rough @ trend) / (trend @ trend + 1e-20)
    return replace(wide, strength=centred(wide.strength - _trust(league) * rough))


def _trust(league: League) -> float:
    """From 0 to 1, the weight of what the league itself shows of its spread."""
    return 1 / (1 + (TELLING_SIZE / league.size) ** 2)


def _ties(league: League) -> Floats:
    """Bonds like ω, but in proportion to the number of matches."""
    matches, played = league.matches, league.credit(league.matches.played, 1.0)
    return matches.played * (1 / played[matches.first] + 1 / played[matches.second]) / 2


def _smoothed(league: League, ties: Floats, pattern: Floats) -> Floats:
    """What survives of a value for each agent when it is averaged with its opponents' values."""
    total = league.credit(ties, 1.0)
    for _ in range(AVERAGINGS):
        pattern = pattern - league.credit(ties * league.lead(pattern)) / (2 * total)
    return pattern


def _sorting(league: League, ties: Floats, strength: Floats) -> float:
    """From 0 to 1, how surely the schedule keeps regions of different strength apart.

    Among few matches, chance alone forms regions, and those are rightly shrunk. Under random
    pairing with d matches each, no pattern is smoother than ``1 - 2 √(d - 1) / d`` (Friedman
    2008). A chain, for which that is 0, has the bound for 3.
    """
    total = league.credit(ties, 1.0)
    pattern = _smoothed(league, ties, strength)
    size = total * (pattern - total @ pattern / total.sum()) ** 2
    if size.sum() < 1e-20:
        return 0.0
    roughness = ties @ league.lead(pattern) ** 2 / size.sum()
    each = max(float(size @ league.credit(league.matches.played, 1.0) / size.sum()), 3.0)
    least = 1 - 2 * np.sqrt(each - 1) / each
    return max(1 - float(roughness / least) ** 4, 0.0)


def _favouring(league: League) -> float:
    """From 0 to 1, how surely a small league's schedule favours some pairs (Pearson's χ²).

    There a region may be one agent, who seldom plays because it is far from all the others.
    """
    if not (smallness := np.interp(league.size, FEW_AGENTS, (1, 0))):
        return 0.0
    played = sum_by(league.matches.pair_index, league.matches.played)
    pairs, total = league.size * (league.size - 1) / 2, float(played.sum())
    confidence = chdtr(pairs - 1, max(pairs * float(played @ played) / total - total, 0.0))
    return float(smallness * np.interp(confidence, (0.8, 0.98), (0, 1)))
