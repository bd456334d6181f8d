"""What the fitted model and each pair's own record together say of its win rate."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import expit

from interplay.core.arrays import Floats, Ints
from interplay.ranking.low_rank.graph import PairGraph, product
from interplay.ranking.low_rank.vectors import turn
from interplay.ranking.model.factors import Evidence, Factors, turned_moments
from interplay.ranking.model.links import expect
from interplay.ranking.model.pairs import PairLaw, fit_tie_share, pair_law

# Rows factored, and draws solved for, in one call to LAPACK, which does not hear Ctrl-C.
ROWS_AT_ONCE, DRAWS_AT_ONCE = 512, 40
ROWS_IN_CACHE = 64


def promise(factors: Factors) -> Floats:
    """An optimistic strength, which allows for doubt and for the reach of an agent's cycles."""
    cyclic = factors.traits[:, 2:] ** 2 @ factors.scales[1:].repeat(2)
    doubt = factors.inflation * factors.covariance[:, 0, 0]
    hope: Floats = factors.traits[:, 0] + 2 * np.sqrt(doubt) + np.sqrt(cyclic)
    return hope


def strength_root(factors: Factors, graph: PairGraph) -> Floats:
    """The upper Cholesky factor of the strengths' joint precision, given the planes."""
    weight = factors.weight + graph.bond / factors.scales[0]
    total = graph.credit(weight, 1.0)
    root = np.zeros((graph.size, graph.size))
    root[graph.first, graph.second] = -weight
    # The ridge holds groups that never met within reach of each other.
    ridge = np.where(total > 0, 1 / graph.size, 1.0) / max(factors.scales[0], 1.0)
    np.fill_diagonal(root, total * (1 + 1e-10) + ridge)
    for start in range(0, graph.size, ROWS_AT_ONCE):
        done, rows = root[:start, start:], root[start : start + ROWS_AT_ONCE, start:]
        rows -= product(done[:, :ROWS_AT_ONCE].T, done)
        corner, rest = rows[:, :ROWS_AT_ONCE], rows[:, ROWS_AT_ONCE:]
        corner[:] = np.linalg.cholesky(corner, upper=True)
        if rest.size:
            rest[:] = np.linalg.inv(corner).T @ rest
    return root


class Posterior:
    """The win rates among `agents`, in that order. Tables hold them less ½, as *edges*."""

    def __init__(self, factors: Factors, evidence: Evidence, agents: Ints) -> None:
        self.factors, self.evidence, self.agents = factors, evidence, agents
        graph, size = evidence.graph, len(agents)
        place = np.full(graph.size, -1)
        place[agents] = np.arange(size)
        among = np.flatnonzero((place[graph.first] >= 0) & (place[graph.second] >= 0))
        self._met = place[graph.first[among]], place[graph.second[among]]
        self._rate = evidence.rate[among]
        # With draws, a match says as much as 1/φ decisive ones.
        played = evidence.played / factors.dispersion
        self._played = played[among]
        self.tie_share = fit_tie_share(
            factors.held_out, factors.held_out_variance, evidence.rate, played
        )

    def moments(self, strength: Floats | None = None) -> tuple[Floats, Floats]:
        """The mean edges, which are exactly antisymmetric, and their variances.

        Without a cyclic term the ratings predict better than a normal law of the leads, which
        fits a few lopsided results poorly. They are used if their `strength` in log-odds is given.
        """
        factors, size = self.factors, len(self.agents)
        traits, covariance = factors.traits[self.agents], factors.covariance[self.agents]
        blur, moment = turned_moments(traits, covariance)
        own, reach = covariance.reshape(size, -1), moment - blur / 2
        edge, variance = np.empty((2, size, size))
        turned = turn(traits)
        for start in range(0, size, ROWS_IN_CACHE):  # up to the diagonal, and then mirrored
            rows, seen = slice(start, start + ROWS_IN_CACHE), slice(start + ROWS_IN_CACHE)
            doubt = np.maximum(own[rows] @ reach[seen].T + reach[rows] @ own[seen].T, 0)
            rate, slope, unit = expect(factors.link, traits[rows] @ turned[seen].T, doubt)
            if strength is not None:  # never certain
                rate = expit(np.clip(strength[rows, None] - strength[seen], -20, 20))
            lead = np.clip(rate - 0.5, -0.5, 0.5)
            lead[:, start:] = (lead[:, start:] - lead[:, start:].T) / 2
            doubt *= factors.inflation  # only now, as the traits were fitted without it
            spread = np.minimum(slope**2 * doubt + factors.deviation * unit, unit)
            edge[seen, rows], variance[seen, rows] = -lead.T, spread.T
            edge[rows, seen], variance[rows, seen] = lead, spread

        i, j = self._met
        mean, left = self._rate - 0.5, np.zeros(len(i))
        if not self.evidence.exact:
            own = factors.deviation * (0.25 - edge[i, j] ** 2)
            law = pair_law(0.5 + edge[i, j], own, self.tie_share)
            mean, left = law.after(self._rate, self._played).moments()
            trust = 1 / (1 + self._played / (law.wins + law.losses))
            left += trust**2 * np.maximum(variance[i, j] - own, 0)
        edge[i, j], edge[j, i] = mean, -mean
        variance[i, j] = variance[j, i] = left
        np.fill_diagonal(variance, 0.0)
        return edge, variance

    def draws(
        self, count: int, rng: np.random.Generator, root: Floats | None = None
    ) -> Iterator[Floats]:
        """Tables that might be the true one. `root` is `strength_root`, if it is at hand."""
        root = strength_root(self.factors, self.evidence.graph) if root is None else root
        factors, size = self.factors, len(self.agents)
        upper = np.triu(np.ones((size, size), bool), 1)
        (i, j), (played, rate) = self._met, np.zeros((2, size, size))
        played[i, j] = played[j, i] = self._played
        rate[i, j], rate[j, i] = self._rate, 1 - self._rate
        known = np.where(upper & np.isinf(played), rate - 0.5, 0.0)
        unknown = upper & np.isfinite(played)
        played, rate = played[unknown], rate[unknown]
        met = np.flatnonzero(played)
        for traits in self._trait_draws(count, rng, root):
            expected = expect(factors.link, (traits @ turn(traits).T)[unknown])
            law = pair_law(expected.rate, factors.deviation * expected.variance, self.tie_share)
            informed = PairLaw(*(part[met] for part in law)).after(rate[met], played[met])
            for part, update in zip(law, informed, strict=True):
                part[met] = update
            edge = known.copy()
            edge[unknown] = law.draw(rng)
            yield edge - edge.T

    def _trait_draws(self, count: int, rng: np.random.Generator, root: Floats) -> Iterator[Floats]:
        """Each agent's planes are drawn apart. Given those, all strengths are drawn together,
        since two clusters that hardly met may each be off as a whole."""
        factors, normals = self.factors, rng.standard_normal((count, len(root)))
        shifts = (
            shift
            for some in np.split(normals, range(DRAWS_AT_ONCE, count, DRAWS_AT_ONCE))
            for shift in solve_triangular(root, some.T, check_finite=False)[self.agents].T
        )

        covariance = factors.covariance[self.agents]
        covariance += covariance.transpose(0, 2, 1).copy()
        covariance *= (1 + 1e-6 * np.eye(covariance.shape[1])) / 2  # rounding must not spoil it
        planes = np.linalg.cholesky(covariance[:, 2:, 2:])
        coupling = np.linalg.solve(planes, covariance[:, 2:, :1])[:, :, 0]
        for shift in shifts:
            normal = rng.standard_normal(coupling.shape)
            error = np.zeros(covariance.shape[:2])
            error[:, 0] = shift - shift.mean() + np.sum(coupling * normal, axis=1)
            error[:, 2:] = np.einsum("ijk,ik->ij", planes, normal)
            yield factors.traits[self.agents] + np.sqrt(factors.inflation) * error
