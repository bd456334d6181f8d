"""α-rank against OpenSpiel, and on many-player games too large for it."""

import warnings
from collections.abc import Iterator

import numpy as np
from open_spiel.python.egt import alpharank as open_spiel

from benchmarks.harness import Row, in_fresh_process, timed
from interplay.games.normal_form import Game
from interplay.ranking.alpharank import alpharank

# A random game has one strict equilibrium on average, and often none. Raising three profiles to
# the top payoff makes sure that the chain is metastable.
LARGE_GAME = """
import sys, time
import numpy as np
from interplay.games.normal_form import Game
from interplay.ranking.alpharank import alpharank

def random_game(players):
    payoffs = np.random.default_rng(0).random((players, *[10] * players))
    for action in range(3):
        payoffs[:, *[action] * players] = 1
    return Game(payoffs)

alpharank(random_game(3))
game = random_game(int(sys.argv[1]))
start = time.perf_counter()
result = alpharank(game, float(sys.argv[2]))
print(time.perf_counter() - start, result.error)
"""


def league(agents: int) -> Game:
    """Noisy win rates on a ladder of skill: cycles among neighbours, and a long tail of losers."""
    rng = np.random.default_rng(0)
    skill = rng.normal(size=agents)
    noise = np.triu(rng.normal(scale=0.3, size=(agents, agents)), 1)
    return Game.symmetric(1 / (1 + np.exp(skill - skill[:, None] + noise - noise.T)))


def against_open_spiel(work: str, game: Game, alpha: float) -> Row:
    seconds, result = timed(lambda: alpharank(game, alpha))
    tables = list(game.payoffs[: len(game.sizes)])
    with warnings.catch_warnings(action="ignore"):  # its exponentials overflow
        rival_seconds, answer = timed(lambda: open_spiel.compute(tables, alpha=alpha), warm=False)
    difference = np.abs(answer[2] - result.mass.ravel()).max()
    check = f"masses within {difference:.0e}; least log mass {result.log_mass.min():,.0f}"
    return Row(f"α-rank, {work}, α = {alpha:g}", seconds, "OpenSpiel", rival_seconds, check)


def run() -> Iterator[Row]:
    for agents, alpha in [(10, 1), (100, 1), (100, 100), (1000, 1), (1000, 100)]:
        yield against_open_spiel(f"{agents:,} agents", league(agents), alpha)
    for shape in [(4, 4), (10, 10), (10, 10, 10)]:
        game = Game(np.random.default_rng(0).random((len(shape), *shape)))
        yield against_open_spiel(f"{'×'.join(map(str, shape))} profiles", game, 1)
    for players, alpha in [(5, 1), (5, 100), (6, 1), (6, 100)]:
        printed, megabytes = in_fresh_process(LARGE_GAME, [str(players), str(alpha)])
        seconds, error = map(float, printed.split())
        work = f"α-rank, {10**players:,} profiles ({players} players), α = {alpha}"
        yield Row(work, seconds, check=f"log mass certified to {error:.0e}; {megabytes:,.0f} MB")
