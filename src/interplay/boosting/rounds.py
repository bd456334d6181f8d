"""AdaBoost's loop: exponential weights on the examples, against a learner that best replies."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from interplay.core.arrays import Floats
from interplay.core.jit import VECTORISE, kernel
from interplay.core.progress import Report

type Signs = NDArray[np.int8]
type Reply = tuple[Any, Signs]
"""A hypothesis and its column of the game: 1 where it is right, −1 wrong, 0 undecided."""

# Errors or edges this close, out of a total weight of 1, differ by rounding alone.
TIE = 1e-12
# A weight that underflowed to zero could never grow again.
LEAST_WEIGHT = 1e-200


class Rounds(NamedTuple):
    """Each round's hypothesis, weighted error, step, and bound on the weight left misjudged."""

    hypotheses: list[Any]
    errors: Floats
    steps: Floats
    bounds: Floats


def boost(
    reply: Callable[[Floats], Reply],
    start: Floats,
    rounds: int,
    report: Report,
    rate: float = 1.0,
    guesses: int = 2,
) -> Rounds:
    """Run AdaBoost (Freund and Schapire 1997) from positive weights on the rows of the game.

    A hypothesis with error ε, where undecided counts half, gets the step
    ``a = rate · ½ ln((guesses − 1)(1 − ε)/ε)``, and each weight is multiplied by ``exp(−a M)``.
    More than two `guesses` give SAMME (Zhu and others 2009). The bound is the product of the
    normalisers, which for ±1 columns and the default settings are ``2√(ε(1 − ε))``.

    The loop ends early at a hypothesis that is perfect, or before one no better than a guess.
    """
    weights = np.maximum(start / start.sum(), LEAST_WEIGHT)
    hypotheses, errors, log_normalisers = [], [], []
    steps: list[float] = []
    for done in range(rounds):
        report(done, rounds)
        hypothesis, column = reply(weights)
        wrong, undecided, right = _shares(weights, column)
        error = wrong + undecided / 2
        if error >= 1 - 1 / guesses - TIE:
            break
        hypotheses.append(hypothesis)
        errors.append(error)
        if error == 0:
            # In place of an infinite step: outvote the rest, by the odds of Laplace's rule.
            steps.append(math.log(len(weights) + 1) / 2 + math.fsum(steps))
            log_normalisers.append(-math.inf)
            break
        step = rate * math.log((guesses - 1) * (1 - error) / error) / 2
        # Relative to the rows that it gets wrong, so that nothing overflows.
        factors = np.maximum(np.exp(-step * np.arange(3)), LEAST_WEIGHT)
        total = factors @ (wrong, undecided, right)
        _reweight(weights, column, factors / total)
        steps.append(step)
        log_normalisers.append(step + math.log(total))
    report(rounds, rounds)
    bounds = np.exp(np.minimum(np.cumsum(log_normalisers), 0))
    return Rounds(hypotheses, np.array(errors), np.array(steps), bounds)


def summable(steps: Floats) -> Floats:
    """Round steps so that every signed sum of them is exact.

    A tied vote then stays tied in whatever order, or batch, it is counted.
    """
    unit = 2 * np.spacing(steps.sum())
    rounded: Floats = np.round(steps / unit) * unit
    return rounded


@kernel(fastmath=VECTORISE)
def _shares(weights: Floats, column: Signs) -> tuple[float, float, float]:
    """The weight on the entries −1, 0 and 1."""
    wrong, undecided, right = 0.0, 0.0, 0.0
    for i in range(len(weights)):
        wrong += weights[i] * (column[i] < 0)
        undecided += weights[i] * (column[i] == 0)
        right += weights[i] * (column[i] > 0)
    return wrong, undecided, right


@kernel
def _reweight(weights: Floats, column: Signs, factors: Floats) -> None:
    for i in range(len(weights)):
        weight = weights[i] * factors[np.uint8(column[i] + 1)]
        weights[i] = weight if weight > LEAST_WEIGHT else LEAST_WEIGHT
