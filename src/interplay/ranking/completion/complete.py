"""Fill in the missing entries of a payoff matrix that has low rank, or nearly so."""

import math
from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from interplay.core.arrays import Bools, Floats, Seed, as_count, as_generator
from interplay.core.errors import InputError, counted, name_some
from interplay.core.interrupts import stoppable
from interplay.core.limits import check_limit
from interplay.core.progress import Progress, Report, track
from interplay.core.results import Result, Summary
from interplay.ranking.completion.selection import by_gauss_newton, by_optspace
from interplay.ranking.low_rank.entries import Entries
from interplay.ranking.low_rank.graph import PairGraph
from interplay.ranking.tables import as_table, shape_of

type Method = Literal["gauss-newton", "optspace"]

MAX_SIDE = 10_000
# Mirrored entries add to a constant if they do so to this share of the range: single precision.
ROUNDING = 1e-6
LEAST_MIRRORED = 3
LEAST_MIRRORED_IF_COARSE = 16


@dataclass(frozen=True, eq=False, repr=False)
class Completion(Result):
    """A matrix with its gaps filled. Errors are weighted root mean squares, in its units.

    Attributes:
        matrix: The given entries as they were, and `low_rank` elsewhere.
        low_rank: The fit at every entry. If the given entries are noisy, it is the better estimate.
        observed: The entries that were given, or that follow from their mirror images.
        rank: The rank of ``low_rank - offset``.
        offset: A constant fitted beside the factors, or an antisymmetric matrix's diagonal.
        held_out_error: The error on entries that a fit to nine tenths of them had not seen, so it
            errs on the high side when entries are scarce. NaN if there was just one.
        training_error: The error of `low_rank` on the given entries.
        exact: Whether the fit meets the given entries although they outnumber its unknowns, which
            shows that they do have this rank.
        ridge: The regularisation that was chosen: the least singular value of the errors that
            would add a component.
        antisymmetric: Whether ``matrix - offset`` was fitted as antisymmetric.
        method: ``"gauss-newton"`` or ``"optspace"``.
    """

    matrix: Floats
    low_rank: Floats = field(repr=False)
    observed: Bools = field(repr=False)
    rank: int
    offset: float
    held_out_error: float
    training_error: float
    exact: bool
    ridge: float
    antisymmetric: bool
    method: str

    def _summary(self) -> Summary:
        kind = "antisymmetric" if self.antisymmetric else "general"
        rows, columns = self.matrix.shape
        title = f"Completion: {rows}×{columns}, {kind}, rank {self.rank}"
        notes = [
            f"From {self.observed.mean():.0%} of the entries. Error {self.training_error:.2g} on "
            f"those, and {self.held_out_error:.2g} on entries held out."
        ]
        least = [self.observed.sum(axis) - self.antisymmetric for axis in (0, 1)]
        if thin := int(np.sum(least[1] < self.rank) + np.sum(least[0] < self.rank)):
            thin //= 1 + self.antisymmetric
            lines = counted(thin, "row or column has", "rows or columns have")
            notes.append(f"{lines} fewer entries than the rank, which leaves them undetermined.")
        return Summary(title, notes=notes)


def complete(
    matrix: ArrayLike,
    rank: int | None = None,
    *,
    method: Method = "gauss-newton",
    weights: ArrayLike | None = None,
    antisymmetric: bool | None = None,
    seed: Seed = 0,
    progress: Progress = False,
) -> Completion:
    """Fill the NaN entries of a matrix from a low-rank fit to the others.

    Args:
        matrix: Payoffs in any units, with NaN (or a mask) where they are unknown.
        rank: The highest rank to fit, beside a constant. By default held-out entries choose it.
        method: ``"gauss-newton"`` also chooses a ridge on held-out entries. ``"optspace"`` is the
            published method, which needs more entries and fits no ridge and no constant.
        weights: Each entry's precision, such as its number of matches. Zero means unknown.
        antisymmetric: Whether ``M[i, j] + M[j, i]`` is one constant, as for win rates. The
            diagonal and mirrored entries give the constant, which is 0 if there are none. By
            default it is assumed if several mirrored pairs are known and all bear it out.
        seed: Chooses the entries to hold out.
        progress: True for a bar, or a function of ``(done, total)``.
    """
    values, weight = stoppable(lambda: _checked(matrix, weights), math.prod(shape_of(matrix)))
    checked_method(method)
    if rank is not None:
        rank = as_count(rank, "rank")
    if antisymmetric and len(values) != values.shape[1]:
        raise InputError(f"An antisymmetric matrix is square, but this has shape {values.shape}.")
    rng = as_generator(seed)

    def fit() -> Completion:
        known = weight > 0
        mirrored = bool(mirrors_add_up(values, known) if antisymmetric is None else antisymmetric)
        _check_linked(known, mirrored)
        return fit_completion(values, weight, rank, method, mirrored, rng, report)

    with track(progress, "Completing") as report:
        return stoppable(fit, values.size)


def fit_completion(
    values: Floats,
    weight: Floats,
    rank: int | None,
    method: Method,
    antisymmetric: bool,
    rng: np.random.Generator,
    report: Report = lambda done, total: None,
    centre: float | None = None,
) -> Completion:
    """`complete` without its checks, and with the diagonal of an antisymmetric matrix if known.

    `values` is finite, and ignored where `weight` is 0.
    """
    if antisymmetric:
        centre = _mirror_centre(values, weight) if centre is None else centre
        values, weight = _pooled(values, weight, centre)
    else:
        centre = 0.0 if method == "optspace" else float(np.median(values[weight > 0]))
    known = weight > 0
    rows, columns = np.nonzero(np.triu(known, 1) if antisymmetric else known)
    given, precision = values[rows, columns] - centre, weight[rows, columns]
    unit = float(np.abs(given).max(initial=0)) or 1.0
    before = 0 if antisymmetric else len(values)  # the nodes that come before the columns'
    graph = PairGraph(before + values.shape[1], rows, before + columns)
    entries = Entries(
        values.shape, antisymmetric, graph, given / unit, precision / precision.mean()
    )
    # An antisymmetric matrix has even rank, so an odd one asked for is rounded up.
    most = min(values.shape) // entries.rank_step * entries.rank_step
    most = min(most, math.ceil((rank or most) / entries.rank_step) * entries.rank_step)
    with threadpool_limits(1, "blas"):  # the matrices are thin, and threads only wait on each other
        if method == "optspace":
            fit, ridge, error = by_optspace(entries, rank and most, rng, report)
        else:
            fit, ridge, error = by_gauss_newton(entries, most, rng, report)
    low_rank = centre + unit * fit.matrix(entries)
    missed = entries.rms(fit.errors(entries))
    return Completion(
        matrix=np.where(known, values, low_rank),
        low_rank=low_rank,
        observed=known,
        rank=fit.rank,
        offset=centre + unit * fit.offset,
        held_out_error=unit * error,
        training_error=unit * missed,
        exact=missed < ROUNDING and entries.freedom(fit.rank) < len(entries),
        ridge=unit * ridge,
        antisymmetric=antisymmetric,
        method=method,
    )


def checked_method(method: Method) -> Method:
    """Refuse an unknown method of completion."""
    if method not in get_args(Method.__value__):
        raise InputError(
            f"The completion methods are {name_some(get_args(Method.__value__))}, not {method!r}."
        )
    return method


def mirrors_add_up(values: Floats, known: Bools) -> bool | None:
    """Whether ``values + values.T`` is constant; None if too few pairs are mirrored to say."""
    if len(values) != values.shape[1]:
        return False
    both = known & known.T
    halves = values[both] / 2 + values.T[both] / 2
    if len(halves) and np.ptp(halves) > ROUNDING * np.ptp(values[known] / 2):
        return False
    np.fill_diagonal(both, False)
    # Payoffs with few levels, such as wins and losses, can add up by chance.
    varied = len(np.unique(values[both][: 2 * LEAST_MIRRORED_IF_COARSE])) >= 2 * LEAST_MIRRORED
    least = LEAST_MIRRORED if varied else LEAST_MIRRORED_IF_COARSE
    return True if both.sum() >= min(2 * least, both.size - len(both)) else None


def _mirror_centre(values: Floats, weight: Floats) -> float:
    """Half of what mirrored entries add to. A sum counts for as much as its less certain term."""
    trust = np.minimum(weight, weight.T)
    if not len(halves := (values / 2 + values.T / 2)[trust > 0]):
        return 0.0
    return float(halves[0] + np.average(halves - halves[0], weights=trust[trust > 0]))


def _pooled(values: Floats, weight: Floats, centre: float) -> tuple[Floats, Floats]:
    """Each entry of an antisymmetric matrix averaged with its mirror image, and their weight."""
    total = weight + weight.T
    lead = (values - centre) * np.divide(weight, total, out=np.zeros(total.shape), where=total > 0)
    np.fill_diagonal(total, 1.0)
    return centre + (lead - lead.T), total


def _checked(matrix: ArrayLike, weights: ArrayLike | None) -> tuple[Floats, Floats]:
    """Finite values and weights of at most 1, both zero where the entry is unknown."""
    check_limit(max(shape_of(matrix), default=0), MAX_SIDE, "rows or columns")
    values = as_table(matrix, "The matrix")
    if values.ndim != 2 or min(values.shape) < 2:
        raise InputError(f"Expected a matrix of at least 2×2, but got shape {values.shape}.")
    check_limit(max(values.shape), MAX_SIDE, "rows or columns")
    known = ~np.isnan(values) & ~np.ma.getmask(matrix)
    if (infinite := known & np.isinf(values)).any():
        index = np.argwhere(infinite)[0].tolist()
        raise InputError(f"Entry {index} is infinite. Mark an unknown entry with NaN.")
    weight = known.astype(np.float64)
    if weights is not None:
        check_limit(max(shape_of(weights), default=0), MAX_SIDE, "rows or columns of weights")
        weight = as_table(weights, "weights")
        if weight.shape != values.shape:
            raise InputError(f"weights has shape {weight.shape}, but the matrix {values.shape}.")
        weight[~known] = 0
        if not np.all(np.isfinite(weight) & (weight >= 0)):
            raise InputError("weights must be finite and at least 0 wherever an entry is given.")
        weight /= weight.max() or 1.0
    return np.where(weight > 0, values, 0.0), weight


def _check_linked(known: Bools, antisymmetric: bool) -> None:
    """Refuse entries that leave some rows unrelated to the others: any filling would fit."""
    links = known | known.T | np.eye(len(known), dtype=bool) if antisymmetric else known
    for axis, line in ((1, "row"), (0, "column")):
        if len(empty := np.flatnonzero(links.sum(axis) <= antisymmetric)):
            raise InputError(
                f"Nothing is known of {line} {name_some(empty)}, so it cannot be filled. "
                "Give some of its entries, or leave it out."
            )
    reached = frontier = np.arange(len(known)) == 0
    while frontier.any():
        frontier = links[:, links[frontier].any(axis=0)].any(axis=1) & ~reached
        reached = reached | frontier
    if not reached.all():
        raise InputError(
            f"No chain of known entries links row 0 to row {name_some(np.flatnonzero(~reached))}. "
            "Give some entries that join the parts, or complete each part on its own."
        )
