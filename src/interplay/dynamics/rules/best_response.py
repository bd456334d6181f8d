"""Rules in continuous time that move towards exact best replies."""

from dataclasses import dataclass

import numpy as np

from interplay.core.arrays import Floats
from interplay.core.errors import InputError
from interplay.dynamics.switching.driver import SwitchingRule


@dataclass(frozen=True)
class BestResponse(SwitchingRule):
    """Move straight towards a best reply: ``dx/dt ∈ BR(u) − x``, exactly from switch to switch.

    At a tie the orbit can branch, and the first of these that applies is taken.

    1. At a Nash equilibrium, play rests.
    2. A reply that stays best is kept, and any other gives way to the tied action whose payoff
       rises fastest, or to the first of several. This is tried for three rounds.
    3. Play slides along the tie, towards the nearest mixture that keeps every tied action level.
    4. It heads for the equilibrium of the tied actions that Lemke's method finds.

    Where switches come less than ``rtol`` apart (1e-6 by default) and are not slowing down, play
    heads for the mixture that they add up to. With three or more players a tie can be curved, and
    is followed to within about ``rtol``.
    """

    usual_time = 40.0

    def flow_times(self, times: Floats) -> Floats:
        """See `SwitchingRule.flow_times`."""
        return times


@dataclass(frozen=True)
class ContinuousFictitiousPlay(SwitchingRule):
    """At every instant, play a best reply to the mean of the others' past play.

    The beliefs, which are `Trajectory.states`, follow `BestResponse` at the time
    ``ln(1 + t / prior)``. Strategies and statistics are those of the replies.

    Args:
        prior: For how long the start counts as having been played.
    """

    prior: float = 1.0
    jumps = True

    def __post_init__(self) -> None:
        self._require_positive("prior")

    @property
    def usual_time(self) -> float:
        """See `SwitchingRule.usual_time`."""
        return 1e4 * self.prior

    def flow_times(self, times: Floats) -> Floats:
        """See `SwitchingRule.flow_times`."""
        if times[-1] * 1e-200 > self.prior:
            raise InputError("The end time can be at most 1e200 times the prior.")
        return np.asarray(np.log1p(times / self.prior))
