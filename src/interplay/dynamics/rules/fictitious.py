"""Fictitious play, plain and smooth: reply to how often the others have played each action.

With one opponent, payoffs are linear in its counts, so a round adds one column to a sum. With
several, each is believed to mix independently, and the payoffs are worked out afresh each round.
"""

import math
from dataclasses import dataclass

from interplay.core.arrays import Floats, Ints
from interplay.dynamics.rounds.learner import Feedback, Habit, Learner, Play, RoundRule, Seat
from interplay.dynamics.rounds.loop import copy
from interplay.dynamics.routine import Routine, routine, window
from interplay.dynamics.rules.choices import TEMPERATURE, choose_boltzmann
from interplay.equilibria.responses import TIE_TOLERANCE


@dataclass(frozen=True)
class _Believer(RoundRule):
    """Its state ends with the count of the opponent's plays, which the opening update completes."""

    relative = True
    takes_counts = True

    @staticmethod
    def _feedback(seat: Seat) -> Feedback:
        return Feedback.HISTORY if seat.opponents == 1 else Feedback.BELIEFS

    @staticmethod
    def _start(state: Floats, _: Floats, seen: Floats) -> None:
        state[-1] = seen - 1


@dataclass(frozen=True)
class FictitiousPlay(_Believer):
    """Everyone at once plays a best reply to the others' counts of past play (Brown 1951).

    ``start`` holds each player's prior counts, with any positive total: a strategy weighs as one
    round. The `strategies` of the result are the pure replies, and its `average` is what converges.

    Ties go to the first action. Mean payoffs tie if they differ by under 1e-12 of the size of the
    differences between actions, so the units of the payoffs do not matter.
    """

    jumps = True

    def learner(self, seat: Seat) -> Learner:
        """See `RoundRule.learner`."""
        feedback = self._feedback(seat)
        settings = [feedback is Feedback.HISTORY, seat.stakes.typical, TIE_TOLERANCE]
        update, memory, habit = Routine(_reply, settings), seat.actions + 1, None
        if feedback is Feedback.HISTORY:
            habit = Habit(Routine(_patience, settings), Routine(_repeat))
        return Learner(self._start, update, None, memory, Play.NAMED, feedback, habit=habit)


@dataclass(frozen=True)
class SmoothFictitiousPlay(_Believer):
    """Play ``x ∝ exp(u / temperature)``, where u is earned against the others' past play.

    It is due to Fudenberg and Kreps (1993), and its rest points are logit equilibria. ``start``
    holds prior counts, as for `FictitiousPlay`.

    Args:
        temperature: In payoff units. By default, a tenth of the range of the player's payoffs.
        sampled: If false, the mixture itself is played and counted, and nothing is random.
    """

    temperature: float | None = None
    sampled: bool = True

    def __post_init__(self) -> None:
        self._require_positive_if_given("temperature")

    def learner(self, seat: Seat) -> Learner:
        """See `RoundRule.learner`."""
        feedback = self._feedback(seat)
        update = Routine(_average, [feedback is Feedback.HISTORY])
        temperature = self.temperature or TEMPERATURE * seat.stakes.width
        choice = Routine(choose_boltzmann, [1 / temperature])
        play = Play.DRAWN if self.sampled else Play.MIXED
        return Learner(self._start, update, choice, 2, play, feedback)


@routine
def _add_rounds(state: Floats, u: Floats, rounds: float) -> None:
    """Kahan's sum: a plain one drifts by more than the tolerance for ties within 10⁵ rounds."""
    actions, lanes = u.shape
    scores, lost = window(state, 0, 1, actions), window(state, actions, 1, actions)
    seen, terms = window(state, 2 * actions, 1, 1), window(u, 0, 1, actions)
    for k in range(actions * lanes):
        before, term = scores[0, k], rounds * terms[0, k] - lost[0, k]
        after = scores[0, k] = before + term
        lost[0, k] = (after - before) - term
    for lane in range(lanes):
        seen[0, lane] += rounds


@routine
def _reply(state: Floats, x: Floats, action: Floats, u: Floats, settings: Floats, _: Ints) -> None:
    (actions, lanes), summing, typical, tolerance = u.shape, settings[0], settings[1], settings[2]
    seen = window(state, 2 * actions, 1, 1)
    if summing:
        _add_rounds(state, u, 1.0)
    else:
        copy(u, window(state, 0, actions, 1))
    for lane in range(lanes):
        best, to_beat, size = 0, -math.inf, typical * (seen[0, lane] if summing else 1.0)
        for a in range(actions):
            score = state[a, lane]
            if score > to_beat:
                best, to_beat = a, score + tolerance * (size + abs(score))
        action[0, lane] = best


@routine
def _patience(
    state: Floats, action: Floats, u: Floats, rounds: Floats, settings: Floats, _: Ints
) -> None:
    # The action stays while it leads every other by twice the margin of a tie, which grows too.
    (actions, lanes), typical, tolerance = u.shape, settings[1], 2.0 * settings[2]
    least = rounds[0, 0]
    for lane in range(lanes):
        own = int(action[0, lane])
        score, earned = state[own, lane], u[own, lane]
        safe = score - tolerance * (typical * state[2 * actions, lane] + abs(score))
        growth = earned - tolerance * (typical + abs(earned))
        for a in range(actions):
            lead, closing = safe - state[a, lane], u[a, lane] - growth
            if a != own and not lead > max(least * closing, 0.0):
                least = lead / closing if lead > 0.0 else 0.0
        if least < 1.0:
            break
    rounds[0, 0] = math.floor(least)


@routine
def _repeat(state: Floats, action: Floats, u: Floats, rounds: Floats, _: Floats, __: Ints) -> None:
    _add_rounds(state, u, rounds[0, 0])


@routine
def _average(state: Floats, x: Floats, _: Floats, u: Floats, settings: Floats, __: Ints) -> None:
    (actions, lanes), summing = u.shape, settings[0]
    weight, seen = window(state, actions, 1, 1), window(state, actions + 1, 1, 1)
    for lane in range(lanes):
        seen[0, lane] = summing * seen[0, lane] + 1.0
        weight[0, lane] = 1.0 / seen[0, lane]
    for a in range(actions):
        for lane in range(lanes):
            state[a, lane] += (u[a, lane] - state[a, lane]) * weight[0, lane]
