"""Fixed symplectic steps for FTRL on a bipartite graph, whose energy never drifts.

One side's scores move at a speed that only the other side sets. So while the other side is held
still, a *kick* ``y += h u`` is exact. Kicks of the two sides in turn are the leapfrog method, and
three leapfrog steps of the right lengths are of order 4 (Yoshida 1990).
"""

import math
import numbers
from collections.abc import Iterator
from functools import partial

import numpy as np

from interplay.core.arrays import Bools, Floats, Ints
from interplay.core.errors import InputError, SolverError
from interplay.core.limits import check_limit
from interplay.dynamics.arena import Arena, setting_up
from interplay.dynamics.blocks import slices
from interplay.dynamics.flow import Flow, Solver, run_flow
from interplay.dynamics.network.arena import NetworkArena
from interplay.dynamics.network.classes import accumulates
from interplay.dynamics.ode.integrate import MAX_STEPS
from interplay.dynamics.ode.system import System
from interplay.dynamics.plan import Plan
from interplay.dynamics.routine import Routine, call, routine, run, window
from interplay.dynamics.trajectory import Trajectory
from interplay.equilibria.network_balance import Forest

_OUTER = 1 / (2 - 2 ** (1 / 3))
_INNER = 1 - 2 * _OUTER
# The kicks of one step, for the two sides in turn. Half of the first ends the step before.
KICKS = {
    "leapfrog": (1.0, 1.0),
    "yoshida": (_OUTER, _OUTER, (_OUTER + _INNER) / 2, _INNER, (_OUTER + _INNER) / 2, _OUTER),
}


def run_symplectic(plan: Plan, method: str, step: object) -> Trajectory:
    """Simulate with one of the `KICKS`, in steps of at most `step`."""
    if not (isinstance(step, numbers.Real) and 0 < float(step) < math.inf):
        raise InputError(f'method="{method}" needs step=, a positive length of time, not {step!r}.')
    if plan.rtol is not None:
        raise InputError(f'method="{method}" takes fixed steps, so it has no rtol. Leave it out.')
    if not accumulates(plan.arena):
        raise InputError(f'method="{method}" needs FTRL or Replicator for everyone.')
    steps = min(plan.saved_times()[-1] / float(step), 1e18)
    check_limit(math.ceil(steps), MAX_STEPS, "steps", "Take longer ones, or end sooner.")
    sides = _second_side(plan.arena)
    return run_flow(plan, partial(SymplecticFlow, plan.arena, sides, KICKS[method], float(step)))


@setting_up
def _second_side(arena: Arena) -> Bools:
    """For each row of a profile, whether its agent is kicked second."""
    if not isinstance(arena, NetworkArena):
        if arena.populations != 2:
            raise InputError("Symplectic steps need two populations, or a bipartite network.")
        return np.arange(arena.rows) >= arena.cohorts[1].first
    game = arena.game
    forest = Forest.of(len(game.group_widths), game.links)
    signs = forest.products(np.full(len(game.links), -1.0))[0]
    if (odd := np.flatnonzero(signs[game.links[:, 0]] == signs[game.links[:, 1]])).size:
        cycle = ", ".join(game.players[agent] for agent in forest.cycle(odd[0])[:12])
        raise InputError(
            f"Symplectic steps need a bipartite graph, but an odd cycle runs through {cycle}. "
            "Leave method= out."
        )
    second = signs[game.groups] < 0
    return np.concatenate([np.tile(second[c.populations], c.actions) for c in arena.cohorts])


class SymplecticFlow(Flow):
    """The span between two saved times is cut into equal steps, none longer than `step`."""

    def __init__(self, arena: Arena, second: Bools, kicks: tuple[float, ...], step: float) -> None:
        super().__init__(arena)
        self._second, self._kicks, self._step = second, kicks, step

    def solver(self, system: System, times: Floats, rtol: float | None) -> Solver:
        """See `Flow.solver`."""
        kicker = Routine(_kick, self._kicks, self._second, parts=[system.field])
        spans = np.diff(times, prepend=0.0)
        counts = np.ceil(spans / self._step * (1 - 1e-9)).astype(np.int64)
        return partial(_leap, kicker, system, spans, counts, len(self._kicks))


def _leap(
    kicker: Routine,
    system: System,
    spans: Floats,
    counts: Ints,
    per_step: int,
    start: Floats,
    output: Floats,
) -> Iterator[float]:
    rows, lanes = start.shape
    state, slope, scratch = (
        start.copy(),
        system.field(start),
        np.empty((system.field.scratch, lanes)),
    )
    saved = output.reshape(lanes, len(spans), rows)
    schedule = np.array([spans / np.maximum(counts, 1), counts * per_step]).T.copy()
    clock = np.zeros((1, 3))
    for budget in slices(lanes * system.cost + 100):
        clock[0, 2] = budget
        run(kicker.handle, state, slope, scratch, schedule, clock, output)
        if clock[0, 0] == len(spans):
            break
        yield float((counts[: int(clock[0, 0])].sum() + clock[0, 1] / per_step) / counts.sum())
    if not (saved[:, -1] < np.inf).all():
        raise SolverError("The scores overflowed. Scale the payoffs down.")


@routine
def _kick(
    state: Floats,
    slope: Floats,
    scratch: Floats,
    schedule: Floats,
    clock: Floats,
    output: Floats,
    kicks: Floats,
    indices: Ints,
) -> None:
    """Each row of `schedule` is a span's step and last kick; `clock` is span, kick and budget."""
    (rows, lanes), scores = state.shape, len(indices) - 1
    span, kick = int(clock[0, 0]), int(clock[0, 1])
    totals, rates = window(state, scores, 1, rows - scores), window(slope, scores, 1, rows - scores)
    for _ in range(int(clock[0, 2])):
        last = int(schedule[span, 1])
        length = schedule[span, 0] * kicks[kick % len(kicks)] * (0.5 if kick in (0, last) else 1.0)
        for row in range(scores):
            own = length if indices[1 + row] == kick % 2 else 0.0
            for lane in range(lanes):
                state[row, lane] += own * slope[row, lane]
        # Running totals follow the trapezium rule, of order 2. Each side kicks for half the time.
        for after in range(2):
            if after:
                call(indices[0], state, slope, scratch)
            for k in range(totals.shape[1]):
                totals[0, k] += 0.25 * length * rates[0, k]
        kick += 1
        if kick > last:
            for row in range(rows):
                for lane in range(lanes):
                    output[lane * len(schedule) + span, row] = state[row, lane]
            span, kick = span + 1, 0
            if span == len(schedule):
                break
    clock[0, 0], clock[0, 1] = span, kick
