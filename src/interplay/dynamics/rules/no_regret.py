"""Rules that drive regret to zero: exponential weights and regret matching."""

import math
from dataclasses import dataclass

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.errors import InputError
from interplay.dynamics.rounds.learner import Learner, Play, RoundRule, Seat, start_at_strategy
from interplay.dynamics.routine import Routine, keep_small, routine, window
from interplay.dynamics.rules.simplex import (
    LONG,
    choose_long_softmax,
    choose_shares,
    choose_softmax,
)
from interplay.dynamics.statistics import expect
from interplay.equilibria.responses import TIE_TOLERANCE


@dataclass(frozen=True)
class ExponentialWeights(RoundRule):
    """Play ``x ∝ start · exp(rate · the sum of past payoffs)``, also known as Hedge.

    Args:
        rate: With n actions, T rounds and payoffs of range R, the default is ``√(8 ln n / T) / R``.
            From an even start, it holds the total regret to ``R √(T ln n / 2)``.
        optimistic: Count the latest payoffs twice, as a forecast of the next. The default rate is
            then ``1 / (2 R)``, shared among the opponents.
        anytime: Use ``rate / √t`` in round t, so that play does not depend on T. The default rate
            is then ``2 √(ln n) / R``, for a total regret of ``R √(t ln n)`` at all times.
        sampled: Draw an action each round. By default the mixture itself is played.
        alternating: Players learn in turn, and each sees the new strategies of those before it.
    """

    rate: float | None = None
    optimistic: bool = False
    anytime: bool = False
    sampled: bool = False
    alternating: bool = False
    relative = True

    def __post_init__(self) -> None:
        self._require_positive_if_given("rate")

    def rate_in(self, seat: Seat) -> float:
        """`rate`, or its default for a seat."""
        if self.anytime:
            pace = 2 * math.sqrt(math.log(seat.actions))
        elif self.optimistic:
            pace = 0.5 / max(seat.opponents, 1)
        else:
            pace = math.sqrt(8 * math.log(seat.actions) / seat.rounds)
        return self.rate or pace / seat.stakes.width

    def learner(self, seat: Seat) -> Learner:
        """See `RoundRule.learner`."""
        actions = seat.actions

        def start(state: Floats, x: Floats, _: Floats) -> None:
            with np.errstate(divide="ignore"):
                state[:actions] = state[actions : 2 * actions] = np.log(x)

        settings = [self.rate_in(seat), self.optimistic, self.anytime]
        softmax = choose_softmax if actions < LONG else choose_long_softmax
        update, choice = Routine(_weigh, settings), Routine(softmax)
        play = Play.DRAWN if self.sampled else Play.MIXED
        # The prior, the sums, the round, and a spare row that pickled learners have.
        return Learner(start, update, choice, 2 * actions + 2, play, alternating=self.alternating)


@dataclass(frozen=True)
class RegretMatching(RoundRule):
    """Hart and Mas-Colell's (2000) rule. If all follow it, play nears the correlated equilibria.

    After playing j, switch to k with the chance ``max(D(j, k), 0) / mu``. ``D(j, k)`` is the gain,
    per round so far, from having played k whenever j was played. An opponent that reacts fast can
    exploit the inertia, and then the regret need not vanish.

    Args:
        mu: The inertia. With n actions and payoffs of range R it must exceed ``(n − 1) R``, so that
            staying always has a chance. The default is ``n R``.
    """

    mu: float | None = None
    jumps = True
    relative = True

    def __post_init__(self) -> None:
        self._require_positive_if_given("mu")

    def learner(self, seat: Seat) -> Learner:
        """See `RoundRule.learner`."""
        actions, stakes = seat.actions, seat.stakes
        mu, least = self.mu or actions * stakes.width, (actions - 1) * (stakes.high - stakes.low)
        if mu <= least:
            raise InputError(
                f"RegretMatching needs mu above {least:.6g} for {seat.name}, which is (actions − 1)"
                f" × the range of the payoffs, but mu is {mu:.6g}. Raise it, leave it out, or "
                "scale the payoffs down."
            )
        update, choice = Routine(_switch, [mu]), Routine(choose_shares)
        return Learner(start_at_strategy, update, choice, actions * actions + 1)


@dataclass(frozen=True)
class UnconditionalRegretMatching(RoundRule):
    """Play each action in proportion to the regret, if positive, for not having always played it.

    Joint play approaches the coarse correlated equilibria only. While no regret is positive, the
    starting strategy is played.

    Args:
        sampled: If false, the mixture itself is played, and nothing is random.
    """

    sampled: bool = True
    relative = True

    def learner(self, seat: Seat) -> Learner:
        """See `RoundRule.learner`."""
        actions = seat.actions

        def start(state: Floats, x: Floats, _: Floats) -> None:
            state[:actions] = state[actions : 2 * actions] = x

        update = Routine(_match, [self.sampled, TIE_TOLERANCE * seat.stakes.typical])
        play = Play.DRAWN if self.sampled else Play.MIXED
        return Learner(start, update, Routine(choose_shares), 2 * actions + 3, play)


@routine
def _weigh(scores: Floats, x: Floats, _: Floats, u: Floats, settings: Floats, __: Ints) -> None:
    (actions, lanes), rate, optimism, anytime = u.shape, settings[0], settings[1], settings[2]
    rounds = window(scores, 3 * actions, 1, 1)
    for lane in range(lanes):
        rounds[0, lane] += 1.0
    # All lanes are in the same round, so the rest is one flat loop, which vectorises for any shape.
    pace = rate / math.sqrt(rounds[0, 0] + 1.0) if anytime else rate
    flat, paid = window(scores, 0, 3, actions), window(u, 0, 1, actions)[0]
    now, prior, sums = flat[0], flat[1], flat[2]
    for k in range(len(paid)):
        total = sums[k] = sums[k] + paid[k]
        now[k] = prior[k] + pace * (total + optimism * paid[k])


@routine
def _switch(state: Floats, x: Floats, action: Floats, u: Floats, settings: Floats, _: Ints) -> None:
    keep_small()
    (actions, lanes), mu = u.shape, settings[0]
    rounds = window(state, actions + actions * actions, 1, 1)
    # A run reads one row of its table a round, so the tables lie whole, one after another.
    regrets = window(state, actions, 1, actions * actions)
    played = rounds[0, 0] = rounds[0, 0] + 1.0  # the same in every lane
    scale = 1.0 / (mu * played)
    for lane in range(lanes):
        j = np.uint64(int(action[0, lane]))
        row, earned = (np.uint64(lane * actions) + j) * np.uint64(actions), u[j, lane]
        stay = 1.0
        for k in range(actions):
            at = row + np.uint64(k)
            regret = regrets[0, at] = regrets[0, at] + (u[k, lane] - earned)
            chance = state[k, lane] = scale * (regret if regret > 0.0 else 0.0)
            stay -= chance
        state[j, lane] = stay


@routine
def _match(state: Floats, x: Floats, action: Floats, u: Floats, settings: Floats, _: Ints) -> None:
    (actions, lanes), sampled, rounding = u.shape, settings[0], settings[1]
    start, regrets = window(state, actions, actions, 1), window(state, 2 * actions, actions, 1)
    earned, noise = window(state, 3 * actions, 1, 1), window(state, 3 * actions + 1, 1, 1)
    total = window(state, 3 * actions + 2, 1, 1)
    if sampled:
        for lane in range(lanes):
            earned[0, lane] = u[np.uint64(int(action[0, lane])), lane]
    else:
        expect(x, u, earned)
    # A regret that only rounding has made positive would take all the weight, in some units only.
    for lane in range(lanes):
        noise[0, lane] += rounding
        total[0, lane] = 0.0
    for a in range(actions):
        for lane in range(lanes):
            regret = regrets[a, lane] = regrets[a, lane] + (u[a, lane] - earned[0, lane])
            weight = state[a, lane] = regret if regret > noise[0, lane] else 0.0
            total[0, lane] += weight
    for lane in range(lanes):
        if not total[0, lane] > 0.0:
            for a in range(actions):
                state[a, lane] = start[a, lane]
