"""Every equilibrium, exactly, against QuantEcon's floating-point enumeration."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from quantecon.game_theory import NormalFormGame, support_enumeration, vertex_enumeration

from benchmarks.harness import Row, timed
from interplay.equilibria.enumeration import nash_equilibria
from interplay.games import catalogue
from interplay.games.normal_form import Game


def ours(games: np.ndarray) -> list[list[tuple[np.ndarray, ...]]]:
    return [[one.strategies for one in nash_equilibria(Game(payoffs))] for payoffs in games]


def theirs(method: Callable, games: np.ndarray) -> list[list[tuple[np.ndarray, ...]]]:
    return [method(NormalFormGame(np.moveaxis(payoffs, 0, -1))) for payoffs in games]


def compared(work: str, games: np.ndarray, method: Callable) -> Row:
    for solve in (ours, partial(theirs, method)):
        solve(games[:1, :, :12, :12])
    seconds, found = timed(partial(ours, games), warm=False)
    rival_seconds, rival_found = timed(partial(theirs, method, games), warm=False)
    shared = sum(
        any(np.allclose(np.concatenate(one), np.concatenate(other), atol=1e-7) for other in others)
        for own, others in zip(found, rival_found, strict=True)
        for one in own
    )
    check = f"{sum(map(len, found))} found; the rival has {sum(map(len, rival_found))}"
    rival = f"QuantEcon {method.__name__.replace('_', ' ')}"
    return Row(work, seconds, rival, rival_seconds, f"{check}, {shared} the same")


def run() -> Iterator[Row]:
    rng = np.random.default_rng(4)
    for n in (14, 16):
        for kind, games in (
            ("integer", rng.integers(0, 1000, (3, 2, n, n)).astype(float)),
            ("float", rng.normal(size=(3, 2, n, n))),
        ):
            yield compared(f"All equilibria, three {n}×{n} {kind} games", games, vertex_enumeration)
    small = rng.integers(0, 100, (1000, 2, 3, 3)).astype(float)
    for method in (vertex_enumeration, support_enumeration):
        yield compared("All equilibria, 1,000 3×3 integer games", small, method)
    for name, game in (
        ("Blotto, 21×21", catalogue.blotto(5, 3)),
        ("traveller's dilemma, 99×99", catalogue.travellers_dilemma()),
        ("2×500", catalogue.random_game((2, 500))),
    ):
        seconds, (found,) = timed(partial(ours, game.payoffs[None]))
        yield Row(f"All equilibria, {name}", seconds, check=f"{len(found)} found")
