"""The boosting game for a finite set of ±1 hypotheses: its solution, and AdaBoost's play of it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from interplay.boosting.examples import content_ranks
from interplay.boosting.rounds import TIE, Reply, boost, summable
from interplay.core.arrays import Floats, Ints, as_count, as_floats
from interplay.core.errors import InputError, counted
from interplay.core.interrupts import interruptible
from interplay.core.limits import MAX_PAYOFFS, check_limit
from interplay.core.progress import Progress, track
from interplay.core.results import Result, Summary
from interplay.equilibria.matrix.simplex import solve_matrix
from interplay.games.exact import count_entries


@dataclass(frozen=True, eq=False, repr=False)
class MaxMargin(Result):
    """The solution of the game ``M[i, j] = label[i] · prediction[i, j]``.

    Attributes:
        margin: The value of the game: the most that any vote achieves on its worst example.
        edge: γ, half of that. Under every weighting some hypothesis has accuracy ½ + γ.
        learnable: Whether γ is positive, so that the vote is right on every example.
        vote: The weight of each hypothesis.
        hardest: A weighting of the examples under which no hypothesis beats ½ + γ.
        margins: ``M @ vote``, for each example.
        gap: ``max(hardest @ M) − min(margins)``, which certifies both.
    """

    margin: float
    edge: float
    learnable: bool
    vote: Floats
    hardest: Floats
    margins: Floats
    gap: float

    def _summary(self) -> Summary:
        voters = np.argsort(-self.vote, kind="stable")[: np.count_nonzero(self.vote)]
        hard = counted(int(np.count_nonzero(self.hardest)), "example")
        notes = [f"The hardest weighting rests on {hard}. Gap {self.gap:.1g}."]
        if not self.learnable:
            notes.append("No vote of these hypotheses is right on every example.")
        title = f"Maximum margin {self.margin:.6g}, weak-learning edge {self.edge:.6g}"
        return Summary(title, ("hypothesis", "vote"), ((j, self.vote[j]) for j in voters), notes)


@dataclass(frozen=True, eq=False, repr=False)
class BoostedVote(Result):
    """A run of AdaBoost. The first five fields have an entry for each round.

    Attributes:
        chosen: The hypothesis with the least weighted error.
        errors: That error, ε.
        steps: Its weight, ``½ ln((1 − ε)/ε)``.
        training_errors: The share of examples that the vote so far gets wrong or ties.
        bounds: ``Π 2√(ε(1 − ε))``, which the training error never exceeds.
        vote: The share of each hypothesis in the last vote; all 0 if none beat chance.
        margins: ``M @ vote``, for each example.
    """

    chosen: Ints
    errors: Floats
    steps: Floats
    training_errors: Floats
    bounds: Floats
    vote: Floats
    margins: Floats

    def _summary(self) -> Summary:
        rounds = len(self.chosen)
        columns = self.chosen, self.errors, self.steps, self.training_errors, self.bounds
        return Summary(
            f"AdaBoost, {counted(rounds, 'round')}, least margin {self.margins.min():.6g}",
            ("round", "hypothesis", "error", "step", "training error", "bound"),
            zip(range(1, rounds + 1), *columns, strict=True),
        )


def max_margin(
    predictions: ArrayLike, labels: ArrayLike | None = None, *, progress: Progress = False
) -> MaxMargin:
    """The best weak-learning edge, the maximum-margin vote and the hardest weighting.

    By the minimax theorem ``min_p max_j (pᵀM)_j = max_q min_i (M q)_i``: every weighting admits
    accuracy ½ + γ exactly when some vote has margin 2γ on every example. Reordering the examples
    reorders the answer, and copies of an example share its weight equally.

    Args:
        predictions: ±1, shaped ``(examples, hypotheses)``. Negations are not added.
        labels: ±1 for each example. Without them, `predictions` is M itself.
        progress: Counts pivots.
    """
    M = _game_matrix(predictions, labels)
    # Sorted and without copies, the game is the same whatever order the examples came in.
    row = content_ranks(np.packbits(M > 0, axis=1))
    copies = np.bincount(row)
    example = np.empty(len(copies), np.int64)
    example[row] = np.arange(len(M))
    losses = interruptible(lambda: np.negative(M[example]), 5 * M.size)
    with track(progress, "Solving") as report:
        hardest, vote, loss, gap, _, _ = solve_matrix(losses, report)
    margin = -loss if abs(loss) > max(gap, TIE) else 0.0
    return MaxMargin(margin, margin / 2, margin > 0, vote, (hardest / copies)[row], M @ vote, gap)


def adaboost(
    predictions: ArrayLike,
    labels: ArrayLike | None = None,
    *,
    rounds: int = 50,
    progress: Progress = False,
) -> BoostedVote:
    """AdaBoost on a finite set of hypotheses, given as for `max_margin`.

    Of equally good hypotheses it takes the first. It stops before `rounds` at an error of 0, or
    when no error is under ½.
    """
    M = _game_matrix(predictions, labels, "F")  # each round reads a column
    rounds = as_count(rounds, "rounds")

    def best_column(weights: Floats) -> Reply:
        edges = weights @ M
        best = np.argmax(edges >= edges.max() - TIE)
        return best, M[:, best].astype(np.int8)

    with track(progress, "Boosting") as report:
        run = boost(best_column, np.ones(len(M)), rounds, report)
    chosen = np.array(run.hypotheses, dtype=np.int64)
    totals, vote, training_errors = np.zeros(len(M)), np.zeros(M.shape[1]), []
    for hypothesis, step in zip(chosen, summable(run.steps), strict=True):
        totals += step * M[:, hypothesis]
        vote[hypothesis] += step
        training_errors.append(np.mean(totals <= TIE))
    scale = vote.sum() or 1.0
    history = chosen, run.errors, run.steps, np.array(training_errors), run.bounds
    return BoostedVote(*history, vote / scale, totals / scale)


def _game_matrix(
    predictions: ArrayLike, labels: ArrayLike | None, order: Literal["C", "F"] = "C"
) -> Floats:
    work = 10 * count_entries(predictions)
    return interruptible(lambda: np.asarray(_agreements(predictions, labels), order=order), work)


def _agreements(predictions: ArrayLike, labels: ArrayLike | None) -> Floats:
    M = _as_signs(predictions, "predictions")
    if M.ndim != 2 or not M.size:
        raise InputError(
            f"predictions need a row for each example and a column for each hypothesis, but "
            f"their shape is {M.shape}."
        )
    if labels is not None:
        signs = _as_signs(labels, "labels")
        if signs.shape != (len(M),):
            raise InputError(
                f"labels need one entry for each of the {len(M):,} rows of predictions, but "
                f"their shape is {signs.shape}."
            )
        M *= signs[:, None]
    return M


def _as_signs(values: ArrayLike, what: str) -> Floats:
    check_limit(count_entries(values), MAX_PAYOFFS, what)
    array = as_floats(values, what)
    other = array[(array != 1) & (array != -1)]
    if other.size:
        raise InputError(
            f"{what} must be −1 or 1, but one is {other[0]:g}. For 0 and 1, pass 2 * {what} - 1."
        )
    return array
