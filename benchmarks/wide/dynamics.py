"""`simulate` under every rule, on one orbit, ensembles and networks; and a run's statistics.

In continuous time, rivals take steps of order 8 and must end within 1e-5 of us. The suites `flows`
and `networks` compare at equal error instead.
"""

import dataclasses
from collections.abc import Callable
from functools import partial

import numpy as np

import interplay as ip
from benchmarks.wide.case import Call, Case, Rival, case
from interplay import rules

END, RTOL, ROUNDS = 20.0, 1e-9, 2_000
TIMES = np.linspace(0, END, 11)
PAYOFFS = np.random.default_rng(0).random((2, 3, 3))
IN_RUNS = ((1, 500, 5_000), "{:,} runs of 2,000 rounds, 3×3")
Field = Callable[[np.ndarray, np.ndarray], np.ndarray]
close = partial(np.allclose, rtol=0, atol=1e-5)


class Mutation(rules.CustomFlow):
    @staticmethod
    def velocity(x, u, out):
        mean = 0.0
        for a in range(len(x)):
            mean += x[a] * u[a]
        for a in range(len(x)):
            out[a] = x[a] * (u[a] - mean) + 0.01 * (1 / len(x) - x[a])


class Crowding(rules.CustomGrowth):
    @staticmethod
    def growth(x, u, out):
        for a in range(len(x)):
            out[a] = u[a] - 0.1 * x[a]


class Forgetful(rules.CustomRound):
    @staticmethod
    def update(x, memory, action, u, t):
        memory[action] += u[action]
        for a in range(len(x)):
            memory[a] *= 0.99
            x[a] = memory[a] + 0.01


# The rivals' velocities, of shares and payoffs whose first axis is the actions.


def replicator(x, u):
    return x * (u - (x * u).sum(axis=0))


def tsallis(x, u):
    weights = x * np.sqrt(x)
    return weights * (u - (weights * u).sum(axis=0) / weights.sum(axis=0))


def logit(x, u):
    weights = np.exp(u)
    return weights / weights.sum(axis=0) - x


def smith(x, u):
    leads = np.maximum(u[:, None] - u, 0)
    return (leads * x).sum(axis=1) - x * leads.sum(axis=0)


def excess(x, u):
    leads = np.maximum(u - (x * u).sum(axis=0), 0)
    return leads - x * leads.sum(axis=0)


def circling(actions: int, runs: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """A symmetric zero-sum game in which play never dies, and starts: ``(runs, actions)``."""
    from benchmarks.bench_flows import zero_sum

    rng = np.random.default_rng(actions)
    return zero_sum(actions, rng), rng.dirichlet([2] * actions, runs)


def solve_ivp(A: np.ndarray, field: Field, starts: np.ndarray, times: np.ndarray) -> np.ndarray:
    """All the runs as one system, which is SciPy's fastest way with an ensemble."""
    from scipy import integrate

    def velocity(_: float, flat: np.ndarray) -> np.ndarray:
        x = flat.reshape(starts.T.shape)
        return field(x, A @ x).ravel()

    span, first = (0, times[-1]), starts.T.ravel()
    solved = integrate.solve_ivp(velocity, span, first, "DOP853", times, rtol=RTOL, atol=RTOL / 100)
    return np.moveaxis(solved.y.reshape(*starts.T.shape, -1), 0, -1)


def flow(rule, field: Field | None, A: np.ndarray, starts: np.ndarray, times=TIMES) -> Call:
    game, theirs = ip.Game.symmetric(A), partial(solve_ivp, A, field, starts, times)
    rivals = [Rival("solve_ivp", theirs, close)] if field else []
    return Call(lambda: ip.simulate(game, rule, starts, times, rtol=RTOL).profiles, rivals)


def ensemble_case(name: str, rule, field: Field | None, large: int = 1_000) -> Case:
    @case(f"rules.{name}", (1, large, 10 * large), "{:,} runs of 4 actions", covers=["simulate"])
    def ensemble(runs: int) -> Call:
        return flow(rule, field if runs <= large else None, *circling(4, runs))

    return ensemble


FLOWS = [
    ensemble_case("Replicator", rules.Replicator(), replicator),
    ensemble_case("FTRL, Tsallis", rules.FTRL("tsallis"), tsallis),
    ensemble_case("FTRL, Euclidean", rules.FTRL("euclidean"), None, 200),
    ensemble_case("BoltzmannQ", rules.BoltzmannQ(), lambda x, u: replicator(x, u - np.log(x))),
    ensemble_case("Logit", rules.Logit(), logit),
    ensemble_case("Smith", rules.Smith(), smith, 100),
    ensemble_case("BrownVonNeumannNash", rules.BrownVonNeumannNash(), excess, 100),
    ensemble_case("CustomFlow", Mutation(), lambda x, u: replicator(x, u) + 0.01 * (0.25 - x)),
    ensemble_case("CustomGrowth", Crowding(), lambda x, u: replicator(x, u - 0.1 * x)),
]


@case("simulate, one orbit", (3, 316, 1_000), "{:,} actions")
def one_orbit(actions: int) -> Call:
    (A, start), times = circling(actions), np.linspace(0, 100, 101)
    game, scipy = ip.Game.symmetric(A), partial(solve_ivp, A, replicator, start, times)

    def nashpy() -> np.ndarray:
        import nashpy

        return nashpy.Game(A).replicator_dynamics(start, times)

    def ours(rtol: float) -> np.ndarray:
        return ip.simulate(game, rules.Replicator(), start, times, rtol=rtol).profiles

    # Nashpy has no tolerance to set, so ours is the loosest that errs no more than either rival.
    exact = ours(1e-13)
    target = min(np.abs(rival() - exact).max() for rival in (scipy, nashpy))
    rtol = next(r for r in np.logspace(-4, -12, 17) if np.abs(ours(r) - exact).max() <= target)
    rivals = [Rival("solve_ivp", scipy, close), Rival("Nashpy", nashpy, partial(close, atol=1e-3))]
    return Call(partial(ours, rtol), rivals)


@case("simulate, a brief call", (2, 3, 10), "{} actions to time 1")
def brief(actions: int) -> Call:
    return flow(rules.Replicator(), replicator, *circling(actions), np.array([1.0]))


@case("simulate, an ensemble", (8, 1_000, 10_000), "{:,} orbits to time 100")
def many_orbits(runs: int) -> Call:
    import diffrax
    import jax

    from benchmarks import bench_flows as deep

    jax.config.update("jax_enable_x64", True)
    A, starts = circling(4, runs)
    theirs = Rival("diffrax", partial(deep.with_diffrax(A, diffrax.Dopri8()), starts), close)
    ours = partial(deep.ours, ip.Game.symmetric(A), starts, deep.RTOL)
    return Call(ours, [theirs] * (runs == 1_000))  # it compiles for seconds at each size


def network(agents: int, each_edge: bool) -> Call:
    from benchmarks.bench_networks import RPS, final, random_graph, with_scipy

    rng = np.random.default_rng(agents)
    edges, start = random_graph(agents, rng), rng.dirichlet(np.ones(3), agents)
    A = rng.uniform(-1, 1, (len(edges), 3, 3)) if each_edge else RPS
    agents = edges.max() + 1
    ours = partial(final, ip.NetworkGame.zero_sum(edges, A), start[:agents])
    theirs = partial(with_scipy(edges, A, start[:agents], tuned=False), 5e-8)
    return Call(ours, [Rival("solve_ivp", theirs, partial(close, atol=1e-4))])


@case("simulate, a network", (10, 5_000, 50_000), "{:,} agents")
def one_matrix(agents: int) -> Call:
    return network(agents, each_edge=False)


@case("simulate, a matrix for each edge", (10, 5_000, 50_000), "{:,} agents")
def many_matrices(agents: int) -> Call:
    return network(agents, each_edge=True)


def switching_case(rule, end: float) -> Case:
    @case(f"rules.{type(rule).__name__}", (1, 300, 3_000), "{:,} runs of 4 actions")
    def switching(runs: int) -> Call:
        A, starts = circling(4, runs)
        return Call(partial(ip.simulate, ip.Game.symmetric(A), rule, starts, end))

    return switching


SWITCHING = [
    switching_case(rules.BestResponse(), 5.0),
    switching_case(rules.ContinuousFictitiousPlay(), 150.0),
]


def in_rounds(rule, runs: int, rivals=()) -> Call:
    game = ip.Game(PAYOFFS)
    return Call(partial(averages, game, rule, steps=ROUNDS, save=10, runs=runs), rivals)


def rounds_case(name: str, twin: str) -> Case:
    """`twin` is the rule's name in `bench_rounds`."""

    @case(f"rules.{name}", *IN_RUNS)
    def play(runs: int) -> Call:
        import jax

        from benchmarks.bench_rounds import apart, in_jax, rivals

        jax.config.update("jax_enable_x64", True)
        rule, *parts = rivals(3)[twin]
        theirs = Rival("JAX", in_jax(PAYOFFS, *parts, runs, ROUNDS), lambda a, b: apart(a, b) < 5)
        return in_rounds(rule, runs, [theirs] * (runs == 500))  # it compiles anew at each size

    return play


def averages(game: ip.Game, rule, **settings) -> np.ndarray:
    run = ip.simulate(game, rule, seed=0, **settings)
    return np.stack([own[..., -1, :] for own in run.average], axis=-2)


IN_ROUNDS = [
    rounds_case("Cross", "Cross"),
    rounds_case("ErevRoth", "Erev-Roth"),
    rounds_case("Arthur", "Arthur"),
    rounds_case("QLearning", "Q-learning, softmax"),
    rounds_case("SmoothFictitiousPlay", "smooth fictitious play"),
    rounds_case("ExponentialWeights", "exponential weights"),
    rounds_case("RegretMatching", "regret matching"),
    rounds_case("UnconditionalRegretMatching", "unconditional regret matching"),
]


@case("rules.CustomRound", *IN_RUNS)
def own_round(runs: int) -> Call:
    return in_rounds(Forgetful(), runs)


@case("rules.FictitiousPlay", (100, 50_000, 500_000), "{:,} rounds, 10×10")
def fictitious_play(rounds: int) -> Call:
    A = np.random.default_rng(0).normal(size=(10, 10))

    def quantecon() -> np.ndarray:
        from quantecon import game_theory

        game = game_theory.NormalFormGame(np.stack([A, -A], axis=-1))
        beliefs = game_theory.FictitiousPlay(game).play([np.full(10, 0.1)] * 2, rounds, tol=1e-12)
        return (np.array(beliefs) * (rounds + 1) - 0.1) / rounds

    ours = partial(averages, ip.Game.zero_sum(A), rules.FictitiousPlay(), steps=rounds)
    return Call(ours, [Rival("QuantEcon", quantecon, close)] * (rounds <= 50_000))


@case("Trajectory", (1, 100, 1_000), "every statistic of {:,} runs, 4×4")
def statistics(runs: int) -> Call:
    game = ip.Game.zero_sum(circling(4)[0])
    run = ip.simulate(game, rules.Replicator(), "random", END, runs=runs, seed=0)
    names = "states joint payoffs average_payoffs regret swap_regret nash_gap average_nash_gap"

    def read() -> list[np.ndarray]:
        unread = dataclasses.replace(run)
        return [getattr(unread, name) for name in names.split()]

    return Call(read)
