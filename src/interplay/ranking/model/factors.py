"""Ratings plus a cyclic term of low rank, fitted by variational Bayes.

Agent i has a strength θ and a point (x, y) in each of several planes. Its lead over j is

    θi - θj + Σ (xi yj - yi xj),

and any antisymmetric matrix can be written so. With the traits ``a = (θ, 1, x, y, x, y, …)`` this
is ``ai · turn(aj)``: the ratings are one more plane, with a coordinate held at 1.

A pair's true win rate departs from the model's p with variance ``ρ p (1 - p)``, so the mean score
of n matches has variance ``p (1 - p) (ρ + (1 - ρ) φ / n)``, with φ as in `bradley_terry`. An exact
result has n = ∞. The posterior of each agent's traits is normal and independent of the others'.
The priors' variances are fitted with it (MacKay 1992), which shrinks a needless plane to nothing.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from interplay.core.arrays import Floats
from interplay.ranking.bradley_terry import LEAST_DISPERSION, TYPICAL_SPREAD
from interplay.ranking.low_rank.entries import Entries
from interplay.ranking.low_rank.graph import PairGraph
from interplay.ranking.low_rank.vectors import leading, turn
from interplay.ranking.model.links import Expected, Link, expect

DEVIATION_RANGE = (1e-12, 0.7)
# The prior standard deviation of ρ, which is all that is known if no pair met twice.
DEVIATION_DOUBT = 0.1
# On a chain or a star more would be due, but neighbours then err together and it cancels.
MOST_INFLATION = 2.0
CONJUGATE_STEPS = 4


class Evidence(NamedTuple):
    """What is known of the pairs in `graph`.

    Attributes:
        rate: The first agent's mean score.
        played: The number of matches, infinite for an exact result.
        closeness: ``Σ s (1 - s)`` over the scores s, which is 0 without draws.
    """

    graph: PairGraph
    rate: Floats
    played: Floats
    closeness: Floats

    @property
    def exact(self) -> bool:
        """Whether the results are free of noise."""
        return bool(np.isinf(self.played).any())


@dataclass(frozen=True)
class Factors:
    """The posterior of the traits, and the variances fitted with it.

    Attributes:
        traits, covariance: Shapes ``(agents, width)`` and ``(agents, width, width)``.
        scales: The prior variance in each plane; the first is σ² of the prior on strengths.
        deviation, dispersion: ρ and φ.
        weight: The precision with which each pair of the evidence measures its lead.
        inflation: The factor by which `covariance` falls short for treating agents as independent.
        held_out, held_out_variance: Each pair's win rate as predicted without its own results,
            and the variance of the true one around that.
    """

    link: Link
    traits: Floats
    covariance: Floats
    scales: Floats
    deviation: float
    dispersion: float
    weight: Floats
    inflation: float
    held_out: Floats
    held_out_variance: Floats

    @property
    def planes(self) -> int:
        """The number of cyclic planes, which is half the cyclic term's rank."""
        return len(self.scales) - 1


def turned_moments(traits: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """For each agent, the covariance of ``turn(a)`` and its second moment, flattened."""
    blur, turned = turn(turn(covariance).swapaxes(1, 2)), turn(traits)
    moment = blur + turned[:, :, None] * turned[:, None, :]
    return blur.reshape(len(traits), -1), moment.reshape(len(traits), -1)


def from_strengths(link: Link, strength: Floats, exact: bool) -> Factors:
    """A place to start from: ratings alone."""
    traits = np.column_stack([strength, np.ones(len(strength))])
    scale = np.array([max(strength.var(), 1.0)])
    covariance, nothing = np.zeros((len(strength), 2, 2)), np.empty(0)
    return Factors(
        link, traits, covariance, scale, 0.3 if exact else 0.02, 1.0, nothing, 1.0, nothing, nothing
    )


def sweep(factors: Factors, evidence: Evidence) -> Factors:
    """Update the covariances, the traits and the variances, once each."""
    graph, link, traits = evidence.graph, factors.link, factors.traits
    size, width = traits.shape
    noise = factors.deviation + (1 - factors.deviation) * factors.dispersion / evidence.played
    blur, moment = turned_moments(traits, factors.covariance)
    # The product of two agents' uncertainties is shared between them.
    reach = moment - blur / 2
    doubt = np.add(*_doubts(graph, factors.covariance, reach)) if link == "logit" else 0.0
    weight = expect(link, graph.inner(traits, turn(traits)), doubt).slope / noise

    pull = graph.bond / factors.scales[0]
    prior = np.tile(1 / factors.scales.repeat(2), (size, 1))
    prior[:, 0] *= np.where(graph.opponents > 0, 1e-9, 1.0)  # `pull` is the prior of the rest
    sums = graph.spread(weight, np.hstack([blur, moment]), 1.0).reshape(size, 2, width, width)
    np.einsum("ikjj->ikj", sums)[...] += prior[:, None]
    stiffness, precision = sums[:, 0], sums[:, 1]
    precision[:, 0, 0] += graph.credit(pull, 1.0)
    precision[:, 1] = precision[:, :, 1] = 0
    precision[:, 1, 1] = 1
    np.einsum("ijj->ij", precision)[...] *= 1 + 1e-9  # exact results can leave it all but singular
    covariance = np.linalg.inv(precision).astype(np.float64, copy=False)
    covariance[:, 1, 1] = 0
    ends = _doubts(graph, covariance, reach)

    traits, lead = _climb(traits, evidence, link, np.add(*ends), noise, stiffness, pull, covariance)
    expected = expect(link, lead, np.add(*ends))
    # Leaving a pair out scales its residual by 1 + odds. Each end's leverage gives its odds, and
    # the inflation makes the leverages add up to the number of fitted parameters.
    shares = [np.minimum(weight * end, 1 - 1e-12) for end in ends]
    free = 1 - width / (2 * size)  # the rest only shift or turn the traits as a whole
    mean_share = min(free * float(np.mean(shares[0] + shares[1])), 0.95)
    inflation = (1 - mean_share / 2) / (1 - mean_share)
    odds = inflation * np.add(*(share / (1 - share) for share in shares))
    prior_doubt = 1 / pull + 2 * np.sum(factors.scales[1:] ** 2)
    doubt_without = np.minimum(odds / weight, prior_doubt)
    lead_without = lead - doubt_without * (evidence.rate - expected.rate) / noise
    without = expect(link, lead_without, doubt_without)
    deviation, dispersion = _noise(
        factors, evidence, expected, noise, 1 / (1 + weight * doubt_without)
    )
    scales = _scales(factors.scales, graph, traits, covariance)
    return Factors(
        link,
        traits,
        covariance,
        scales,
        deviation,
        dispersion,
        weight,
        min(inflation, MOST_INFLATION),
        np.clip(without.rate, 0, 1),
        without.slope**2 * doubt_without + deviation * without.variance,
    )


def _doubts(graph: PairGraph, covariance: Floats, reach: Floats) -> tuple[Floats, Floats]:
    """The variance of each pair's lead that is due to its first agent, and to its second."""
    first, second = graph.inner_both_ways(covariance.reshape(graph.size, -1), reach)
    return np.maximum(first, 0), np.maximum(second, 0)


def _climb(
    traits: Floats,
    evidence: Evidence,
    link: Link,
    doubt: Floats,
    noise: Floats,
    stiffness: Floats,
    pull: Floats,
    covariance: Floats,
) -> tuple[Floats, Floats]:
    """A few conjugate-gradient steps, preconditioned by the covariances; the traits and leads."""
    graph = evidence.graph
    lead = graph.inner(traits, turn(traits))
    step, last_scaled, last_gain = np.zeros_like(traits), np.zeros_like(traits), np.inf
    for _ in range(CONJUGATE_STEPS):
        expected, turned = expect(link, lead, doubt), turn(traits)
        surplus = (evidence.rate - expected.rate) / noise
        gradient = graph.spread(surplus, turned, -1.0) - _each(stiffness, traits)
        gradient[:, 0] -= graph.credit(pull * graph.lead(traits[:, 0]))
        scaled = _each(covariance, gradient)
        gain = float(np.vdot(gradient, scaled))
        if not gain > 1e-20:
            break
        step = scaled + max((gain - float(np.vdot(gradient, last_scaled))) / last_gain, 0.0) * step
        last_scaled, last_gain = scaled, gain
        # Along the step, the leads are a quadratic in its length.
        linear = graph.inner(np.hstack([step, traits]), np.hstack([turned, turn(step)]))
        square = graph.inner(step, turn(step))
        curvature = (expected.slope / noise) @ linear**2 + np.vdot(step, _each(stiffness, step))
        curvature += pull @ graph.lead(step[:, 0]) ** 2 + max(-2 * float(surplus @ square), 0.0)
        length = float(np.vdot(gradient, step) / curvature)
        # The curvature holds only nearby.
        length /= max(1.0, np.abs(length * (linear + length * square)).max() / 2)
        traits, lead = traits + length * step, lead + length * (linear + length * square)
    return traits, lead


def _each(matrices: Floats, vectors: Floats) -> Floats:
    product: Floats = np.einsum("ijk,ik->ij", matrices, vectors)
    return product


def _noise(
    factors: Factors, evidence: Evidence, expected: Expected, noise: Floats, unfitted: Floats
) -> tuple[float, float]:
    """ρ and φ by weighted moments. `unfitted` is the share of variance left in a residual."""
    squares, variance = (evidence.rate - expected.rate) ** 2, expected.variance * unfitted
    if evidence.exact:
        deviation = max(squares.sum() / variance.sum(), factors.deviation / 30)
        return float(np.clip(deviation, *DEVIATION_RANGE)), 1.0
    chance = factors.dispersion / evidence.played
    # Only repeated meetings tell a pair's deviation from chance.
    worth = np.maximum(1 - 1 / evidence.played, 0.0) / noise**2
    information = worth @ (unfitted**2 * np.maximum(1 - chance, 0)) / 2
    excess = (worth * unfitted) @ (squares - variance * chance)
    possible = (worth * unfitted) @ (variance * np.maximum(1 - chance, 0))
    error = 1 / np.sqrt(information + DEVIATION_DOUBT**-2)
    estimate = excess / (possible + 1e-300) * information * error**2
    # Close to the posterior mean, given that ρ is positive.
    deviation = float(np.clip((estimate + np.hypot(estimate, error)) / 2, *DEVIATION_RANGE))
    decisive = (1 - deviation) * float(evidence.played @ expected.variance) + 1
    return deviation, max(1 - float(evidence.closeness.sum()) / decisive, LEAST_DISPERSION)


def _scales(scales: Floats, graph: PairGraph, traits: Floats, covariance: Floats) -> Floats:
    """Each plane's sum of squares, over the number of parameters that the results determine."""
    own = np.einsum("ijj->ij", covariance)
    squares = np.sum(traits**2, axis=0).reshape(-1, 2).sum(axis=1)
    determined = 2 * graph.size - own.sum(axis=0).reshape(-1, 2).sum(axis=1) / scales
    # The strengths also get one imagined agent at the typical spread, for small leagues.
    squares[0] = graph.bond @ graph.lead(traits[:, 0]) ** 2 + TYPICAL_SPREAD**2 / 4
    vague = graph.credit(graph.bond, 1.0) @ own[:, 0] / scales[0]
    determined[0] = max(np.count_nonzero(graph.opponents) - 1 - vague, 0) + 1
    updated: Floats = np.clip(squares / np.maximum(determined, 1e-3), 1e-12, 1e3)
    return updated


def widen(factors: Factors, evidence: Evidence, planes: int, rng: np.random.Generator) -> Factors:
    """Add `planes` planes, started from the leading singular vectors of the residuals."""
    graph, traits = evidence.graph, factors.traits
    size, width = traits.shape
    expected = expect(factors.link, graph.inner(traits, turn(traits)), 0.0)
    noise = factors.deviation + (1 - factors.deviation) * factors.dispersion / evidence.played
    surplus, weight = (evidence.rate - expected.rate) / noise, expected.slope / noise
    # Without this scaling the vectors would sit on the agents with the most matches.
    total = graph.credit(weight, 1.0)
    scale = 1 / np.sqrt(total + total.mean() / 2)
    scaled = surplus * scale[graph.first] * scale[graph.second]
    residuals = Entries((size, size), True, graph, scaled, weight)
    added = scale[:, None] * leading(residuals, scaled, 2 * planes, rng)[0]
    # Rounding decides how each plane is turned, which would then change every random draw.
    points = added.view(np.complex128)
    points *= np.exp(-1j * np.angle(np.cos(np.arange(size)) @ points))
    for plane in np.split(added, planes, axis=1):
        lead = graph.inner(plane, turn(plane))
        length = surplus @ lead / (weight @ lead**2 + 1e-300)
        plane *= np.sqrt(abs(length)) * np.array([1, np.sign(length)])
    scales = np.mean(added**2, axis=0).reshape(-1, 2).mean(axis=1) + 1e-12
    covariance = np.zeros((size, width + 2 * planes, width + 2 * planes))
    covariance[:, :width, :width] = factors.covariance
    return replace(
        factors,
        traits=np.hstack([traits, added]),
        covariance=covariance,
        scales=np.append(factors.scales, scales),
    )


def prune(factors: Factors) -> Factors:
    """Drop the planes that have shrunk to nothing beside their own uncertainty."""
    squares = np.sum(factors.traits**2, axis=0).reshape(-1, 2).sum(axis=1)
    doubt = np.einsum("ijj->j", factors.covariance).reshape(-1, 2).sum(axis=1)
    alive = (squares > 0.02 * doubt) & (factors.scales > 1e-11)
    alive[0] = True
    if alive.all():
        return factors
    kept = np.flatnonzero(alive.repeat(2))
    return replace(
        factors,
        traits=factors.traits[:, kept],
        covariance=factors.covariance[:, kept[:, None], kept],
        scales=factors.scales[alive],
    )
