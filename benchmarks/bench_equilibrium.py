"""One Nash equilibrium against QuantEcon, and correlated equilibria against OpenSpiel."""

import statistics
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from open_spiel.python.algorithms import jpsro
from quantecon import game_theory

from benchmarks.harness import Row, timed
from interplay.equilibria.correlated import correlated_equilibrium
from interplay.equilibria.one_nash import nash_equilibrium
from interplay.equilibria.pure import pure_equilibria
from interplay.equilibria.responses import cce_gap, ce_gap
from interplay.games.normal_form import Game

# QuantEcon is stopped here, unfinished, and charged only the time so far: some paths take a minute.
MOST_PIVOTS = 5_000


def times(solve: Callable, inputs: list, budget: float) -> tuple[list[float], list]:
    for one in inputs:  # each may take another route, with kernels of its own to load
        solve(one)
    results = [timed(partial(solve, one), budget=budget, warm=False) for one in inputs]
    return [seconds for seconds, _ in results], [answer for _, answer in results]


def mixed_games(rng: np.random.Generator, n: int, count: int) -> list[np.ndarray]:
    """Random games with no pure equilibrium, since one would spare us any pivoting."""
    games: list[np.ndarray] = []
    while len(games) < count:
        if not pure_equilibria(Game(payoffs := rng.normal(size=(2, n, n)))):
            games.append(payoffs)
    return games


def lemke_howson_rows(work: str, games: list[np.ndarray], budget: float) -> Iterator[Row]:
    ours, answers = times(nash_equilibrium, [Game(payoffs) for payoffs in games], budget)
    theirs = [
        game_theory.NormalFormGame([game_theory.Player(A), game_theory.Player(B.T)])
        for A, B in games
    ]
    check = f"worst gap {max(answer.gap for answer in answers):.0e}"
    # Capping, which QuantEcon leaves off, restarts a long path from another label.
    for name, capping in (("QuantEcon", None), ("QuantEcon, capping=10", 10)):
        solve = partial(game_theory.lemke_howson, capping=capping, max_iter=MOST_PIVOTS)
        rival, _ = times(solve, theirs, budget)
        for average in (statistics.median, statistics.mean):
            label = f"{work}, {average.__name__} of {len(games)}"
            yield Row(label, average(ours), name, average(rival), check)


def run() -> Iterator[Row]:
    rng = np.random.default_rng(4)
    for n, count in ((3, 100), (200, 60)):
        work = f"one equilibrium, {n}×{n} with none pure"
        yield from lemke_howson_rows(work, mixed_games(rng, n, count), budget=0.002)

    for n, count in ((3, 30), (30, 6)):
        games = list(rng.normal(size=(count, 2, n, n)))
        for coarse, solver, gap in ((False, jpsro._mwce, ce_gap), (True, jpsro._mwcce, cce_gap)):
            # The game is built inside the timing, so that reading it exactly is counted.
            ours, answers = times(lambda U, c=coarse: correlated_equilibrium(Game(U), c), games, 0)
            repeats = [np.ones(n, int)] * 2
            rival, joints = times(
                lambda U, s=solver, r=repeats: s(U, r, ignore_repeats=True)[0], games, 0
            )
            apart = max(
                abs(answer.welfare - (U * joint).sum())
                for answer, U, joint in zip(answers, games, joints, strict=True)
            )
            worst = max(gap(Game(U), a.joint) for U, a in zip(games, answers, strict=True))
            work = f"best {'CCE' if coarse else 'CE'}, {n}×{n}, mean of {count}"
            check = f"worst gap {worst:.0e}; welfare differs by {apart:.0e}"
            yield Row(work, statistics.mean(ours), "OpenSpiel", statistics.mean(rival), check)

    for shape in ((3, 3, 3), (10, 10, 10), (2,) * 10):
        games = [Game(U) for U in rng.normal(size=(30, len(shape), *shape))]
        games = [game for game in games if not pure_equilibria(game)]
        seconds, answers = times(nash_equilibrium, games, 0)
        work = f"one equilibrium, {len(shape)} players with {shape[0]} actions, none pure"
        check = f"worst gap {max(answer.gap for answer in answers):.0e}"
        yield Row(work, statistics.median(seconds), check=check)
