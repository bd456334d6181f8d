"""What explains a simulation: rest points, outcomes, conserved quantities and chaos.

Orbits are compared on a regular one of Sato's game, with SciPy at the tolerance of `bench_chaos`.
"""

from functools import partial

import numpy as np

import interplay as ip
from benchmarks import bench_chaos as sato
from benchmarks.bench_networks import RPS, random_graph
from benchmarks.wide.case import Call, Rival, case

RULE, REGULAR = ip.rules.Replicator(), sato.start(5)
TIME = "time {:,}"


def network(agents: int) -> ip.NetworkGame:
    rng = np.random.default_rng(agents)
    edges = random_graph(agents, rng)
    return ip.NetworkGame.zero_sum(edges, RPS, weights=rng.uniform(1, 2, len(edges)))


def coordination() -> np.ndarray:
    return np.random.default_rng(0).random((3, 3)) + 2 * np.eye(3)


@case("rest_points", (3, 9, 12), "{} actions", needs=20)
def one_population(actions):
    payoffs = np.random.default_rng(actions).integers(100, size=(actions, actions))
    return Call(lambda: ip.rest_points(ip.Game.symmetric(payoffs)))


@case("rest_points, two players", (2, 5, 7), "{0}×{0}", needs=25)
def two_populations(actions):
    payoffs = np.random.default_rng(actions).integers(100, size=(2, actions, actions))
    return Call(lambda: ip.rest_points(ip.Game(payoffs)))


@case("rest_points, many players", (3, 4, 5), "{} players", needs=25)
def many_populations(players):
    payoffs = np.random.default_rng(players).integers(100, size=(players, *[2] * players))
    return Call(lambda: ip.rest_points(ip.Game(payoffs)))


@case("outcomes", (3, 3_000, 30_000), "{:,} runs")
def sorted_runs(runs):
    run = ip.simulate(ip.Game.symmetric(coordination()), RULE, "random", 30, runs=runs, seed=0)
    return Call(partial(ip.outcomes, run))


@case("basins", (9, 4_096, 40_000), "{:,} runs")
def basins(runs):
    from scipy.integrate import solve_ivp
    from scipy.special import softmax

    A, time = coordination(), 50
    ours = partial(ip.basins, ip.Game.symmetric(A), runs=runs, time=time)
    scores = np.log(ours().starts[0].T).ravel()

    def by_scipy():
        def field(_, y):
            return (A @ softmax(y.reshape(3, -1), axis=0)).ravel()

        end = solve_ivp(field, (0, time), scores, "DOP853", [time], rtol=1e-8, atol=1e-8).y
        return np.bincount(end.reshape(3, -1).argmax(axis=0), minlength=3) / (len(end) / 3)

    def agrees(found, shares):
        return all(
            abs(o.share - shares[o.strategies[0].argmax()]) < 0.01 for o in found.outcomes[:3]
        )

    return Call(ours, [Rival("solve_ivp", by_scipy, agrees)])


@case("sweep", (3, 100, 320), "{0:,}×{0:,} points")
def grid(side):
    axis = np.linspace(0, 1, side)
    return Call(partial(ip.sweep, lambda a, b: a * b, {"a": axis, "b": axis}))


@case("conservation", (5, 10_000, 100_000), "{:,} agents")
def weights(agents):
    return Call(partial(ip.conservation, network(agents)))


@case("energy", (5, 3_000, 30_000), "{:,} agents")
def energy(agents):
    from scipy.special import rel_entr

    run = ip.simulate(network(agents), RULE, "random", 1, rtol=1e-6, seed=0)
    even = np.full((agents, 3), 1 / 3)
    rival = Rival(
        "SciPy rel_entr", lambda: rel_entr(1 / 3, run.strategies).sum((0, 2)), np.allclose
    )
    return Call(partial(ip.energy, run, even, 1), [rival])


@case("linear_invariants", (5, 300, 950), "{:,} agents", needs=32)
def invariants(agents):
    from scipy.linalg import null_space

    game, drop = network(agents), np.kron(np.eye(agents), [[1, 0, -1], [0, 1, -1]])
    J = drop @ game.link_matrix() @ drop.T
    rival = Rival("SciPy null_space", partial(null_space, J.T), lambda a, b: len(a) == b.shape[1])
    return Call(partial(ip.linear_invariants, game), [rival])


@case("lyapunov_spectrum", (50, 2_000, 20_000), TIME)
def spectrum(time):
    def agrees(ours, theirs):  # other first vectors are worth a few times 1 / time
        return np.abs(ours.exponents - theirs[0]).max() < 5 / time

    rival = Rival("solve_ivp", partial(sato.scipy_spectrum, REGULAR, time), agrees)
    ours = partial(ip.lyapunov_spectrum, sato.GAME, RULE, REGULAR, time)
    return Call(ours, [rival] * (time <= 2_000))


@case("chaos_map", (3, 100, 1_000), "{:,} starts")
def chaos_map(starts):
    ks, time = np.linspace(5, 20, starts), 500

    def by_scipy():
        return [sato.scipy_spectrum(sato.start(k), time, 1)[0][0] for k in ks]

    rival = Rival("solve_ivp", by_scipy, lambda a, b: np.abs(a.values - b).max() < 5 / time)
    ours = partial(ip.chaos_map, sato.GAME, RULE, sato.start, {"k": ks}, time=time)
    return Call(ours, [rival] * (starts <= 3))


@case("poincare_section", (50, 2_000, 20_000), TIME)
def section(time):
    def agrees(ours, theirs):
        return len(ours) == len(theirs) and np.allclose(ours.times, theirs, rtol=1e-4)

    rival = Rival("solve_ivp events", partial(sato.scipy_section, REGULAR, time), agrees)
    ours = partial(ip.poincare_section, sato.GAME, RULE, REGULAR, time, normal=sato.NORMAL)
    return Call(ours, [rival] * (time <= 2_000))


@case("recurrence", (50, 2_000, 20_000), TIME)
def returns(time):
    from scipy.integrate import solve_ivp

    def by_events():
        def side(_, odds):
            return odds[1]

        side.direction = -1
        start = [np.log(4), 0]
        solved = solve_ivp(
            lambda _, odds: 2 * np.tanh(odds[::-1] / 2) * [1, -1],
            (0, time),
            start,
            events=side,
            **sato.TOLERANCE,
        )
        return solved.t_events[0][1:]

    rival = Rival("solve_ivp events", by_events, lambda a, b: np.allclose(a.times, b, rtol=1e-4))
    pennies, coins = ip.catalogue.matching_pennies(), [[0.8, 0.2], [0.5, 0.5]]
    return Call(partial(ip.recurrence, pennies, RULE, coins, time), [rival] * (time <= 2_000))


@case("time_average", (50, 2_000, 20_000), TIME)
def mean_play(time):
    from scipy.integrate import solve_ivp

    def by_scipy():
        def field(_, state):
            x = sato.primal(state[:4])
            return np.append(sato.PAYOFFS @ x, x)

        start = np.append(sato.dual(REGULAR), np.zeros(6))
        return solve_ivp(field, (0, time), start, t_eval=[time], **sato.TOLERANCE).y[4:, 0] / time

    rival = Rival("solve_ivp", by_scipy, lambda a, b: np.allclose(np.ravel(a.strategies), b, 1e-4))
    ours = partial(ip.time_average, sato.GAME, RULE, REGULAR, time)
    return Call(ours, [rival] * (time <= 2_000))
