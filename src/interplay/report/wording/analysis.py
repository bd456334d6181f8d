"""A study of a run: what is conserved, the dimension, and a verdict."""

from collections import Counter
from functools import cached_property
from typing import Any

import numpy as np

from interplay.analysis.basins import SURVEY_RTOL, horizon
from interplay.analysis.chaos.lyapunov import LyapunovSpectrum, lyapunov_spectrum
from interplay.analysis.conservation import conservation, energy
from interplay.analysis.invariants import linear_invariants
from interplay.core.arrays import Floats
from interplay.core.errors import InputError, SolverError, counted
from interplay.core.results import plain
from interplay.dynamics.network.arena import NetworkArena
from interplay.dynamics.network.classes import accumulates, confirmed, likely_classes
from interplay.dynamics.simulate import simulate
from interplay.dynamics.trajectory import Trajectory
from interplay.games.normal_form import Game

MOST_WEIGHTS = 10
# Past this dimension, a time of BRIEF horizons may do, if it gives the exponent to BRIEF_ERROR.
MOST_ALWAYS_FOLLOWED, BRIEF, BRIEF_ERROR = 30, 2, 0.15
PARTS = {
    "energy": "energy",
    "invariants": "count of linear invariants",
    "dimension": "dimension",
    "chaos": "verdict on chaos",
}


class Analysis:
    """Studies a run. Without a `time`, its orbits are followed for long enough to judge them.

    Attributes:
        sentences: The findings, in words.
        document: For JSON. A part that does not apply is None, and ``omitted`` says why.
        energies: At each saved time, if there is an energy.
        spectrum: The largest exponent of each run, if the rule has exponents.
    """

    def __init__(self, run: Trajectory, rule: Any, time: float | None, rtol: float | None) -> None:
        self._run, self._rule, self._time, self._rtol = run, rule, time, rtol
        self._seats = 1 + run.arena.meets_itself
        self.sentences: list[str] = []
        self.document: dict[str, Any] = {}
        self.energies: Floats | None = None
        self.spectrum: LyapunovSpectrum | None = None
        omitted: dict[str, str] = {}
        parts = self._energy, self._invariants, self._dimension, self._chaos
        for key, study in zip(PARTS, parts, strict=True):
            try:
                self.document[key] = plain(study())
            except (InputError, SolverError) as error:  # the other parts still stand
                if str(error) not in omitted.values():
                    self.sentences.append(f"No {PARTS[key]}. {error}")
                self.document[key], omitted[key] = None, str(error)
        self.document["omitted"] = omitted

    @cached_property
    def _starts(self) -> list[Floats]:
        return list(self._run.arena.split(self._run.profiles[..., 0, :]))

    @cached_property
    def _game(self) -> Any:
        """The game as conservation laws take it: one population is two that start alike."""
        game = self._run.game
        return Game(game.payoffs, game.actions) if self._seats == 2 else game

    @cached_property
    def _play(self) -> Trajectory:
        """The run, in `_game`."""
        if self._seats == 1:
            return self._run
        return simulate(self._game, self._rule, self._starts * 2, self._run.times, rtol=self._rtol)

    def _energy(self) -> dict[str, Any]:
        law = conservation(self._game, self._rule, progress=True)
        if self._seats == 2 and (law.weights is None or (law.weights < 0).any()):
            raise InputError("One population has an energy only if its game is zero-sum.")
        if law.weights is None or law.equilibrium is None:
            raise InputError(law.reason)
        levels = energy(self._play, law.equilibrium, law.weights / self._seats)
        if not np.isfinite(levels).all():
            raise InputError("It is infinite, since a start lacks an action of the equilibrium.")
        self.energies, weights = levels, law.weights[: len(self._run.players)]
        first, last, drift = (
            levels[..., 0].mean(),
            levels[..., -1].mean(),
            _drift(levels[..., None]),
        )
        mean = " on average" * (levels.ndim > 1)
        self.sentences.append(
            f"The energy is conserved at {first:.6g}{mean}, with a drift of {drift:.1e}."
            if law.conserved
            else f"The energy is not conserved: it goes from {first:.6g} to {last:.6g}{mean}."
        )
        if np.ptp(weights):
            listed = [f"{weight:.4g}" for weight in weights[:MOST_WEIGHTS]]
            listed += ["…"] * (len(weights) > MOST_WEIGHTS)
            self.sentences.append(f"The agents' weights in it are {', '.join(listed)}.")
        self.sentences.append(law.reason + " Almost every orbit recurs." * law.recurrent)
        about = {"conserved": law.conserved, "recurrent": law.recurrent, "reason": law.reason}
        return about | {"weights": weights, "start": first, "end": last, "drift": drift}

    def _invariants(self) -> dict[str, Any]:
        basis = linear_invariants(self._game, self._rule)
        rank = basis.rank // self._seats
        count = self._full - rank - (basis.clock is not None)
        if not count:
            self.sentences.append("No linear function of the scores is conserved.")
            return {"count": 0, "drift": None}
        with np.errstate(invalid="ignore"):  # an extinct action scores minus infinity
            drift = _drift(basis.along(self._play))
        kept = counted(
            count, "linear function of the scores is", "linear functions of the scores are"
        )
        self.sentences.append(f"{kept} conserved, with a drift of {drift:.1e}.")
        return {"count": count, "drift": drift}

    @property
    def _full(self) -> int:
        return self._run.arena.rows - self._run.arena.populations

    def _dimension(self) -> dict[str, Any]:
        arena, full = self._run.arena, self._full
        reduced = full
        if isinstance(arena, NetworkArena) and accumulates(arena):
            leaders = confirmed(arena, likely_classes(arena)).leaders
            reduced = int((arena.game.sizes[leaders] - 1).sum())
        invariants = self.document["invariants"]
        motion = full - invariants["count"] if invariants else reduced
        shrinks = (
            f"symmetry reduces it to {reduced:,}" if reduced < full else "no symmetry reduces it"
        )
        rest = f" The invariants leave {motion:,}." * (motion < reduced)
        self.sentences.append(f"The dimension is {full:,}, and {shrinks}.{rest}")
        return {"full": full, "reduced": reduced, "motion": motion}

    def _chaos(self) -> dict[str, Any]:
        found = self.spectrum = self._plain_chaos() or self._exponent(self._time)
        end = found.times[-1]
        largest, error = found.exponents[..., 0], found.error[..., 0]
        if largest.ndim:
            counts = Counter(found.verdict.flat).most_common()
            tally = ", ".join(f"{verdict} in {counted(n, 'run')}" for verdict, n in counts)
            verdict, size = f"{tally}.", f"from {largest.min():.3g} to {largest.max():.3g}"
        else:
            verdict, size = f"{found.verdict}. {found.reason}", f"{largest:.3g} ± {error:.1g}"
        self.sentences += [
            f"Verdict: {verdict}",
            f"The largest Lyapunov exponent, up to time {end:,.6g}, is {size}.",
        ]
        about = {"verdict": found.verdict, "reason": found.reason}
        return about | {"exponent": largest, "error": error, "time": end}

    def _exponent(self, time: float | None) -> LyapunovSpectrum:
        settings: Any = {"count": 1, "rtol": self._rtol or SURVEY_RTOL, "progress": True}
        return lyapunov_spectrum(self._run.game, self._rule, self._starts, time, **settings)

    def _plain_chaos(self) -> LyapunovSpectrum | None:
        """A brief look at a large game. Where orbits recur, chaos cannot be a passing phase."""
        recurrent = (self.document["energy"] or {}).get("recurrent")
        if self._time is not None or self._full <= MOST_ALWAYS_FOLLOWED or not recurrent:
            return None
        found = self._exponent(BRIEF * horizon(self._run.game, self._rule, None, None)["times"])
        sharp = found.error[..., 0] < BRIEF_ERROR * found.exponents[..., 0]
        return found if np.all(sharp & (found.verdict == "chaotic")) else None


def _drift(values: Floats) -> float:
    """The furthest that any of ``(..., times, quantities)`` gets from where it began."""
    moved = np.abs(values - values[..., :1, :])
    return float(moved.max(initial=0.0, where=np.isfinite(moved)))
