"""OptEval on payoffs of any range, where `evaluate` takes only scores in [0, 1]."""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from interplay.core.arrays import Floats, Seed, as_count, as_floats, as_generator
from interplay.core.errors import InputError, counted
from interplay.core.executors import match_call, results
from interplay.core.progress import Progress, track
from interplay.core.results import Result, Summary
from interplay.evaluation.intervals import checked_bounds
from interplay.evaluation.opteval import OptEval
from interplay.evaluation.opteval_estimate import leads
from interplay.evaluation.policy import Settings, check_play, make_policy
from interplay.evaluation.tally import Tally, listed_agents
from interplay.games.normal_form import Game, Names
from interplay.ranking.alpharank import alpharank
from interplay.ranking.completion.complete import Completion


@dataclass(frozen=True, eq=False, repr=False)
class CompletedRanking(Result):
    """What `opteval` found, in the order of `names`.

    Attributes:
        names: The agents, as text.
        alpharank, log_alpharank: α-rank of the completed payoffs, and its natural logarithm.
        completion: Those payoffs, and how well they fit.
        matches: The calls of `play`.
    """

    names: Names
    alpharank: Floats
    log_alpharank: Floats
    completion: Completion
    matches: int

    def _summary(self) -> Summary:
        title = f"α-rank from {counted(self.matches, 'match', 'matches')}"
        rows = ([self.names[i], self.alpharank[i]] for i in np.argsort(-self.log_alpharank))
        return Summary(title, ["agent", "α-rank"], rows, repr(self.completion).splitlines())


def opteval(
    play: Callable[[Any, Any], float],
    agents: Iterable[Any],
    *,
    budget: int | None = None,
    noisy: bool = False,
    bounds: tuple[float, float] | None = None,
    alpha: float = 100,
    population: int = 50,
    seed: Seed = 0,
    executor: Executor | Any = None,
    progress: Progress = False,
    **options: Any,
) -> CompletedRanking:
    """α-rank a one-population game from some of its payoffs, which may be in any units.

    Args:
        play: ``play(a, b)`` is the payoff of `a` against `b`. No agent plays itself.
        agents: Objects that differ as text.
        budget: The most calls of `play`. By default n·r·ln n, and 100 times that if noisy.
        noisy: False for OptEval-1, and True for OptEval-2, which needs `bounds`.
        bounds: The least and the greatest payoff that one match can give.
        alpha, population: As for `alpharank`; α applies to the payoffs as they are.
        seed: Chooses the entries.
        executor: A `concurrent.futures.Executor` or a Dask client, to play several at once.
        progress: True for a bar, or a function of ``(done, total)``.
        options: ``rank``, ``entries``, ``completion``, ``sampler`` and ``interval``, as for the
            method ``"opteval"`` of `evaluate`.
    """
    check_play(play)
    names = listed_agents(agents)
    if (size := len(names)) < 2:
        raise InputError(f"A ranking needs at least two agents, not {size}.")
    if noisy and bounds is None:
        raise InputError("Noisy payoffs need bounds=(least, greatest) for confidence intervals.")
    least, most = (-math.inf, math.inf) if bounds is None else checked_bounds(bounds)
    shift, unit = (least, most - least) if noisy else (0.0, 1.0)
    tally = Tally(map(str, names))
    Game.symmetric(tally.played, tally.names)  # refuses repeated names before any match
    budget = None if budget is None else as_count(budget, "budget", size)
    settings = Settings(noisy, alpha, population, budget, rng=as_generator(seed))
    policy = make_policy("opteval", settings, options)
    assert isinstance(policy, OptEval)
    budget = budget or max(policy.default_budget(size), size)

    def next_match() -> tuple[tuple[int, int], partial[Any]] | None:
        if tally.total + tally.in_flight >= budget or not len(chosen := policy.choose(tally, 1)):
            return None
        a, b = chosen[0].tolist()
        tally.hold(a, b)
        return (a, b), match_call(play, names[a], names[b])

    with track(progress, "Playing") as report, closing(results(next_match, executor)) as played:
        for (a, b), returned in played:
            tally.hold(a, b, -1)
            payoff = _payoff(returned, names[a], names[b], least, most)
            tally.record(a, b, (payoff - shift) / unit)
            report(tally.total, budget)
    completion = _rescaled(policy.complete(tally, pair_sum=None), shift, unit)
    ranked = alpharank(Game.symmetric(leads(completion)), alpha, population)
    return CompletedRanking(tally.names, ranked.mass, ranked.log_mass, completion, tally.total)


def _payoff(returned: Any, a: Any, b: Any, least: float, most: float) -> float:
    payoff = as_floats(returned, "What play returns")
    if payoff.ndim or not (np.isfinite(payoff) and least <= payoff <= most):
        within = f" from {least:g} to {most:g}" if math.isfinite(least) else ""
        raise InputError(
            f"play({a!r}, {b!r}) returned {returned!r}. It must return a finite number{within}."
        )
    return float(payoff)


def _rescaled(fit: Completion, shift: float, unit: float) -> Completion:
    levels = {name: shift + unit * getattr(fit, name) for name in ("matrix", "low_rank", "offset")}
    sizes = {
        name: unit * getattr(fit, name) for name in ("held_out_error", "training_error", "ridge")
    }
    return replace(fit, **levels, **sizes)
