"""Choose the link and the rank by how well each pair is predicted when it is held out."""

import numpy as np

from interplay.core.arrays import Floats
from interplay.ranking.model.factors import Evidence, Factors, from_strengths, prune, sweep, widen

MOST_PLANES = 40
MOST_PLANES_ADDED = 8
MOST_SWEEPS = 30
# A fit has settled when a sweep changes its held-out error by less than this share.
SETTLED = 0.002
# An error in win rates below this is as good as none.
NEGLIGIBLE_ERROR = 1e-7
# A pair's weight in the held-out error stops growing at this many matches.
FULL_WEIGHT_MATCHES = 20


def _squared_errors(factors: Factors, evidence: Evidence) -> Floats:
    """Each pair's part in the mean squared error of the held-out predictions."""
    weight = np.minimum(evidence.played, FULL_WEIGHT_MATCHES)
    parts: Floats = weight / weight.sum() * (evidence.rate - factors.held_out) ** 2
    return parts


class Search:
    """Widens the model for as long as that predicts better, within `work` multiplications."""

    def __init__(self, evidence: Evidence, work: float) -> None:
        self.evidence, self.work = evidence, work
        self.rng = np.random.default_rng(0)  # it only starts power iterations

    def from_scratch(self, strength: Floats) -> tuple[Factors, Factors]:
        """The best fit, and that of ratings alone."""
        exact = self.evidence.exact
        plain = self.settle(from_strengths("logit", strength, exact))
        fits = [plain]
        if exact and self.error(plain) > NEGLIGIBLE_ERROR:
            fits.append(self.settle(from_strengths("linear", np.zeros_like(strength), exact)))
        best = min(fits, key=self.error)
        while fits and self.error(best) > NEGLIGIBLE_ERROR:
            fits = [wider for fit in sorted(fits, key=self.error) if (wider := self.widened(fit))]
            best = min([best, *fits], key=self.error)
            # Wide fits are dear, so a link that has fallen well behind is given up.
            fits = [
                fit for fit in fits if fit.planes < 8 or self.error(fit) < 1.1 * self.error(best)
            ]
        return best, plain

    def widened(self, factors: Factors) -> Factors | None:
        """A fit with more planes, if there is room for one and it predicts better."""
        graph = self.evidence.graph
        equations = float(len(graph.first))
        if self.evidence.exact and factors.link == "logit":  # a sure win only bounds the lead
            equations -= 0.75 * np.count_nonzero(np.abs(self.evidence.rate - 0.5) > 0.499)
        ranks = 2 * np.arange(1, min(MOST_PLANES, graph.size // 2 - 1) + 1) + 1
        room = np.sum(ranks * (graph.size - (ranks + 1) / 2) < 0.9 * equations)
        added = min(max(factors.planes, 1), MOST_PLANES_ADDED, int(room) - factors.planes)
        if added < 1 or self.work < 4 * self._cost(factors.planes + added):
            return None
        wider = self.settle(widen(factors, self.evidence, added, self.rng))
        return wider if wider.planes > factors.planes and self._promises(wider, factors) else None

    def _promises(self, wider: Factors, narrower: Factors) -> bool:
        """With noise, the gain must be clear, as a plane fitted to luck also gains a little.

        An exact table of low rank may instead look worse on the way to being recovered.
        """
        if self.evidence.exact:
            return self.error(wider) < (1.5 if wider.planes >= 4 else 1.0) * self.error(narrower)
        gain = _squared_errors(narrower, self.evidence) - _squared_errors(wider, self.evidence)
        return bool(gain.sum() > 2.5 * np.sqrt(gain @ gain))

    def settle(self, factors: Factors, sweeps: int = MOST_SWEEPS) -> Factors:
        """Sweep until the held-out error stops moving."""
        last = np.inf
        for done in range(sweeps):
            self.work -= self._cost(factors.planes)
            before, factors = factors, prune(sweep(factors, self.evidence))
            error = self.error(factors)
            # A perfect fit has no error to move, while its deviation is still on the way down.
            falling = error < NEGLIGIBLE_ERROR and factors.deviation < before.deviation / 2
            settled = abs(last - error) <= SETTLED * error + 1e-9 and not falling
            if done > 1 and (settled or self.work < 0):
                break
            last = error
        return factors

    def error(self, factors: Factors) -> float:
        """The root mean square gap between pairs' mean scores and their held-out predictions."""
        return float(np.sqrt(_squared_errors(factors, self.evidence).sum()))

    def _cost(self, planes: int) -> float:
        """A sweep's matrix products, its inversions, and its arithmetic on each pair."""
        graph, width = self.evidence.graph, 2 * planes + 2
        products = min(graph.size**2, 60 * len(graph.first))
        return (4 * products + (300 + 8 * width) * graph.size) * width**2 + 5e3 * len(graph.first)
