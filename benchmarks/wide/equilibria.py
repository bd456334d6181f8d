"""Solvers of finite games, and the checks of their answers. Each side builds its own game."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

import interplay as ip
from benchmarks.wide.case import Call, Case, Rival, case
from benchmarks.wide.games import gambit

SQUARE, CUBE = "{0:,}×{0:,}", "{0}×{0}×{0}"


def random_payoffs(size: int, players: int = 2) -> np.ndarray:
    return np.random.default_rng(size).normal(size=(players, *[size] * players))


def none_pure(size: int, players: int = 2) -> np.ndarray:
    """A random game without a pure equilibrium, which would spare us the work."""
    rng = np.random.default_rng(size)
    while ip.pure_equilibria(ip.Game(payoffs := rng.normal(size=(players, *[size] * players)))):
        pass
    return payoffs


def random_strategies(size: int) -> list[np.ndarray]:
    return list(np.random.default_rng(1).dirichlet(np.ones(size), 2))


def quantecon(method: str, payoffs: np.ndarray, agrees: Callable, **options: Any) -> Rival:
    from quantecon import game_theory

    solve, by_profile = getattr(game_theory, method), np.moveaxis(payoffs, 0, -1)
    return Rival(
        f"QuantEcon {method.replace('_', ' ')}",
        lambda: solve(game_theory.NormalFormGame(by_profile), **options),
        agrees,
    )


def pygambit(solve: Callable, payoffs: np.ndarray, agrees: Callable) -> list[Rival]:
    """`solve` takes the module and a game, and returns profiles. `agrees` gets them as arrays."""

    def compare(ours: Any, profiles: Any) -> bool:
        owns = ([profile[player] for player in profile.game.players] for profile in profiles)
        return agrees(ours, [[np.array([p for _, p in x], float) for x in own] for own in owns])

    return gambit(
        lambda module: Rival(
            "pygambit", lambda: solve(module, module.StrategicGame.from_arrays(*payoffs)), compare
        )
    )


def same_equilibria(ours: Sequence[ip.Equilibrium], theirs: Sequence[Any]) -> bool:
    return len(ours) == len(theirs) and all(
        any(np.allclose(np.hstack(one.strategies), np.hstack(x), atol=1e-6) for x in theirs)
        for one in ours
    )


def both_equilibria(payoffs: np.ndarray, ours: ip.Equilibrium, theirs: Any) -> bool:
    return ours.gap < 1e-9 and ip.exploitability(ip.Game(payoffs), theirs) < 1e-5


@case("nash_equilibrium", (3, 500, 1581), SQUARE, needs=32, covers=["Equilibrium"])
def one_equilibrium(size: int) -> Call:
    payoffs = none_pure(size)
    rival = quantecon("lemke_howson", payoffs, partial(both_equilibria, payoffs), capping=10)
    return Call(lambda: ip.nash_equilibrium(ip.Game(payoffs)), [rival] if size <= 500 else [])


@case("nash_equilibrium, three players", (3, 10, 22), CUBE, needs=32)
def three_players(size: int) -> Call:
    payoffs = none_pure(size, 3)

    def agrees(ours: ip.Equilibrium, found: Any) -> bool:
        return both_equilibria(payoffs, ours, found[0])

    rivals = pygambit(lambda g, game: [g.nash.logit_solve(game).equilibrium], payoffs, agrees)
    rivals += pygambit(lambda g, game: [g.nash.ipa_solve(game).equilibrium], payoffs, agrees)
    return Call(lambda: ip.nash_equilibrium(ip.Game(payoffs)), rivals if size <= 10 else [])


def every_equilibrium(size: int) -> Call:
    payoffs = random_payoffs(size)
    rivals = [quantecon("vertex_enumeration", payoffs, same_equilibria)] if size <= 16 else []
    if size <= 10:
        rivals.append(quantecon("support_enumeration", payoffs, same_equilibria))
    return Call(lambda: ip.nash_equilibria(ip.Game(payoffs)), rivals)


# The work doubles with each further action.
enumerations = [
    case("nash_equilibria", (3, 14, 17), SQUARE, covers=["Equilibria"])(every_equilibrium),
    case("nash_equilibria, middling games", (5, 8, 11), SQUARE)(every_equilibrium),
]


@case("pure_equilibria", (3, 1000, 3162), SQUARE)
def pure(size: int) -> Call:
    payoffs = random_payoffs(size)
    payoffs[:, 1, 2] = 10

    def agrees(ours: Sequence[ip.Equilibrium], profiles: Any) -> bool:
        return [tuple(x.argmax() for x in one.strategies) for one in ours] == profiles

    rivals = [quantecon("pure_nash_brute", payoffs, agrees)] if size < 1000 else []
    return Call(lambda: ip.pure_equilibria(ip.Game(payoffs)), rivals)


@case("solve_zero_sum", (3, 316, 1000), SQUARE, needs=32)
def zero_sum(size: int) -> Call:
    from benchmarks.bench_zero_sum import RIVALS

    A = random_payoffs(size)[0]
    rivals = [
        Rival(name, partial(value, A), lambda ours, value: abs(ours.payoffs[0] - value) < 1e-7)
        for name, value in RIVALS.items()
        if size < 1000 or name == "HiGHS interior point"
    ]
    return Call(lambda: ip.solve_zero_sum(A), rivals)


@case("ess", (3, 20, 25), "{} actions")
def stable_strategies(size: int) -> Call:
    A = random_payoffs(size)[0]
    return Call(lambda: ip.ess(ip.Game.symmetric(A)))


@case("is_ess", (3, 300, 949), "{} actions, all played", needs=32, covers=["Stability"])
def stability(size: int) -> Call:
    """Each action is worst against itself."""
    row = np.random.default_rng(size).integers(0, 10, size)
    A = np.array([np.roll(row, shift) for shift in range(size)]) - 10 * size * np.eye(size)
    return Call(lambda: ip.is_ess(ip.Game.symmetric(A), np.full(size, 1 / size)))


def best_correlated(name: str, sizes: tuple[int, int, int], coarse: bool) -> Case:
    @case(name, sizes, SQUARE, needs=100, covers=["CorrelatedEquilibrium"])
    def build(size: int) -> Call:
        from open_spiel.python.algorithms import jpsro

        payoffs, solve = random_payoffs(size), jpsro._mwcce if coarse else jpsro._mwce
        rival = Rival(
            "OpenSpiel",
            lambda: solve(payoffs, [np.ones(size, int)] * 2, ignore_repeats=True)[0],
            lambda ours, joint: abs(ours.welfare - (payoffs * joint).sum()) < 1e-5,
        )
        rivals = [rival] if size <= (100 if coarse else 30) else []
        return Call(lambda: ip.correlated_equilibrium(ip.Game(payoffs), coarse), rivals)

    return build


correlated = [
    best_correlated("correlated_equilibrium", (3, 19, 60), coarse=False),
    best_correlated("correlated_equilibrium, coarse", (3, 70, 221), coarse=True),
]


@case("correlated_equilibrium, entropy", (3, 12, 38), SQUARE, needs=1000)
def greatest_entropy(size: int) -> Call:
    """A dense system has a row for each profile."""
    payoffs = random_payoffs(size)
    return Call(lambda: ip.correlated_equilibrium(ip.Game(payoffs), objective="entropy"))


@case("logit_equilibrium", (3, 100, 316), SQUARE, needs=32)
def logit(size: int) -> Call:
    payoffs = random_payoffs(size)
    rivals = pygambit(
        lambda g, game: [g.qre.logit_solve_lambda(game, 5.0)[0].profile],
        payoffs,
        lambda ours, found: same_equilibria([ours], found),
    )
    return Call(lambda: ip.logit_equilibrium(ip.Game(payoffs), 0.2), rivals if size <= 100 else [])


@case("iterated_dominance", (3, 100, 316), SQUARE, needs=32, covers=["Dominance"])
def dominance(size: int) -> Call:
    from quantecon.game_theory import Player

    # Some actions are better than others all round, so that many are dominated.
    quality = np.random.default_rng(0).normal(size=size)
    payoffs = random_payoffs(size) + np.array(np.meshgrid(quality, quality, indexing="ij"))

    def theirs() -> list[np.ndarray]:
        rows = columns = np.arange(size)
        while True:
            A, B = payoffs[:, rows][:, :, columns]
            lost_rows, lost_columns = (Player(own).dominated_actions() for own in (A, B.T))
            if not lost_rows + lost_columns:
                return [rows, columns]
            rows, columns = np.delete(rows, lost_rows), np.delete(columns, lost_columns)

    rival = Rival(
        "QuantEcon",
        theirs,
        lambda ours, left: all(map(np.array_equal, ours.surviving, left, strict=True)),
    )
    return Call(lambda: ip.iterated_dominance(ip.Game(payoffs)), [rival] if size <= 100 else [])


@case("best_responses", (3, 1000, 3162), SQUARE)
def responses(size: int) -> Call:
    from quantecon.game_theory import Player

    game, (x, y) = ip.Game(random_payoffs(size)), random_strategies(size)
    row, column = Player(game.payoffs[0]), Player(game.payoffs[1].T)
    rival = Rival(
        "QuantEcon",
        lambda: [row.best_response(y, False), column.best_response(x, False)],
        lambda ours, theirs: all(map(np.array_equal, ours, theirs, strict=True)),
    )
    return Call(lambda: ip.best_responses(game, [x, y]), [rival])


@case("indifference_set", (3, 40, 126), "{} actions", needs=100)
def indifference(size: int) -> Call:
    """There are size² / 4 corners, and each is a row of the result."""
    payoffs = random_payoffs(size)
    return Call(lambda: ip.indifference_set(ip.Game(payoffs), [0, 1]))


@case("exploitability", (3, 1000, 3162), SQUARE)
def exploitability(size: int) -> Call:
    from quantecon.game_theory import Player

    game, (x, y) = ip.Game(random_payoffs(size)), random_strategies(size)
    row, column = Player(game.payoffs[0]), Player(game.payoffs[1].T)

    def theirs() -> float:
        earned, other = row.payoff_vector(y), column.payoff_vector(x)
        return earned.max() - x @ earned + other.max() - y @ other

    return Call(lambda: ip.exploitability(game, [x, y]), [Rival("QuantEcon", theirs, np.isclose)])


def joint_gap(name: str, sizes: tuple[int, int, int], needs: float) -> Case:
    @case(name, sizes, SQUARE, needs=needs)
    def build(size: int) -> Call:
        joint = np.random.default_rng(1).dirichlet(np.ones(size**2)).reshape(size, size)
        return Call(partial(getattr(ip, name), ip.Game(random_payoffs(size)), joint))

    return build


gaps = [joint_gap("ce_gap", (3, 600, 1897), 32), joint_gap("cce_gap", (3, 1000, 3162), 10)]


@case("nash_average", (3, 316, 1000), "{:,} agents, half played", needs=32, covers=["NashAverage"])
def nash_average(size: int) -> Call:
    from open_spiel.python.algorithms.nash_averaging import _max_entropy_symmetric_nash

    half = random_payoffs(size)[0]
    A = half - half.T
    rival = Rival(
        "OpenSpiel",
        lambda: _max_entropy_symmetric_nash(A, eps=0.0).ravel(),
        lambda ours, weights: np.allclose(ours.weights, weights, atol=1e-3),
    )
    return Call(lambda: ip.nash_average(ip.Game.symmetric(A)), [rival] if size < 1000 else [])
