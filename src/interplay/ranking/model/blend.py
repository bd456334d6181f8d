"""A second opinion on an exact table: plain low-rank completion, blended with the model.

Variational Bayes drops the weak planes of a table that has many, and the completion keeps them.
The completion in turn has no link and no ratings. Their errors differ, so a mix beats either.
"""

from typing import NamedTuple

import numpy as np

from interplay.core.arrays import Floats
from interplay.ranking.model.factors import Evidence
from interplay.ranking.model.selection import MOST_PLANES, NEGLIGIBLE_ERROR
lazy from interplay.ranking.completion.complete import fit_completion  # logs never need it

# With fewer pairs the completion's held-out error is mostly luck, and with more it takes minutes.
PAIRS = (200, 250_000)
MOST_AGENTS = 2_000
# Each fit's weight falls with this power of its held-out error.
SHARPNESS = 4
MOST_CYCLIC = 0.9


class Blend(NamedTuple):
    """Win rates less ½, their error on held-out pairs, and the completion's rank and share."""

    edge: Floats
    error: float
    rank: int
    share: float


def blend(edge: Floats, evidence: Evidence, error: float, ratings_error: float) -> Blend | None:
    """Mix the model's `edge` with a completion; None if the table does not call for one.

    `error` and `ratings_error` are the held-out errors of the model and of ratings alone.
    """
    graph, known = evidence.graph, evidence.rate - 0.5
    in_range = PAIRS[0] <= len(known) <= PAIRS[1] and graph.size <= MOST_AGENTS
    if not (evidence.exact and in_range and error > NEGLIGIBLE_ERROR and known.any()):
        return None
    weight = np.zeros_like(edge)
    weight[graph.first, graph.second] = 1.0
    rng = np.random.default_rng(0)  # the same results always give the same ranking
    fit = fit_completion(edge, weight, 2 * MOST_PLANES, "gauss-newton", True, rng, centre=0.0)
    own_error = fit.training_error if fit.exact else fit.held_out_error
    # Ratings are the model's strength and cycles the completion's, so each counts for that part.
    cyclic = min(ratings_error**2 / float(np.mean(known**2)), MOST_CYCLIC)
    share = cyclic / (cyclic + (1 - cyclic) * (own_error / error) ** SHARPNESS)
    mixed = edge + share * (np.clip(fit.matrix, -0.5, 0.5) - edge)
    return Blend(mixed, error + share * (own_error - error), fit.rank, share)
