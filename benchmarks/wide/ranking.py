"""Match results, ratings, cycles, leaderboards and α-rank."""

import warnings
from functools import partial

import numpy as np

import interplay as ip
from benchmarks.wide.case import Call, Rival, case
from tests.leagues import play_at_random, simulate_league, true_win_rates

AGENTS = "{:,} agents"
LOG = "{0[1]:,} matches of {0[0]:,} agents"
PROFILES = "{0[0]} players of {0[1]} actions"
ELO_PER_LOGIT = 400 / np.log(10)

Log = tuple[list[str], list[str], list[float]]


def ladder(agents: int) -> ip.Game:
    """Noisy win rates on a ladder of skill: cycles among neighbours, and a long tail of losers."""
    rng = np.random.default_rng(0)
    skill = rng.normal(size=agents)
    noise = np.triu(rng.normal(scale=0.3, size=(agents, agents)), 1)
    return ip.Game.symmetric(1 / (1 + np.exp(skill - skill[:, None] + noise - noise.T)))


def near_potential(players: int, actions: int, noise: float) -> ip.Game:
    """A common random payoff plus each player's own; little `noise` leaves many equilibria."""
    rng, shape = np.random.default_rng(0), (actions,) * players
    return ip.Game(rng.random(shape) + noise * rng.random((players, *shape)))


def open_spiel_mass(game: ip.Game, alpha: float) -> np.ndarray:
    from open_spiel.python.egt import alpharank

    with warnings.catch_warnings(action="ignore"):  # its exponentials overflow
        return alpharank.compute(list(game.payoffs[: len(game.sizes)]), alpha=alpha)[2]


def same_mass(ours: ip.AlphaRank | ip.AlphaSweep, mass: np.ndarray) -> bool:
    return np.allclose(ours.mass.ravel(), np.ravel(mass), atol=1e-7)


def alpharank(game: ip.Game, alpha: float, rival: bool = True) -> Call:
    open_spiel = Rival("OpenSpiel", partial(open_spiel_mass, game, alpha), same_mass)
    states = np.prod(game.sizes)
    return Call(partial(ip.alpharank, game, alpha), [open_spiel] * int(rival and states <= 1000))


@case("alpharank", (3, 1000, 3162), AGENTS, needs=32)
def one_population(agents: int) -> Call:
    return alpharank(ladder(agents), 100, rival=agents < 1000)


@case("alpharank, α = 1", (10, 300, 949), AGENTS, needs=32)
def weak_selection(agents: int) -> Call:
    return alpharank(ladder(agents), 1, rival=agents <= 300)


@case("alpharank, two players", (3, 32, 101), "{0}×{0}", needs=32)
def two_populations(actions: int) -> Call:
    return alpharank(ip.Game(np.random.default_rng(0).random((2, actions, actions))), 1)


@case("alpharank, many players", ((2, 10), (4, 10), (5, 10)), PROFILES, needs=13)
def many_populations(size: tuple[int, int]) -> Call:
    return alpharank(near_potential(*size, noise=10), 0.1)


@case("alpharank, many equilibria", ((3, 3), (4, 9), (5, 9)), PROFILES, needs=13)
def many_equilibria(size: tuple[int, int]) -> Call:
    """OpenSpiel cannot tell the equilibria apart, and raises."""
    return alpharank(near_potential(*size, noise=0.1), 100, rival=False)


@case("alpha_sweep", (3, 100, 316), "{:,} agents, 20 values of α", needs=32)
def sweep(agents: int) -> Call:
    game, alphas = ladder(agents), np.geomspace(0.01, 100, 20)
    rival = Rival("OpenSpiel", lambda: [open_spiel_mass(game, a) for a in alphas], same_mass)
    return Call(partial(ip.alpha_sweep, game, alphas), [rival] * (agents <= 100))


@case("response_graph", (3, 1000, 3162), AGENTS)
def response_graph(agents: int) -> Call:
    """NetworkX finds the sinks alone: no gains, no names, and no allowance for rounding."""
    import networkx as nx

    game = ladder(agents)

    def sinks() -> list[set[int]]:
        moves = game.payoffs[0] <= game.payoffs[0].T
        return list(nx.attracting_components(nx.DiGraph(np.argwhere(moves).tolist())))

    def agrees(ours: ip.ResponseGraph, theirs: list[set[int]]) -> bool:
        return [set(np.flatnonzero(ours.sink == 0))] == theirs

    rivals = [Rival("NetworkX", sinks, agrees)] * (agents <= 1000)
    return Call(partial(ip.response_graph, game), rivals)


def log_of(agents: int, count: int) -> Log:
    """Random pairings of Bradley-Terry agents, as the lists that every tool takes."""
    rng = np.random.default_rng(0)
    strength, first = rng.normal(scale=0.5, size=agents), rng.integers(agents, size=count)
    second = (first + rng.integers(1, agents, size=count)) % agents
    score = 1.0 * (rng.logistic(size=count) < strength[first] - strength[second])
    names = np.array([f"agent{agent:05}" for agent in range(agents)], dtype=object)
    return names[first].tolist(), names[second].tolist(), score.tolist()


def for_evalica(log: Log) -> tuple[list[str], list[str], list[object]]:
    from evalica import Winner

    return *log[:2], [Winner.X if score else Winner.Y for score in log[2]]


def same_ratings(ours: ip.Ratings, points: np.ndarray) -> bool:
    return np.ptp(ours.rating - points) < 0.1


@case("Matches", ((3, 30), (100, 100_000), (316, 1_000_000)), LOG)
def from_results(size: tuple[int, int]) -> Call:
    import evalica

    log = log_of(*size)
    first, second, winners = for_evalica(log)

    def wins() -> np.ndarray:
        *indexed, index = evalica.indexing(first, second)
        return evalica.matrices(*indexed, winners, index).win_matrix

    def agrees(ours: ip.Matches, wins: np.ndarray) -> bool:
        return np.array_equal(np.sort(ours.per_agent()[1]), np.sort(wins.sum(axis=1)))

    return Call(partial(ip.Matches.from_results, *log), [Rival("evalica", wins, agrees)])


@case("Matches, from payoffs", (3, 700, 2214), AGENTS)
def from_payoffs(agents: int) -> Call:
    return Call(partial(ip.Matches.from_payoffs, ladder(agents).payoffs[0]))


@case("ratings, from lists, no prior", ((10, 200), (300, 100_000), (949, 1_000_000)), LOG, needs=15)
def plain_ratings(size: tuple[int, int]) -> Call:
    """The rivals give no intervals."""
    import choix
    import evalica

    log = log_of(*size)
    results = for_evalica(log)

    def by_evalica() -> np.ndarray:
        return 400 * np.log10(evalica.bradley_terry(*results).scores.sort_index().to_numpy())

    def by_choix() -> np.ndarray:
        index = {name: agent for agent, name in enumerate(sorted({*log[0], *log[1]}))}
        pairs = [(index[a], index[b])[:: 1 if s else -1] for a, b, s in zip(*log, strict=True)]
        return ELO_PER_LOGIT * choix.ilsr_pairwise(len(index), pairs)

    rivals = [Rival("evalica", by_evalica, same_ratings), Rival("choix", by_choix, same_ratings)]
    ours = lambda: ip.ratings(ip.Matches.from_results(*log), prior=None)  # noqa: E731
    return Call(ours, rivals[: 1 if size[1] > 100_000 else 2])


@case("ratings", ((10, 200), (500, 25_000), (1581, 250_000)), LOG, needs=32)
def ratings(size: tuple[int, int]) -> Call:
    matches, _ = simulate_league(np.random.default_rng(0), size[0], matches=size[1])
    return Call(partial(ip.ratings, matches))


@case("online_elo", ((10, 200), (100, 100_000), (316, 1_000_000)), LOG)
def online_elo(size: tuple[int, int]) -> Call:
    import evalica

    log = log_of(*size)
    results = for_evalica(log)
    rival = Rival(
        "evalica", lambda: evalica.elo(*results, k=32).scores.sort_index().to_numpy(), same_ratings
    )
    return Call(lambda: ip.online_elo(ip.Matches.from_results(*log)), [rival])


def cyclic_league(agents: int, count: int) -> ip.Matches:
    rng = np.random.default_rng(0)
    return play_at_random(rng, true_win_rates(rng, agents, cyclic=0.5), count)


@case("cycles", ((10, 200), (400, 16_000), (1265, 160_000)), LOG, needs=32)
def cycles(size: tuple[int, int]) -> Call:
    return Call(partial(ip.cycles, cyclic_league(*size)))


@case("rank", ((3, 30), (30, 3_000), (95, 30_000)), LOG)
def rank(size: tuple[int, int]) -> Call:
    return Call(partial(ip.rank, cyclic_league(*size)))


@case("rank, a game", (3, 200, 632), AGENTS, needs=32)
def rank_game(agents: int) -> Call:
    return Call(partial(ip.rank, ladder(agents)))
