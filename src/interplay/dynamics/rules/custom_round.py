"""Users' own rules for play round by round, compiled into the same loop as the built-in ones."""

import functools
from collections.abc import Callable
from typing import Any, ClassVar

import numba
import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple

from interplay.core.arrays import Floats, Ints, as_count
from interplay.core.errors import InputError
from interplay.dynamics.rounds.learner import Learner, Play, RoundRule, Seat, start_at_strategy
from interplay.dynamics.routine import Routine, window
from interplay.dynamics.rules.custom import UsersRule, compile_users
from interplay.dynamics.rules.simplex import choose_shares


class CustomRound(UsersRule, RoundRule):
    """Base of your own rule, given as the change of strategy after each round.

    Declare its settings, which are numbers, as in a dataclass. Then write the static method
    ``update(x, memory, action, u, t, *settings)`` in the Python that Numba compiles. In round `t`,
    counted from 1, `action` was drawn from the strategy `x`, and `u` holds what each action would
    have earned. It must overwrite `x` with the next chances, or any multiple of them::

        class WinStayLoseShift(CustomRound):
            aspiration: float = 0.5

            @staticmethod
            def update(x, memory, action, u, t, aspiration):
                content = u[action] >= aspiration
                for a in range(len(x)):
                    x[a] = (a == action) == content

    `memory` starts at zero and is kept between rounds. Draw no random numbers: statistics are found
    by playing the same rounds again. With ``sampled = False`` the mixture itself is played, and
    `action` is -1. Add ``relative = True`` if only differences of payoffs matter.
    """

    sampled: ClassVar[bool] = True

    def memory_size(self, actions: int) -> int:
        """The length of `memory`: one number for each action, unless you override this."""
        return actions

    def learner(self, seat: Seat) -> Learner:
        """See `RoundRule.learner`."""
        function, settings = self._method("update", ["x", "memory", "action", "u", "t"])
        memory = as_count(self.memory_size(seat.actions), "memory_size", least=0)
        update = Routine(_over_lanes(function, len(settings)), settings, [self.sampled])
        play = Play.DRAWN if self.sampled else Play.MIXED
        return Learner(start_at_strategy, update, Routine(choose_shares), memory + 1, play)


@functools.cache
def _over_lanes(function: Callable[..., None], count: int) -> Any:
    """Compile a function of one run into a `Learner.update`. As the user's, it is not cached."""
    vector, whole = numba.float64[::1], numba.int64
    arguments = (vector, vector, whole, vector, whole) + (numba.float64,) * count
    one_run = compile_users(function, arguments, "x")
    invalid = f"{function.__qualname__} must leave `x` finite, not negative and not all zero."

    def update(
        state: Floats, x: Floats, action: Floats, u: Floats, given: Floats, sampled: Ints
    ) -> None:
        actions, kept = len(x), len(state) - len(x) - 1
        own = np.empty((3, max(actions, kept)))
        lent = window(own, 0, 3, 1)  # it has no count of references, which would double the time
        shares, payoffs, memory = lent[0, :actions], lent[1, :actions], lent[2, :kept]
        settings = to_fixed_tuple(given, count) if count else ()
        for lane in range(x.shape[1]):
            for a in range(actions):
                shares[a], payoffs[a] = x[a, lane], u[a, lane]
            for k in range(kept):
                memory[k] = state[actions + k, lane]
            t = state[-1, lane] = state[-1, lane] + 1.0
            played = int(action[0, lane]) if sampled[0] else -1
            one_run(shares, memory, played, payoffs, int(t), *settings)
            total, least = 0.0, 0.0
            for a in range(actions):
                total, least = total + shares[a], min(least, shares[a])
            if not (0.0 < total < np.inf and least >= -1e-12 * total):
                raise InputError(invalid)
            for a in range(actions):
                state[a, lane] = shares[a] / total
            for k in range(kept):
                state[actions + k, lane] = own[2, k]

    return numba.njit(nogil=True, error_model="numpy", no_cpython_wrapper=True)(update)
