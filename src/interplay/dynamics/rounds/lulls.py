"""Pass quickly over rounds in which nobody can change action.

Fictitious play holds one profile for ever longer stretches. Payoffs are constant meanwhile, so each
learner can say how long it will stay, and learn from all those rounds at once.
"""

from collections.abc import Sequence

from interplay.core.arrays import Floats, Ints
from interplay.dynamics.rounds.learner import Learner
from interplay.dynamics.rounds.loop import Layout
from interplay.dynamics.routine import Routine, call, routine, window

_LONGEST = 2.0**20
_FIELDS = ("actions", "members", "seat", "state", "height", "payoffs")


def lull_finder(learners: Sequence[Learner], at: Layout, cohorts: Ints) -> Routine | None:
    """The routine for `Calls.lull`, if every learner has a `Learner.habit`."""
    habits = [learner.habit for learner in learners if learner.habit]
    if len(habits) < len(learners):
        return None
    indices = [at.actions, at.payoffs - at.actions]
    for habit, cohort in zip(habits, cohorts, strict=True):
        indices += [habit.patience.handle, habit.repeat.handle, *(cohort[f] for f in _FIELDS)]
    return Routine(_find_lull, (), indices)


@routine
def _find_lull(work: Floats, lull: Floats, _: Floats, indices: Ints) -> None:
    seats, changed = indices[1], False
    actions, before = window(work, indices[0], 1, seats), window(lull, 1, 1, seats)
    for k in range(actions.shape[1]):
        changed |= actions[0, k] != before[0, k]
        before[0, k] = actions[0, k]
    lull[0, 0] = 0.0 if changed else _LONGEST
    for repeating in range(2):  # everyone's patience first, and then the shortest is played out
        for c in range(2, len(indices), 8):
            if lull[0, 0] == 0.0:
                return
            count, members = indices[c + 2], indices[c + 3]
            action = window(work, indices[c + 4], 1, members)
            state = window(work, indices[c + 5], indices[c + 6], members)
            payoffs = window(work, indices[c + 7], count, members)
            call(indices[c + repeating], state, action, payoffs, lull)
