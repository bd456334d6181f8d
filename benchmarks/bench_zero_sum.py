"""Zero-sum games against HiGHS and QuantEcon, and Nash averaging on large leagues."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from quantecon.optimize import minmax

from benchmarks.harness import Row, timed
from interplay.games.normal_form import Game
from interplay.no_regret.minimax import solve_zero_sum
from interplay.ranking.nash_averaging import nash_average
from tests.highs import highs_value

RIVALS = {
    "HiGHS interior point": partial(highs_value, method="highs-ipm"),
    "HiGHS simplex": partial(highs_value, method="highs-ds"),
    "QuantEcon": lambda A: minmax(A)[0],
}


def run() -> Iterator[Row]:
    rng = np.random.default_rng(2)
    for rival in RIVALS.values():
        rival(np.eye(2))
    games = {f"{n:,}×{n:,}": rng.normal(size=(n, n)) for n in (10, 100, 1000)}
    low_rank = rng.normal(size=(1000, 10)) @ rng.normal(size=(10, 1000))
    games["1,000×1,000, rank 10 and noise"] = low_rank + 0.1 * rng.normal(size=low_rank.shape)
    for label, A in games.items():
        seconds, ours = timed(partial(solve_zero_sum, A), budget=0.5)
        for name, rival in RIVALS.items():
            rival_seconds, value = timed(partial(rival, A), budget=0.5, warm=False)
            check = f"gap {ours.gap:.0e}; values differ by {abs(value - ours.payoffs[0]):.0e}"
            yield Row(f"zero-sum, {label}", seconds, name, rival_seconds, check)

    skill, u, v = rng.normal(size=(3, 5000, 1))
    leagues = {
        "skill and noise": lambda: np.tanh(skill - skill.T) + rng.normal(size=(5000, 5000)),
        "a disc game": lambda: u * v.T,
    }
    for kind, payoffs in leagues.items():
        seconds, average = timed(partial(nash_average, Game.symmetric(payoffs())))
        check = f"gap {average.gap:.0e}; support {np.count_nonzero(average.weights):,}"
        yield Row(f"Nash averaging, 5,000 agents, {kind}", seconds, check=check)
