"""Follow runs from switch to switch, and record them.

Switches can accumulate: in a zero-sum game their number grows as e^t, and elsewhere infinitely
many can pass in finite time. So they are counted in *windows*. If those of one window came less
than `rtol` apart on average, and no slower than those of the last, play *glides*: it heads for the
mixture, next to the window's mean reply, under which all the actions of the window rise alike.
Linear lags then keep their proportions, as they do in the true flow, and so decay as e^-t.
"""

import math
from typing import NamedTuple

from interplay.core.arrays import Floats
from interplay.core.errors import SolverError
from interplay.core.jit import kernel
from interplay.dynamics.routine import UNCOUNTED, call, keep_small, routine
from interplay.dynamics.switching.line import NUDGE, SIZE, VALUE, Line, expand, headway
from interplay.dynamics.switching.ties import Ties, level, steer

FIRST_WINDOW = 1 << 14
LAST_WINDOW = 1 << 28
# The mixture of a glide is within this of the window's mean reply, in every share.
NEAR_MEAN = 0.01
_UNRESOLVED = (
    "Switches of best reply accumulate, and no mixture sums them up. Raise rtol, or use "
    "rules.Logit at a low temperature."
)
# Stands in for no time at all, so that a mean over it is the value at that instant.
_INSTANT = 1e-200

POSITION, REPLY, MEAN = range(3)
# The entries of the clock.
RUN, SAVED, NOW, WEIGHT, SWITCHES, WINDOW, ELAPSED, PACE, WINDOW_WEIGHT, GLIDING = range(10)
CLOCK_SIZE = 10
# The rows of sums: over all play, over this window, the mean of the last, and over one segment.
TOTAL, RECENT, SWIRL, SEGMENT = range(4)


class Record(NamedTuple):
    """What to save, and room to work it out.

    Attributes:
        what: The POSITION, the REPLY, or the MEAN of a statistic.
        times: When, in the flow's time.
        observe: The handle of the statistic's routine.
        gauss: ``(2, nodes)``: a quadrature on [0, 1] for means along the path. With no nodes,
            means are of the replies, and weighted by e^t as in fictitious play.
        correlated: Whether the statistic depends on which replies coincide, so that a glide
            must carry on its mean over the last window.
        points: ``(rows, nodes + 1)``: the input of `observe`.
        values: Its output.
        scratch: Its scratch space.
        sums: ``(4, statistic's rows)``.
    """

    what: int
    times: Floats
    observe: int
    gauss: Floats
    correlated: bool
    points: Floats
    values: Floats
    scratch: Floats
    sums: Floats


@kernel(**UNCOUNTED)
def advance(
    line: Line,
    ties: Ties,
    record: Record,
    starts: Floats,
    out: Floats,
    clock: Floats,
    visits: Floats,
    rtol: float,
    segments: int,
) -> None:
    """Go on with runs from ``(runs, rows)`` starts, into ``(runs, times, …)``, for some segments.

    `clock` starts as zeros. `visits` has room for the time that each action is played in a window.
    """
    keep_small()
    x, reply, terms, times, sums = line.x, line.reply, line.terms, record.times, record.sums
    curved, stride = len(terms) > 2, math.sqrt(rtol)
    for _ in range(segments):
        run, r, bending = int(clock[RUN]), 0.0, False
        if run == len(starts):
            return
        reviewing = clock[SWITCHES] >= clock[WINDOW] > 0.0
        if clock[WINDOW] == 0.0:
            clock[WINDOW] = FIRST_WINDOW
            for a in range(len(x)):
                x[a], reply[a], visits[a] = starts[run, a], starts[run, a], 0.0
            for k in range(sums.shape[1]):
                sums[TOTAL, k] = sums[RECENT, k] = 0.0
            expand(line)
            for a in range(0 if curved else len(x)):  # the replies are x, so they earn the same
                terms[0, a, VALUE], terms[0, a, SIZE] = terms[1, a, VALUE], terms[1, a, SIZE]
        else:
            accumulating = reviewing and _end_window(reply, clock, visits, sums, rtol)
            if curved or accumulating:
                expand(line)
            r, bending = headway(line)
            # A curved tie is followed in strides, each of which aims back at it.
            if accumulating or (bending and r > 0.0):
                for a in range(len(x)):
                    line.tied[a] = reply[a] > 0.0
                pull, most = 1 / stride if curved else 0.0, NEAR_MEAN if accumulating else 1.0
                r, bending = headway(line) if level(line, ties, pull, most) else (0.0, False)
            if accumulating and r > 0.0:
                clock[WINDOW], clock[GLIDING] = FIRST_WINDOW, not curved
        if r == 0.0:
            clock[SWITCHES], clock[GLIDING] = clock[SWITCHES] + 1, 0.0
            r, bending = (math.inf, False) if steer(line, ties) else headway(line)
            r = r if r > 0.0 else NUDGE
        r = min(r, stride) if bending else r
        duration = math.log1p(r)

        while clock[SAVED] < len(times) and times[int(clock[SAVED])] <= clock[NOW] + duration:
            saved = int(clock[SAVED])
            part = max(times[saved] - clock[NOW], 0.0)
            if record.what == MEAN:
                weight = clock[WEIGHT] + _sum_up(line, record, clock, max(part, _INSTANT))
                for k in range(sums.shape[1]):
                    out[run, saved, k] = (sums[TOTAL, k] + sums[SEGMENT, k]) / weight
            else:
                gone, left = -math.expm1(-part), math.exp(-part)
                for a in range(len(x)):
                    position = _between(x[a], reply[a], gone, left)
                    out[run, saved, a] = reply[a] if record.what == REPLY else position
            clock[SAVED] += 1
        if clock[SAVED] == len(times):
            for entry in range(CLOCK_SIZE):
                clock[entry] = 0.0
            clock[RUN] = run + 1
            continue

        if record.what == MEAN:
            weight = _sum_up(line, record, clock, duration)
            clock[WEIGHT] += weight
            clock[WINDOW_WEIGHT] += weight
            for k in range(sums.shape[1]):
                sums[TOTAL, k] += sums[SEGMENT, k]
                sums[RECENT, k] += sums[SEGMENT, k]
        gone, left = r / (1.0 + r), 1.0 / (1.0 + r)
        for a in range(len(x)):
            x[a] = _between(x[a], reply[a], gone, left)
            visits[a] += duration * reply[a]
            for lane in range(2):
                terms[0, a, lane] = _between(terms[0, a, lane], terms[1, a, lane], gone, left)
        clock[NOW] += duration
        clock[ELAPSED] += duration


@routine
def _between(start: float, end: float, gone: float, left: float) -> float:
    """A point on a line, accurate near either end. The shares `gone` and `left` add up to 1."""
    return start + gone * (end - start) if gone < left else end + left * (start - end)


@routine
def _end_window(reply: Floats, clock: Floats, visits: Floats, sums: Floats, rtol: float) -> bool:
    """Say whether switches are accumulating, and if so make the window's mean the reply."""
    keep_small()
    pace = clock[ELAPSED] / clock[SWITCHES]
    accumulating = pace < rtol and pace <= clock[PACE]
    if accumulating:
        # Should no glide follow, a longer window sees the rare actions and not the passing ones.
        clock[WINDOW] *= 2
        if clock[WINDOW] > LAST_WINDOW:
            raise SolverError(_UNRESOLVED)
    for a in range(len(visits)):
        reply[a], visits[a] = visits[a] / clock[ELAPSED] if accumulating else reply[a], 0.0
    for k in range(sums.shape[1]):
        sums[SWIRL, k], sums[RECENT, k] = sums[RECENT, k] / clock[WINDOW_WEIGHT], 0.0
    clock[PACE] = pace
    clock[SWITCHES] = clock[ELAPSED] = clock[WINDOW_WEIGHT] = 0.0
    return bool(accumulating)


@routine
def _sum_up(line: Line, record: Record, clock: Floats, duration: float) -> float:
    """Integrate the statistic over the next stretch into SEGMENT, and return the stretch's weight.

    Along the path it is a polynomial f in ``z = e^-t``, so its integral is
    ``f(0) Δt + ∫ (f(z) − f(0)) / z dz``, for which the quadrature is exact.
    """
    keep_small()
    points, values, gauss = record.points, record.values, record.gauss
    nodes, span = gauss.shape[1], -math.expm1(-duration)
    for a in range(len(points)):
        points[a, nodes] = line.reply[a]
        for node in range(nodes):
            points[a, node] = line.x[a] + span * gauss[0, node] * (line.reply[a] - line.x[a])
    call(record.observe, points, values, record.scratch)
    weight = duration if nodes else math.exp(clock[NOW]) * math.expm1(duration)
    swirling = record.correlated and clock[GLIDING] > 0.0
    for k in range(len(values)):
        total = weight * (record.sums[SWIRL, k] if swirling else values[k, nodes])
        for node in range(nodes):
            share = span * gauss[1, node] / (1.0 - span * gauss[0, node])
            total += share * (values[k, node] - values[k, nodes])
        record.sums[SEGMENT, k] = total
    return float(weight)
