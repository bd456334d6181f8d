"""α-rank against OpenSpiel, and on many-player games too large for it."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import lu_factor

from benchmarks.harness import Row, in_fresh_process, timed
from benchmarks.wide.ranking import ladder, near_potential, open_spiel_mass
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


def against_open_spiel(work: str, game: Game, alpha: float) -> Row:
    seconds, result = timed(lambda: alpharank(game, alpha))
    rival_seconds, mass = timed(lambda: open_spiel_mass(game, alpha), warm=False)
    difference = np.abs(mass - result.mass.ravel()).max()
    check = f"masses within {difference:.0e}; least log mass {result.log_mass.min():,.0f}"
    if game.sizes == (1000,):
        check += f"; {seconds / timed(lambda: lu_factor(game.payoffs[0]))[0]:.1f} times one LU"
    return Row(f"α-rank, {work}, α = {alpha:g}", seconds, "OpenSpiel", rival_seconds, check)


def many_equilibria(game: Game, noise: float, alpha: float) -> Row:
    seconds, result = timed(lambda: alpharank(game, alpha), warm=False)
    work = f"α-rank, {result.mass.size:,} profiles within {noise} of a potential, α = {alpha}"
    return Row(work, seconds, check=f"log mass certified to {result.error:.0e}")


def run() -> Iterator[Row]:
    for agents, alpha in [(10, 1), (100, 1), (100, 100), (1000, 1), (1000, 100)]:
        yield against_open_spiel(f"{agents:,} agents", ladder(agents), alpha)
    for shape in [(4, 4), (10, 10), (10, 10, 10)]:
        game = Game(np.random.default_rng(0).random((len(shape), *shape)))
        yield against_open_spiel(f"{'×'.join(map(str, shape))} profiles", game, 1)
    for noise, alpha in [(0.1, 100), (0.01, 5), (0.01, 100)]:
        yield many_equilibria(near_potential(5, 10, noise), noise, alpha)
    for players, alpha in [(5, 1), (5, 100), (6, 1), (6, 100)]:
        printed, megabytes = in_fresh_process(LARGE_GAME, [str(players), str(alpha)])
        seconds, error = map(float, printed.split())
        work = f"α-rank, {10**players:,} profiles ({players} players), α = {alpha}"
        yield Row(work, seconds, check=f"log mass certified to {error:.0e}; {megabytes:,.0f} MB")
