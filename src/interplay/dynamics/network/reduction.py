"""Integrate one agent for each class of a network, and recover the rest.

Under FTRL, agent i of class c has the scores ``yᵢ(t) = yᵢ(0) + λᵢ Y_c(t)``, where ``Y_c`` is the
integral of the leader's signal (Nagarajan, Balduzzi and Piliouras 2020). Only the Y are integrated.
Their velocity still needs every agent's strategy, but only the leaders' links.
"""

import dataclasses
from functools import partial
from typing import cast

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.errors import InputError
from interplay.dynamics.flow import Flow, FlowRule, run_flow
from interplay.dynamics.network.arena import NetworkArena
from interplay.dynamics.network.classes import (
    Classes,
    accumulates,
    confirmed,
    likely_classes,
    misfits,
    rule_rates,
)
from interplay.dynamics.network.small import is_small
from interplay.dynamics.network.transfer import Seating, transfer
from interplay.dynamics.ode.system import System
from interplay.dynamics.plan import Plan
from interplay.dynamics.routine import Routine, call, routine, window
from interplay.dynamics.rules.regularised import Replicator
from interplay.dynamics.trajectory import Trajectory

# Unasked, a network is reduced if that saves this share of the work of a step.
WORTHWHILE = 0.15
_STEPPING = 12  # the integrator's work for a row of state, in the units of `Arena.cost`
_CHOOSING = 12  # the same for a row of strategies
_OVERHEAD = 500  # what the further calls cost, which outweighs any saving on a dozen agents


def run_reduced(plan: Plan, insist: bool) -> Trajectory | None:
    """Simulate a network in reduced form, if it has one and, unless `insist`, that pays."""
    arena = plan.arena
    if not isinstance(arena, NetworkArena) or not accumulates(arena):
        if insist:
            raise InputError(
                "reduce=True needs a NetworkGame, and FTRL or Replicator for everyone."
            )
        return None
    if is_small(arena.game) and not insist:
        return None
    plan.saved_times()  # a mistake should not wait for the search
    classes = likely_classes(arena)
    if not (insist or _pays(arena, classes)):
        return None
    classes = confirmed(arena, classes)
    if not 0 < len(classes.leaders) < arena.populations:
        return None
    run = run_flow(plan, partial(ReducedFlow, arena, classes, plan.starts))
    # A huge payoff can hide a difference from the probes, and then go unplayed.
    ends = run.profiles[..., [0, -1], :].reshape(-1, arena.rows)
    if misfits(arena, classes, ends).any():
        return None
    return dataclasses.replace(run, reduced_to=int((arena.game.sizes[classes.leaders] - 1).sum()))


def _pays(arena: NetworkArena, classes: Classes) -> bool:
    game, heard = arena.game, np.zeros(len(arena.game.group_widths), bool)
    heard[game.groups[classes.leaders]] = True
    idle = 1 - np.count_nonzero(heard[game.links[:, 0]] | heard[game.links[:, 1]]) / max(
        1, len(game.links)
    )
    dropped = arena.rows - game.sizes[classes.leaders].sum()
    saving = idle * arena.link_cost + _STEPPING * dropped - _OVERHEAD
    return bool(saving >= WORTHWHILE * (arena.cost + (_STEPPING + _CHOOSING) * arena.rows))


class ReducedFlow(Flow):
    """Its state is laid out like a profile of the leaders, and ends with the number of the run."""

    def __init__(self, arena: NetworkArena, classes: Classes, starts: Floats) -> None:
        super().__init__(arena)
        sizes = arena.game.sizes[classes.leaders]
        slots, pool = np.cumsum(sizes) - sizes, int(sizes.sum())
        order, layout = np.argsort(sizes, kind="stable"), [0, 0, 0]
        for actions, members in zip(*np.unique(sizes, return_counts=True), strict=True):
            layout += [layout[-3] + layout[-2] * layout[-1], int(actions), int(members)]
        leaders = Seating(layout[3:], slots[order])
        # Agents with no signal, whose label is -1, share a spare slot.
        everyone = Seating(arena.layout, np.append(slots, pool)[classes.labels[arena.order]])
        pool += int(arena.game.sizes.max())

        spread = transfer(leaders, everyone, classes.scales[arena.order], pool)
        rows, choice = arena.rows, self.choice
        offsets = self.initial_state(starts.T).T
        self._scores = scores = Routine(
            _recover, offsets, parts=[spread], rows=rows, scratch=spread.scratch
        )
        scratch = rows + max(scores.scratch, choice.scratch)
        self.choice = Routine(_in_turn, parts=[scores, choice], rows=rows, scratch=scratch)

        counts = np.bincount(classes.labels + 1)[1:]
        parts = [
            self.choice,
            arena.payoffs_of(classes.leaders[order], leaders.layout, rule_rates(arena)),
            transfer(everyone, leaders, 1 / counts[order], pool),
            Replicator().motion(),
        ]
        own = leaders.rows
        scratch = rows + 2 * own + max(part.scratch for part in parts)
        field = Routine(
            _lead, (), [rows, *leaders.layout], parts=parts, rows=own + 1, scratch=scratch
        )
        absolute, relative = np.ones(own + 1), np.zeros(own + 1)
        self.system = System(field, absolute, relative, 30 * rows, kinked=self.kinked)

    def begin(self, starts: Floats, runs: slice) -> Floats:
        """See `Flow.begin`."""
        state = np.zeros((self.system.field.rows, runs.stop - runs.start))
        state[-1] = np.arange(runs.start, runs.stop)
        return state

    def rule_states(self, states: Floats) -> Floats:
        """See `Flow.rule_states`. The top score is set to what would start play at its share."""
        arena = self._arena
        scores, shares = self._scores.map(states), self.choice.map(states)
        blocks = zip(arena.cohorts, arena.by_cohort(scores), arena.by_cohort(shares), strict=True)
        for cohort, y, x in blocks:
            y -= y.max(axis=-2, keepdims=True)
            y += cast(FlowRule, cohort.rule).initial_state(x.max(axis=-2, keepdims=True))
        return scores


@routine
def _recover(state: Floats, scores: Floats, scratch: Floats, offsets: Floats, parts: Ints) -> None:
    call(parts[0], state, scores, scratch)
    rows = len(scores)
    for lane in range(state.shape[1]):
        # The implicit method nudges every row, this one included.
        run = min(max(int(state[-1, lane] + 0.5), 0), len(offsets) // rows - 1)
        for row in range(rows):
            scores[row, lane] += offsets[np.uint64(run * rows + row)]


@routine
def _in_turn(state: Floats, x: Floats, scratch: Floats, _: Floats, parts: Ints) -> None:
    rows = len(x)
    scores, rest = window(scratch, 0, rows, 1), window(scratch, rows, len(scratch) - rows, 1)
    call(parts[0], state, scores, rest)
    call(parts[1], scores, x, rest)


@routine
def _lead(state: Floats, velocity: Floats, scratch: Floats, _: Floats, indices: Ints) -> None:
    rows, own = indices[4], len(state) - 1
    x, signals = window(scratch, 0, rows, 1), window(scratch, rows, own, 1)
    means = window(scratch, rows + own, own, 1)
    rest = window(scratch, rows + 2 * own, len(scratch) - rows - 2 * own, 1)
    call(indices[0], state, x, rest)
    call(indices[1], x, signals, rest)
    # A signal is measured from what the class earns on average, so that steps notice any member.
    call(indices[2], x, means, rest)
    for c in range(5, len(indices), 3):
        first, actions, members = indices[c], indices[c + 1], indices[c + 2]
        call(
            indices[3],
            window(state, first, actions, members),
            window(means, first, actions, members),
            window(signals, first, actions, members),
            window(velocity, first, actions, members),
            window(rest, 0, 1, members),
        )
    for lane in range(state.shape[1]):
        velocity[own, lane] = 0.0
