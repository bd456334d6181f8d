"""Search for the least change of some entries of a Jacobian at which a response vanishes.

The response ``P(s)⁻¹`` from source to target is a ratio of polynomials, so it vanishes everywhere
if it does at enough points. Those equations are solved by Gauss-Newton steps of least norm, and
the solution is then slid along them towards no change. The search is local, from several starts.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from interplay.analysis.decoupling.channel import Complexes
from interplay.core.arrays import Bools, Floats, Ints
from interplay.core.progress import Report

RANDOM_STARTS = 4
FEW_UNKNOWNS = 100
PATIENCE = 8
MOST_STEPS = 60
MOST_SLIDES = 25
SOLVED = 1e-12
RANK_TOLERANCE = 1e-11
# An entry that keeps less than this share of its value is on its way to zero.
VANISHING = 1e-6


@dataclass(frozen=True, eq=False)
class Search:
    """The problem, on the coordinates that matter.

    Attributes:
        jacobian: Dense.
        rates: Each coordinate's step.
        heard: Where the Jacobian acts within a step.
        rows: With `columns`, the entries that may change.
        unknowns: The unknown that moves each of those. Mirror images in an own block share one.
        blocks: The coupling to which each unknown belongs.
        payers: For each coupling, the player in whose cost it is.
    """

    jacobian: Floats
    rates: Floats
    heard: Bools
    inputs: Ints
    outputs: Ints
    rows: Ints
    columns: Ints
    unknowns: Ints
    blocks: Ints
    payers: Ints

    def entries(self, change: Floats) -> Floats:
        """The new values of the entries that may change. The change has the norm of `change`."""
        old = self.jacobian[self.rows, self.columns]
        cut = (change == self._cut)[self.unknowns]
        return np.where(cut, 0.0, old + (change * self._shares)[self.unknowns])

    def solutions(self, rng: np.random.Generator, report: Report) -> list[Floats]:
        """The changes that were found, smallest first."""
        count = len(self.blocks)
        # Rescaling whole couplings keeps their structure, which many unknowns would blur.
        norms = np.sqrt(np.bincount(self.blocks, self._cut**2))
        directions = self._cut / np.where(norms, norms, 1)[self.blocks]
        scalings = sparse.csc_array((directions, (np.arange(count), self.blocks)))
        starts: list[tuple[Floats, sparse.csc_array | None]] = [(np.zeros(count), None)]
        for factors in [0 * norms, *rng.standard_normal((RANDOM_STARTS, len(norms)))]:
            starts.append((self._cut * factors[self.blocks], scalings))
        # So does changing one player's cost alone, which is also nearer to a linear problem.
        for player in np.unique(self.payers):
            starts.append((np.zeros(count), scalings[:, self.payers == player]))
        if count <= FEW_UNKNOWNS:
            draws = rng.standard_normal((RANDOM_STARTS, count)) * self._stride / np.sqrt(count)
            starts += [(draw, None) for draw in draws]
        found = [] if (severed := self._sever()) is None else [severed]
        for done, (start, moves) in enumerate(starts):
            report(done, len(starts) + 1)
            if (change := self._solve(start, moves)) is not None:
                found.append(self._snap(change))
        found.sort(key=_size)
        # Sliding can spoil a solution, so the one before it is kept too.
        slid = [self._snap(self._slide(c)) for c in found[: None if count <= FEW_UNKNOWNS else 1]]
        report(len(starts) + 1, len(starts) + 1)
        return sorted(found + slid, key=_size)

    @cached_property
    def _stride(self) -> float:
        """The size of a large change."""
        return _size(self._cut) or _size(self.jacobian)

    @cached_property
    def _shares(self) -> Floats:
        return np.asarray(1 / np.sqrt(np.bincount(self.unknowns)))

    @cached_property
    def _cut(self) -> Floats:
        """The change that sets every entry to zero."""
        return -np.bincount(self.unknowns, self.jacobian[self.rows, self.columns]) * self._shares

    @cached_property
    def _points(self) -> Complexes:
        """Half a circle around the spectrum. A real game's response on the rest mirrors them."""
        A = -self.rates[:, None] * self.jacobian
        poles = np.linalg.eigvals(np.linalg.solve(np.eye(len(A)) - A * self.heard, A))
        centre = poles.real.mean()
        radius = 1.3 * np.abs(poles - centre).max() + 0.5 * np.abs(poles).max()
        count = len(A) // 2 + 1
        turns = np.exp(1j * np.pi * (np.arange(count) + 0.5) / count)
        return np.asarray(centre + (radius or np.abs(A).max() or 1) * turns)

    def _inverses(self, change: Floats) -> Complexes:
        J = self.jacobian.copy()
        J[self.rows, self.columns] = self.entries(change)
        moves, s = self.rates[:, None] * J, self._points[:, None, None]
        return np.asarray(np.linalg.inv(s * (np.eye(len(J)) + moves * self.heard) + moves))

    def _residual(self, inverses: Complexes) -> Floats:
        response = inverses[:, self.outputs[:, None], self.inputs].ravel()
        return np.concatenate([response.real, response.imag])

    def _slopes(self, inverses: Complexes) -> Floats:
        """The derivative of the residual, from ``d(P⁻¹) = -P⁻¹ dP P⁻¹``."""
        heard = self.heard[self.rows, self.columns]
        factors = -self.rates[self.rows] * (1 + self._points[:, None] * heard)
        after = inverses[:, self.outputs[:, None], self.rows] * factors[:, None]
        before = inverses[:, self.columns, self.inputs[:, None]]
        each = (after[:, :, None] * before[:, None]).reshape(-1, len(self.rows))
        slopes = np.add.reduceat(each, np.flatnonzero(np.diff(self.unknowns, prepend=-1)), axis=1)
        return np.asarray(np.vstack([slopes.real, slopes.imag]) * self._shares)

    @cached_property
    def _scale(self) -> float:
        """The size of the response's terms before any cancel."""
        inverses = self._inverses(np.zeros(len(self.blocks)))
        terms = np.linalg.norm(self._slopes(inverses) * self._cut)
        return float(np.linalg.norm(self._residual(inverses)) + terms)

    def _solve(self, change: Floats, moves: sparse.csc_array | None = None) -> Floats | None:
        """A nearby change with no residual but rounding, reached along the columns of `moves`."""
        best, least, stalled = change, np.inf, 0
        for _ in range(MOST_STEPS):
            try:
                inverses = self._inverses(change)
                error = _size(residual := self._residual(inverses))
                stalled = 0 if error < 0.7 * least else stalled + 1
                if error < least:
                    best, least = change, error
                if stalled > (0 if least <= SOLVED * self._scale else PATIENCE):
                    break
                slopes = self._slopes(inverses) if moves is None else self._slopes(inverses) @ moves
                step = np.linalg.lstsq(slopes, residual, rcond=RANK_TOLERANCE)[0]
            except np.linalg.LinAlgError:  # a step put an eigenvalue on one of the points
                break
            # Products of couplings make curved valleys, along which a line search would crawl.
            step = step if moves is None else moves @ step
            change = change - step / max(2 * _size(step) / self._stride, 1)
        return best if least <= SOLVED * self._scale else None

    def _slide(self, change: Floats) -> Floats:
        """Shrink a solution along the equations' tangent, for as long as that pays."""
        share = 1.0
        for _ in range(MOST_SLIDES if len(change) <= FEW_UNKNOWNS else MOST_SLIDES // 5):
            slopes = self._slopes(self._inverses(change))
            tangent = change - np.linalg.lstsq(slopes, slopes @ change, rcond=1e-8)[0]
            if share * np.linalg.norm(tangent) < 1e-4 * np.linalg.norm(change):
                break
            trial = self._solve(change - share * tangent)
            if trial is not None and trial @ trial < change @ change:
                change, share = trial, min(2 * share, 1)
            else:
                share /= 4
        return change

    def _snap(self, change: Floats) -> Floats:
        """Make zero what is nearly so: a weak path that is left is still a leak."""
        scale = np.where(self._cut, np.abs(self._cut), np.abs(change).max())
        vanishing = np.abs(change - self._cut) <= VANISHING * scale
        untouched = np.abs(change) <= SOLVED * np.abs(change).max()
        tidy = np.where(vanishing, self._cut, np.where(untouched, 0, change))
        if not (vanishing | untouched).any():
            return change
        free = sparse.csc_array(sparse.eye_array(len(change)))[:, ~vanishing & ~untouched]
        solved = self._solve(tidy, free)
        return change if solved is None else solved

    def _sever(self) -> Floats | None:
        """Remove whole couplings, and put back the strongest of those that open no path."""

        def is_severed(change: Floats) -> bool:
            linked, reached = self.jacobian != 0, np.zeros(len(self.rates), bool)
            linked[self.rows, self.columns] = self.entries(change) != 0
            reached[self.inputs] = True
            while (more := linked[:, reached].any(axis=1) & ~reached).any():
                reached |= more
            return not reached[self.outputs].any()

        if not is_severed(change := self._cut):
            return None
        for block in np.argsort(-np.bincount(self.blocks, self._cut**2)):
            if is_severed(trial := np.where(self.blocks == block, 0, change)):
                change = trial
        return change


def _size(values: Floats) -> float:
    return float(np.linalg.norm(values))
