"""Choosing the rank and the ridge of a completion on entries that the fit has not seen."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from interplay.core.progress import Report
from interplay.ranking.completion.fit import Fit
from interplay.ranking.completion.gauss_newton import refit, ridge_path
from interplay.ranking.completion.optspace import optspace
from interplay.ranking.low_rank.entries import Entries

PARTS = 10  # one is held out at a time
ENOUGH_HELD_OUT = 200
PATIENCE = 4
WORTHWHILE = 0.995  # a more complex fit must cut the held-out error to this share
EXACT = 1e-11
EXACT_OPTSPACE = 1e-7  # its descent stops sooner
# A fit with spare entries whose error is this small beside the held-out error is no accident.
DECISIVE = 0.01


class Choice(NamedTuple):
    """A fit to all the entries, its ridge, and its error when some of them were held out."""

    fit: Fit
    ridge: float
    held_out_error: float


class Fold(NamedTuple):
    """Entries to fit, and others to judge the fit on."""

    seen: Entries
    held: Entries


def by_gauss_newton(
    entries: Entries, most_rank: int, rng: np.random.Generator, report: Report
) -> Choice:
    """Lower the ridge until held-out entries stop gaining, then refit on all the entries."""
    folds, ridges = _folds(entries, rng), ridge_path(entries, rng)

    def path() -> Iterator[list[Fit]]:
        fits = [Fit.constant(fold.seen) for fold in folds]
        yield fits
        for step, ridge in enumerate(ridges[1:], 1):
            pairs = zip(folds, fits, strict=True)
            yield (fits := [refit(fold.seen, fit, ridge, most_rank, rng) for fold, fit in pairs])
            report(step, None)

    if not folds:
        return Choice(Fit.constant(entries), float(ridges[0]), math.nan)
    step, fit, error = _best_held_out(folds, path(), EXACT)
    fit = refit(entries, fit, ridges[step], most_rank, rng) if step else Fit.constant(entries)
    choice = Choice(fit, float(ridges[step]), error)
    # Near the fewest entries that determine the matrix, the held-out ones are what the folds
    # lacked. So go on with all of them, at ranks that leave entries to spare.
    most_rank = min(most_rank, 2 * fit.rank + 6, _determined_rank(entries))
    fit, errors = Fit(fit.vectors[:, :most_rank], fit.offset), [math.inf] * PATIENCE
    for ridge in ridges[step + 1 :]:
        report(step := step + 1, None)
        fit = refit(entries, fit, ridge, most_rank, rng)
        errors.append(_cross_validated(entries, fit))
        if errors[-1] < DECISIVE * error and errors[-1] == min(errors):
            choice = Choice(fit, float(ridge), error)
        if errors[-1] < EXACT or errors[-1] > 0.8 * errors[-PATIENCE - 1]:
            break
    return choice


def by_optspace(
    entries: Entries, rank: int | None, rng: np.random.Generator, report: Report
) -> Choice:
    """OptSpace at this rank, or at the one that held-out entries favour."""
    folds = _folds(entries, rng)
    ranks = range(0, _determined_rank(entries) + 1, entries.rank_step) if rank is None else [rank]

    def ladder() -> Iterator[list[Fit]]:
        for step, each in enumerate(ranks):
            report(step, None)
            yield [optspace(fold.seen, each, rng) for fold in folds]

    step, _, error = (
        _best_held_out(folds, ladder(), EXACT_OPTSPACE) if folds else (0, None, math.nan)
    )
    return Choice(optspace(entries, ranks[step], rng), 0.0, error)


def _folds(entries: Entries, rng: np.random.Generator) -> list[Fold]:
    """Hold out one part, or several in turn if the parts are small."""
    if len(entries) < 2:
        return []
    part = rng.permutation(len(entries)) % PARTS
    count = min(math.ceil(ENOUGH_HELD_OUT * PARTS / len(entries)), PARTS, len(entries))
    return [Fold(entries.subset(part != k), entries.subset(part == k)) for k in range(count)]


def _best_held_out(
    folds: list[Fold], candidates: Iterable[list[Fit]], enough: float
) -> tuple[int, Fit, float]:
    """Of ever more complex fits to each fold: which is best, one of its fits, and its error."""
    weight = np.concatenate([fold.held.weight for fold in folds])
    best = 0, Fit.constant(folds[0].seen), math.inf
    for step, fits in enumerate(candidates):
        misses = [fit.errors(fold.held) for fold, fit in zip(folds, fits, strict=True)]
        error = math.sqrt(np.average(np.concatenate(misses) ** 2, weights=weight))
        if error < WORTHWHILE * best[2]:
            best = step, fits[0], error
        if error < enough or step - best[0] >= PATIENCE:
            break
    return best


def _determined_rank(entries: Entries) -> int:
    """The highest rank at which there are more entries than unknowns."""
    ranks = range(0, min(entries.shape) + 1, entries.rank_step)
    return max((rank for rank in ranks if entries.freedom(rank) < len(entries)), default=0)


def _cross_validated(entries: Entries, fit: Fit) -> float:
    """Generalised cross-validation: the error of the fit, over the share of entries to spare."""
    spare = 1 - entries.freedom(fit.rank) / len(entries)
    return entries.rms(fit.errors(entries)) / spare
