"""A full table of win rates for one group, from the pairs that met and from the ratings."""

import numpy as np

from interplay.core.arrays import Floats
from interplay.ranking.bradley_terry import Fit
from interplay.ranking.matches import Matches

# The ratings count for at least one match in every pair, and at most this many.
MOST_PRIOR_MATCHES = 200.0


def fill_win_rates(matches: Matches, fit: Fit) -> Floats:
    """Each row's win rate against each column, less ½, so that it is exactly antisymmetric.

    A pair with n matches gets ``(score + κ p) / (n + κ)``, where p is what the ratings expect.
    κ is the beta-binomial moment estimate: large where ratings describe the results well, and
    small where they do not. A table without counts is taken as exact.
    """
    first, second, played, score, squares = matches.pairs
    edge = np.tanh(np.subtract.outer(fit.strength, fit.strength) / 2) / 2
    expected = 0.5 + edge[first, second]
    prior_matches = 0.0
    if matches.has_counts:
        own_squares = squares - 2 * expected * score + played * expected**2
        agreement = np.sum(((score - played * expected) ** 2 - own_squares) / played)
        possible = np.sum((played - 1) * expected * (1 - expected)) * fit.dispersion
        correlation = agreement / possible if possible > 0 else 0.0
        prior_matches = 1 / np.clip(correlation, 1 / (MOST_PRIOR_MATCHES + 1), 0.5) - 1
    observed = (score + prior_matches * expected) / (played + prior_matches) - 0.5
    edge[first, second], edge[second, first] = observed, -observed
    return edge
