"""The engine's no-regret rules, one round at a time, for a loop that the user owns."""

import dataclasses
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from interplay.core.arrays import Floats, Seed, as_count, as_finite, as_floats, as_generator
from interplay.core.errors import InputError
from interplay.core.jit import VECTORISE, kernel
from interplay.core.limits import check_limit
from interplay.dynamics.arena import Stakes
from interplay.dynamics.rounds.learner import Seat
from interplay.dynamics.routine import INTERNAL, call, window
from interplay.dynamics.rules.no_regret import ExponentialWeights, UnconditionalRegretMatching
from interplay.no_regret.matrices import MAX_ACTIONS

type NoRegretRule = ExponentialWeights | UnconditionalRegretMatching

# A payoff may stray from its range by this share of the larger end, as a rounded mean does.
ROUNDING = 1e-13
# The rows of `Player.table`. The last starts with a blank action and a scratch number.
STRATEGY, PAYOFFS, PREVIOUS, REGRETS, SPARE = range(5)


class Player:
    """A rule in a seat, with its state. Nothing is checked.

    Attributes:
        strategy: A view of what it plays next.
        payoffs: Where `step` reads a round's payoffs.
        regrets: What each action would have gained over the strategies played, in total.
    """

    def __init__(self, rule: NoRegretRule, actions: int, width: float, horizon: int) -> None:
        self.seat = Seat(actions, Stakes(0.0, width, width), horizon)
        self._learner = learner = dataclasses.replace(rule, sampled=False).learner(self.seat)
        assert learner.choice is not None
        self._handles = (learner.update.handle, learner.choice.handle)
        self.table = np.zeros((SPARE * actions + 2, 1))
        self.state = np.zeros((actions + learner.memory, 1))
        self.strategy, self.payoffs, _, self.regrets = self.table[:-2].reshape(SPARE, actions)
        self.strategy[:] = 1 / actions
        learner.start(self.state, self.table[:actions], np.zeros(1))

    def step(self, low: float, high: float) -> float:
        """Learn from `payoffs`, and return what `_step` does."""
        return _step(*self._handles, self.state, self.table, low, high)

    def learn(self, payoffs: Floats) -> None:
        """Learn from any payoffs."""
        self.payoffs[:] = payoffs
        self.step(float(payoffs.min()), math.inf)


class OnlineLearner:
    """Choose among actions again and again, and do nearly as well as the best of them.

    Read `strategy` or call `draw`, then tell `update` what every action would have earned.
    ``regret <= bound`` holds after every round, however the payoffs are chosen.

    Args:
        actions: How many there are.
        rule: `rules.ExponentialWeights`, the default, or `rules.UnconditionalRegretMatching`.
            Either learns from its mixture, whatever its `sampled` says.
        payoff_range: The least and the most that an action can earn.
        horizon: How many rounds are expected, to tune the rate of exponential weights. Without it
            or a rate, the rate falls as ``1 / √t``. Play may go on past it.
        seed: For `draw`.

    Attributes:
        rounds: How many updates there have been.
    """

    def __init__(
        self,
        actions: int,
        rule: NoRegretRule | None = None,
        *,
        payoff_range: tuple[float, float] = (0.0, 1.0),
        horizon: int | None = None,
        seed: Seed = None,
    ) -> None:
        actions = as_count(actions, "The number of actions")
        check_limit(actions, MAX_ACTIONS, "actions")
        ends = as_finite(payoff_range, "payoff_range")
        if ends.shape != (2,) or not 0 < float(ends[1]) - float(ends[0]) < math.inf:
            raise InputError(f"payoff_range must be (low, high), low first, not {payoff_range!r}.")
        rule = ExponentialWeights() if rule is None else rule
        if not isinstance(rule, NoRegretRule.__value__):
            raise InputError(
                "Give rules.ExponentialWeights(…) or rules.UnconditionalRegretMatching(), whose "
                f"regret is bounded against every opponent, not {rule!r}."
            )
        if isinstance(rule, ExponentialWeights) and not (horizon or rule.rate or rule.optimistic):
            rule = dataclasses.replace(rule, anytime=True)
        self.rule, self.rounds = rule, 0
        self._low, self._high = map(float, ends)
        self._rng = as_generator(seed)
        self._surprise = 0.0  # Σ (range of the change in payoffs / R)², weighted as the rate is
        self._slowing = isinstance(rule, ExponentialWeights) and rule.anytime
        horizon = 1 if horizon is None else as_count(horizon, "horizon")
        self._player = Player(rule, actions, self._high - self._low, horizon)

    @property
    def strategy(self) -> Floats:
        """The probability of each action in the next round."""
        return self._player.strategy.copy()

    def draw(self) -> int:
        """An action drawn from `strategy`."""
        running = self._player.strategy.cumsum()
        return int(running.searchsorted(self._rng.random() * running[-1], side="right"))

    def update(self, payoffs: ArrayLike) -> None:
        """Learn what each action would have earned. Payoffs that are refused change nothing."""
        player = self._player
        ready = type(payoffs) is np.ndarray and payoffs.dtype.kind == "f"
        given: Any = payoffs if ready else as_floats(payoffs, "Payoffs")
        if given.shape != player.payoffs.shape:
            raise InputError(
                f"Give a payoff for each of the {len(player.payoffs):,} actions, played or not, "
                f"but the shape is {given.shape}."
            )
        player.payoffs[:] = given
        if ready and given.itemsize < 8:  # single precision rounds 0.1 to more than 0.1
            slack = float(np.finfo(given.dtype).eps) * max(-self._low, self._high)
            clipped = player.payoffs.clip(self._low, self._high)
            np.copyto(player.payoffs, clipped, where=np.abs(player.payoffs - clipped) <= slack)
        change = player.step(self._low, self._high)
        if change < 0:
            as_finite(given, "Payoffs")  # no range is wide enough for NaN
            action = int(-change) - 1
            raise InputError(
                f"Action {action} earns {given[action]}, outside the payoff_range of "
                f"({self._low:g}, {self._high:g}) on which the bound rests. Give a wider range."
            )
        self.rounds += 1
        squared = (change / (self._high - self._low)) ** 2
        self._surprise += squared / math.sqrt(self.rounds) if self._slowing else squared

    @property
    def regret(self) -> float:
        """What the best single action would have earned in total, less what the strategies did."""
        return float(self._player.regrets.max())

    @property
    def bound(self) -> float:
        """What `regret` is guaranteed not to exceed, after t rounds with payoffs of range R.

        For exponential weights with the rate ``ηₛ`` in round s it is ``ln n / ηₜ + Σ ηₛ rₛ² / 8``.
        There ``rₛ`` is R or, with optimism, the range of the change in payoffs. For regret
        matching it is ``R √((n − 1) t)``.
        """
        rule, seat, t = self.rule, self._player.seat, self.rounds
        width = seat.stakes.width
        if isinstance(rule, UnconditionalRegretMatching) or seat.actions == 1:
            return width * math.sqrt((seat.actions - 1) * t)
        rate = rule.rate_in(seat) * width
        slowdown, worst = (math.sqrt(t), 2 * math.sqrt(t)) if rule.anytime else (1.0, t)
        surprise = self._surprise if rule.optimistic else worst
        return width * (math.log(seat.actions) * slowdown / rate + rate * surprise / 8)

    def __repr__(self) -> str:
        return (
            f"OnlineLearner: {type(self.rule).__name__}, {self._player.seat.actions:,} actions; "
            f"after round {self.rounds:,}, regret {self.regret:.6g} ≤ {self.bound:.6g}"
        )

    def __getstate__(self) -> dict[str, Any]:
        player = self._player  # it holds addresses, so only its numbers can travel
        numbers = (player.seat.actions, player.seat.rounds, player.table, player.state)
        return vars(self) | {"_player": numbers}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved)
        actions, horizon, table, state = saved["_player"]
        self._player = Player(self.rule, actions, self._high - self._low, horizon)
        self._player.table[:], self._player.state[:] = table, state


@kernel
def _step(update: int, choice: int, state: Floats, table: Floats, low: float, high: float) -> float:
    """Play a round, and return the range of the change in payoffs since the last.

    If action a's payoff is outside ``[low, high]``, learn nothing and return ``−1 − a``.
    """
    n = (len(table) - 2) // SPARE
    x, u = window(table, STRATEGY * n, n, 1), window(table, PAYOFFS * n, n, 1)
    rows = window(table, 0, SPARE, n)
    slack, strays = ROUNDING * max(abs(low), abs(high)), 0
    least, most, payoffs = low - slack, high + slack, rows[PAYOFFS]
    for a in range(n):
        strays += not ((least <= payoffs[a]) & (payoffs[a] <= most))
    for a in range(n if strays else 0):
        if not least <= payoffs[a] <= most:
            return -1.0 - a
    change = _account(rows, low, high)
    call(update, state, x, window(table, SPARE * n, 1, 1), u)
    call(choice, window(state, 0, n, 1), x, window(table, SPARE * n + 1, 1, 1))
    return change


@kernel(fastmath=VECTORISE | {"nnan"}, **INTERNAL)
def _account(rows: Floats, low: float, high: float) -> float:
    """Measure the payoffs from `low`, add the regrets, and return the range of the change."""
    x, u, previous, regrets = rows[STRATEGY], rows[PAYOFFS], rows[PREVIOUS], rows[REGRETS]
    earned, least, most = 0.0, math.inf, -math.inf
    for a in range(len(u)):
        paid = low if u[a] < low else u[a]
        u[a] = paid = (high if paid > high else paid) - low
        earned += x[a] * paid
    for a in range(len(u)):
        regrets[a] += u[a] - earned
        change, previous[a] = u[a] - previous[a], u[a]
        least, most = change if change < least else least, change if change > most else most
    return most - least
