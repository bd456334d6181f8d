"""Run gradient play, as `simulate` was asked to."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, cast

import numpy as np

from interplay.core.arrays import Bools, Floats, Ints, Seed, as_count, as_generator
from interplay.core.errors import InputError, LimitError, SolverError
from interplay.core.interrupts import interruptible
from interplay.core.limits import check_limit
from interplay.core.progress import Progress
from interplay.dynamics.arena import rule_for_each
from interplay.dynamics.blocks import block_width, run_blocks, slices
from interplay.dynamics.gradient.descent import (
    LARGEST_ACTION,
    TERMS_FOR_A_THREAD,
    Block,
    Jacobian,
    by_rows,
    descend,
)
from interplay.dynamics.gradient.disturbances import Disturbances
from interplay.dynamics.gradient.trajectory import GradientTrajectory
from interplay.dynamics.normal_form import blas_product
from interplay.dynamics.plan import batched_starts, check_saved, spaced_steps
from interplay.dynamics.routine import Routine
from interplay.dynamics.rule import Rule
from interplay.dynamics.rules.gradient import GradientPlay
from interplay.equilibria.quadratic_steps import converging_steps, spectral_radius
from interplay.games.quadratic import QuadraticGame

MAX_STEPS = 2**53
# Dense products pay if a turn moves this many rows, and BLAS for one run from this dimension.
_LONG_TURN, _BLAS_DIMENSION = 8, 100
# A table of pushes this long stays in the cache.
_PUSHES_AT_ONCE = 1 << 15
# Up to this dimension, eigenvalues are the quicker way to tell whether play is unstable.
_QUICK_SPECTRUM = 300
# A radius of 1 can be rounded up by the square root of the machine's precision.
_UNSTABLE_RADIUS = 1 + 1e-7
_UNSTABLE_GROWTH = 1e3


def run_gradient_play(
    game: QuadraticGame,
    rule: Rule | Sequence[Rule],
    start: object,
    steps: int | None,
    save: int | None,
    runs: int | None,
    seed: Seed,
    threads: int | None,
    progress: Progress,
) -> GradientTrajectory:
    """`simulate` for a quadratic game."""
    step_sizes, alternating, disturbances = _settings(game, rule)
    if steps is None:
        raise InputError("Gradient play goes step by step: give steps=, the number of steps.")
    check_limit(steps := as_count(steps, "steps"), MAX_STEPS, "steps")
    save = None if save is None else as_count(save, "save")
    threads = None if threads is None else as_count(threads, "threads")
    random = as_generator(seed)
    root = int(random.integers(2**63))
    starts, batch = _starts(game, start, runs, random)
    play, last = _Play(game, step_sizes, alternating, disturbances, root), steps
    while True:
        times = spaced_steps(last, save, len(starts), game.dimension)
        saved, reached = play.run(starts, times, threads, progress)
        if reached == last:
            break
        last = reached  # play again, to save evenly up to the last good step

    profiles, means = saved[..., : game.dimension], saved[..., game.dimension :]
    means /= np.maximum(times, 1)[:, None]
    grew, work = partial(_grew, game, starts, profiles[:, -1]), game.jacobian.size * len(starts)
    diverged = interruptible(grew, 10 * work) if last else np.ones(len(starts), bool)
    if last == steps and diverged.any() and not _is_unstable(game, step_sizes, alternating, steps):
        diverged[:] = False
    if disturbances.reactive:
        diverged |= _ran_away(profiles)
    return GradientTrajectory(
        times=times,
        diverged=diverged.reshape(batch) if batch else bool(diverged[0]),
        overflow=None if last == steps else last + 1,
        step_sizes=step_sizes,
        alternating=alternating,
        game=game,
        profiles=profiles.reshape(*batch, *profiles.shape[1:]),
        average_profiles=means.reshape(*batch, *means.shape[1:]),
    )


class _Play:
    """A game with its steps and disturbances, laid out for `descend`."""

    def __init__(
        self,
        game: QuadraticGame,
        step_sizes: Floats,
        alternating: bool,
        disturbances: Disturbances,
        root: int = 0,
    ) -> None:
        self._game, self._disturbances, self._root = game, disturbances, root
        self._turns = game.bounds if alternating else np.array([0, game.dimension])
        self._rates, self._offset = step_sizes[game.owners], game.offset + disturbances.constant

    def run(
        self, starts: Floats, saves: Ints, threads: int | None = 1, progress: Progress = False
    ) -> tuple[Floats, int]:
        """``(runs, saves, actions and their sums)``, and the last step that every run reached."""
        (runs, rows), disturbances = starts.shape, self._disturbances
        jacobian, blas = interruptible(lambda: self._jacobian(runs), 30 * self._game.jacobian.size)
        last = int(saves[-1])
        cost = 10 * rows + (rows**2 if blas else len(jacobian.values))
        saved, stops = np.empty((runs, len(saves), 2 * rows)), [last]
        saved[:, 0, :rows] = saved[:, 0, rows:] = starts

        def job(own: slice) -> Iterator[float]:
            x = np.array(starts[own].T, order="C")
            lanes, pushes = x.shape[1], disturbances.pushes(self._root, own)
            offset, rates = (values.repeat(lanes) for values in (self._offset, self._rates))
            block = Block(x, np.zeros(x.shape), np.zeros(x.size), offset, offset.copy(), rates)
            spans = disturbances.spans * lanes
            pushed = sum(high - low for low, high in spans.tolist())
            most = max(1, _PUSHES_AT_ONCE // pushed) if pushed else last
            step, done, out = 0, int(saves[0] == 0), saved[own]
            for count in slices(lanes * cost):
                end = min(step + min(count, 1 if disturbances.reactive else most), last)
                if end == step:
                    return
                table = pushes(step, end - step, x).reshape(end - step, pushed)
                step, done = descend(
                    jacobian, self._turns, block, spans, table, step, end, saves, done, out
                )
                if step < end:
                    stops.append(step)
                    return
                yield step / last

        # A user's function may keep a state, so it is called in one order, from one thread.
        threads = 1 if disturbances.reactive else threads
        width = block_width(6 * rows)
        terms = len(jacobian.columns) * min(runs, width) // (len(self._turns) - 1)
        crews = terms >= 2 * TERMS_FOR_A_THREAD
        run_blocks(
            job, runs, width, threads=threads, progress=progress, blas=bool(blas), crews=crews
        )
        return saved, min(stops)

    def _jacobian(self, runs: int) -> tuple[Jacobian, list[Routine]]:
        """J in the form that is quickest, and the routines that must outlive its handles."""
        game, matrix, none = self._game, self._game.jacobian, np.empty(0, np.int64)
        unused = Jacobian(none, none, none, np.empty(0, np.uint32), np.empty(0))
        long_turns = game.dimension >= _LONG_TURN * (len(self._turns) - 1)
        if (
            long_turns
            and isinstance(matrix, np.ndarray)
            and 4 * np.count_nonzero(matrix) > matrix.size
        ):
            if runs == 1 and game.dimension < _BLAS_DIMENSION:
                return unused._replace(values=matrix.flatten("F")), []
            parts = [Routine(blas_product, rows) for rows in np.split(matrix, self._turns[1:-1])]
            return unused._replace(products=np.array([part.handle for part in parts])), parts
        return by_rows(game.entries, self._turns), []


def _settings(game: QuadraticGame, rule: Any) -> tuple[Floats, bool, Disturbances]:
    """Each player's step, whether they alternate, and their disturbances."""
    each = isinstance(rule, (list, tuple))
    rules = cast(list[GradientPlay], rule_for_each(rule, game.n_players if each else 1))
    for own in rules:
        if not isinstance(own, GradientPlay):
            raise InputError(
                f"{type(own).__name__} learns mixed strategies. In a quadratic game, the rule is "
                "gradient play."
            )
    if len({bool(own.alternating) for own in rules}) > 1:
        raise InputError("Players take turns all together or not at all: set alternating for each.")
    alternating, given = bool(rules[0].alternating), [own.step_size for own in rules]
    if any(step is None for step in given):
        fastest = _fastest_step(game, alternating)
        given = [fastest if step is None else step for step in given]
    step_sizes = game.step_sizes(cast(Any, given if each else given[0]))
    pairs = [(player if each else None, own.disturbance) for player, own in enumerate(rules)]
    return step_sizes, alternating, Disturbances(game, pairs)


def _fastest_step(game: QuadraticGame, alternating: bool) -> float:
    try:
        found = converging_steps(game, alternating=alternating)
    except LimitError, SolverError:
        raise InputError("Give a step size: this game is too large to find the best.") from None
    if found.fastest is None:
        raise InputError(f"Give a step size. No small one makes play converge: {found.reason}.")
    return found.fastest


def _starts(
    game: QuadraticGame, start: object, runs: int | None, random: np.random.Generator
) -> tuple[Floats, tuple[int, ...]]:
    batch = () if runs is None else (as_count(runs, "runs"),)
    check_saved(batch[0] if batch else 1, 1, game.dimension)
    if isinstance(start, str):
        if start != "random":
            raise InputError(f'start must be actions or "random", not {start!r}.')
        profiles = random.standard_normal((*batch, game.dimension))
    elif start is None:
        return np.zeros((*(batch or (1,)), game.dimension)), batch
    else:
        profiles = game.stack(start, "start")
    if np.abs(profiles).max(initial=0) > LARGEST_ACTION:
        raise InputError(f"start must be within ±{LARGEST_ACTION:g}. Use larger units.")
    return batched_starts(profiles, batch)


def _grew(game: QuadraticGame, starts: Floats, ends: Floats) -> Bools:
    """Whether each run ends with some gradient larger than it began, by more than rounding.

    Each coordinate is compared with itself, lest one in larger units hide another's growth.
    """
    before, after = (np.abs((game.jacobian @ x.T).T + game.offset) for x in (starts, ends))
    if (grew := after > before).any():
        terms = (abs(game.jacobian) @ np.maximum(abs(starts), abs(ends)).T).T + abs(game.offset)
        grew = after > before + 1e-9 * terms
    return np.asarray(grew.any(axis=1))


def _ran_away(profiles: Floats) -> Bools:
    """Whether each run's actions leap from each third of the saved steps to the next.

    A disturbance that reacts to the actions can drive them off under steps that are stable.
    """
    thirds = np.array_split(profiles, 3, axis=1)
    early, middle, late = (np.abs(third).max(axis=(1, 2), initial=0) for third in thirds)
    leaps = (middle > _UNSTABLE_GROWTH * early) & (late > _UNSTABLE_GROWTH * middle)
    return np.asarray(leaps & (early > 0))


def _is_unstable(game: QuadraticGame, step_sizes: Floats, alternating: bool, steps: int) -> bool:
    """Whether undisturbed play drives nearby starts apart."""
    if game.dimension > _QUICK_SPECTRUM:  # most cases are plain from following one random error
        gap = np.random.default_rng(0).standard_normal((1, game.dimension))
        play = _Play(game, step_sizes, alternating, Disturbances(game, [(None, -game.offset)]))
        saved, reached = play.run(gap, np.array([steps // 2, steps]))
        if reached < steps:
            return True
        midway, last = np.abs(saved[0, :, : gap.size]).max(axis=1)
        if last <= midway or last > _UNSTABLE_GROWTH:
            return bool(last > _UNSTABLE_GROWTH)
    try:
        return spectral_radius(game, step_sizes, alternating=alternating) > _UNSTABLE_RADIUS
    except LimitError, SolverError:
        return False
