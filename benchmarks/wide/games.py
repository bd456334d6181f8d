"""Making games, and reading and writing games and trajectories."""

import importlib.util
import json
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import interplay as ip
from benchmarks.bench_networks import random_graph
from benchmarks.wide.case import Call, Case, Rival, case

SQUARE = "{0:,}×{0:,}"
AGENTS = "{:,} agents"
ROWS = "{:,} rows"


def normal(*shape: int) -> np.ndarray:
    return np.random.default_rng(shape).standard_normal(shape)


def cents(*shape: int) -> np.ndarray:
    """Payoffs as people type them, with two decimals."""
    return np.round(10 * normal(*shape), 2)


def same_payoffs(game: ip.Game, payoffs: object) -> bool:
    return np.allclose(game.payoffs, np.array(payoffs, float), rtol=1e-12, atol=0)


def same_matrix(game: ip.Game, matrix: object) -> bool:
    return np.allclose(game.payoffs[0], matrix, rtol=1e-12, atol=0)


def gambit(make: Callable[..., Rival]) -> list[Rival]:
    """A rival made from the module pygambit, which needs a compiler and so may be absent."""
    found = importlib.util.find_spec("pygambit")
    return [make(importlib.import_module("pygambit"))] if found else []


@case("Game", (3, 1000, 3162), SQUARE)
def game(size: int) -> Call:
    """We copy the payoffs and check that they are finite. The rivals keep the caller's arrays."""
    import nashpy
    from quantecon.game_theory import NormalFormGame, Player

    A, B = normal(2, size, size)
    return Call(
        lambda: ip.Game([A, B]),
        [
            Rival(
                "QuantEcon",
                lambda: NormalFormGame([Player(A), Player(B.T)]),
                lambda ours, g: same_payoffs(ours, [g.payoff_arrays[0], g.payoff_arrays[1].T]),
            ),
            Rival(
                "Nashpy",
                lambda: nashpy.Game(A, B),
                lambda ours, theirs: same_payoffs(ours, theirs.payoff_matrices),
            ),
        ],
    )


@case("Game, zero-sum", (3, 1000, 3162), SQUARE)
def zero_sum_game(size: int) -> Call:
    return Call(partial(ip.Game.zero_sum, normal(size, size)))


@case("Game, integer_payoffs of decimals", (3, 316, 1000), SQUARE)
def exact_decimals(size: int) -> Call:
    payoffs = cents(2, size, size)
    return Call(lambda: ip.Game(payoffs).integer_payoffs)


@case("Game, integer_payoffs of floats", (3, 316, 1000), SQUARE)
def exact_floats(size: int) -> Call:
    payoffs = normal(2, size, size)
    return Call(lambda: ip.Game(payoffs).integer_payoffs)


def network(agents: int) -> tuple[np.ndarray, np.ndarray]:
    """Edges, and a matrix for each."""
    edges = random_graph(agents, np.random.default_rng(agents))
    return edges, cents(len(edges), 3, 3)


@case("NetworkGame", (10, 50_000, 500_000), AGENTS)
def network_game(agents: int) -> Call:
    return Call(partial(ip.NetworkGame.zero_sum, *network(agents)))


@case("NetworkGame, layered", (10, 100_000, 1_000_000), "4 layers of {:,}")
def layered_game(width: int) -> Call:
    return Call(partial(ip.NetworkGame.layered, 4, width, normal(3, 3)))


def from_catalogue(name: str, sizes: tuple[int, int, int], unit: str, needs: float = 10) -> Case:
    return case(f"catalogue.{name}", sizes, unit, needs=needs)(
        lambda size: Call(partial(getattr(ip.catalogue, name), size))
    )


by_actions = [
    from_catalogue(name, (3, 1000, 3162), SQUARE)
    for name in [
        "coordination",
        "triangular",
        "transitive",
        "elo_game",
        "disc",
        "random_game_of_skill",
    ]
]
by_players = [
    from_catalogue(name, (3, 16, 19), "{} players")
    for name in ["public_goods", "volunteers_dilemma"]
]


@case("catalogue.travellers_dilemma", (3, 1000, 3162), SQUARE)
def travellers_dilemma(claims: int) -> Call:
    return Call(partial(ip.catalogue.travellers_dilemma, 2, claims + 1))


@case("catalogue.blotto", (2, 10, 14), "{} soldiers on 5 fields")
def blotto(soldiers: int) -> Call:
    return Call(partial(ip.catalogue.blotto, soldiers, 5))


@case("catalogue.random_game", (3, 1000, 3162), SQUARE)
def random_game(size: int) -> Call:
    return Call(partial(ip.catalogue.random_game, (size, size)))


SMALL_GAMES = [
    "prisoners_dilemma",
    "stag_hunt",
    "chicken",
    "hawk_dove",
    "battle_of_the_sexes",
    "matching_pennies",
    "rock_paper_scissors",
    "shapley",
    "jordan_pennies",
]


@case(
    "catalogue.load",
    (1, 1000, 10_000),
    "{:,} small games",
    covers=[f"catalogue.{name}" for name in ["names", *SMALL_GAMES]],
)
def load(count: int) -> Call:
    names = [SMALL_GAMES[n % len(SMALL_GAMES)] for n in range(count)]
    return Call(lambda: list(map(ip.catalogue.load, names)))


def shares(agents: int, actions: int) -> np.ndarray:
    return np.random.default_rng(agents).dirichlet(np.full(actions, 5), agents)


@case("design_game", (3, 1000, 3162), SQUARE, covers=["DesignedGame"])
def designed_pair(size: int) -> Call:
    return Call(partial(ip.design_game, shares(2, size)))


@case("design_game, a network", (4, 10_000, 100_000), AGENTS, covers=["DesignedNetwork"])
def designed_network(agents: int) -> Call:
    target = shares(agents, 3)
    return Call(lambda: ip.design_game(target).unique)


def reading_nfg(size: int, outcomes: bool) -> Call:
    ip.write_game(ip.Game(cents(2, size, size)), "game.nfg", outcomes=outcomes)
    rivals = gambit(
        lambda pygambit: Rival(
            "pygambit",
            lambda: pygambit.read_nfg("game.nfg"),
            lambda ours, theirs: same_payoffs(ours, theirs.to_arrays(float)),
        )
    )
    return Call(lambda: ip.read_game("game.nfg"), rivals if size < 500 else [])


def writing_nfg(size: int, outcomes: bool) -> Call:
    payoffs = cents(2, size, size)
    ip.write_game(ip.Game(payoffs), "given.nfg")

    def rival(pygambit: object) -> Rival:
        theirs = pygambit.read_nfg("given.nfg")
        return Rival(
            "pygambit",
            lambda: theirs.to_nfg("theirs.nfg"),
            lambda *_: same_payoffs(ip.read_game("ours.nfg"), ip.read_game("theirs.nfg").payoffs),
        )

    return Call(
        lambda: ip.write_game(ip.Game(payoffs), "ours.nfg", outcomes=outcomes),
        gambit(rival) if size < 500 else [],
    )


nfg_files = [
    case(f"{name}, .nfg{form}", (3, 200, 632), SQUARE)(partial(build, outcomes=bool(form)))
    for name, build in [("read_game", reading_nfg), ("write_game", writing_nfg)]
    for form in ["", " of outcomes"]
]


def reading_matrix(make: Callable[..., np.ndarray], size: int) -> Call:
    import pandas as pd

    names = [f"action {n}" for n in range(size)]
    pd.DataFrame(make(size, size), names, names).to_csv("game.csv")

    def with_pandas() -> np.ndarray:
        matrix = pd.read_csv("game.csv", index_col=0).to_numpy()
        return np.stack([matrix, -matrix])

    rival = Rival("pandas", with_pandas, same_payoffs)
    return Call(lambda: ip.read_game("game.csv", zero_sum=True), [rival])


matrices = [
    case(f"read_game, a CSV matrix of {name}", (3, 316, 1000), SQUARE)(
        partial(reading_matrix, make)
    )
    for name, make in [("decimals", cents), ("floats", normal)]
]


@case("read_game, a CSV of pairs", (3, 200, 632), SQUARE)
def reading_pairs(size: int) -> Call:
    import pandas as pd

    def with_pandas() -> np.ndarray:
        cells = pd.read_csv("game.csv", index_col=0).stack()
        pairs = cells.str.strip("()").str.split(",", expand=True).astype(float)
        return pairs.to_numpy().T.reshape(2, size, size)

    ip.write_game(ip.Game(cents(2, size, size)), "game.csv")
    return Call(lambda: ip.read_game("game.csv"), [Rival("pandas", with_pandas, same_payoffs)])


@case("read_game, xlsx", (3, 100, 316), SQUARE)
def reading_workbook(size: int) -> Call:
    import pandas as pd

    pd.DataFrame(cents(size, size)).to_excel("game.xlsx")
    return Call(
        lambda: ip.read_game("game.xlsx", zero_sum=True),
        [
            Rival(
                "pandas",
                lambda: pd.read_excel("game.xlsx", index_col=0, engine="calamine"),
                same_matrix,
            )
        ],
    )


@case("read_game, npz", (3, 1000, 3162), SQUARE)
def reading_archive(size: int) -> Call:
    def with_numpy() -> np.ndarray:
        with np.load("game.npz") as archive:
            return archive["payoffs"]

    ip.write_game(ip.Game(normal(2, size, size)), "game.npz")
    return Call(lambda: ip.read_game("game.npz"), [Rival("NumPy", with_numpy, same_payoffs)])


@case("read_game, a typed matrix", (3, 100, 316), SQUARE)
def reading_typed(size: int) -> Call:
    text = "; ".join(" ".join(map(str, row)) for row in cents(size, size).tolist())
    return Call(
        lambda: ip.read_game(text, zero_sum=True),
        [Rival("NumPy", lambda: np.matrix(text), same_matrix)],
    )


@case("read_game, a network in JSON", (10, 1000, 10_000), AGENTS)
def reading_network(agents: int) -> Call:
    ip.write_game(ip.NetworkGame.zero_sum(*network(agents)), "game.json")
    return Call(lambda: ip.read_game("game.json"))


@case("read_game, a quadratic game in JSON", (3, 200, 632), SQUARE)
def reading_quadratic(size: int) -> Call:
    jacobian = cents(size, size) + 100 * np.eye(size)
    Path("game.json").write_text(json.dumps({"kind": "quadratic", "jacobian": jacobian.tolist()}))
    return Call(lambda: ip.read_game("game.json"))


@case("write_game, CSV", (3, 200, 632), SQUARE)
def writing_pairs(size: int) -> Call:
    payoffs = normal(2, size, size)
    return Call(lambda: ip.write_game(ip.Game(payoffs), "game.csv"))


@case("write_game, npz", (3, 1000, 3162), SQUARE)
def writing_archive(size: int) -> Call:
    return Call(partial(ip.write_game, ip.Game(normal(2, size, size)), "game.npz"))


@case("write_game, a network in JSON", (10, 1000, 10_000), AGENTS)
def writing_network(agents: int) -> Call:
    return Call(partial(ip.write_game, ip.NetworkGame.zero_sum(*network(agents)), "game.json"))


def ensemble(rows: int) -> ip.Trajectory:
    """Runs of a 5×5 game whose table has about this many rows."""
    save = min(rows // 10, 100)
    runs = math.ceil(rows / (10 * save))
    game, rule = ip.Game(normal(2, 5, 5)), ip.rules.Replicator()
    return ip.simulate(game, rule, "random", 1, save=save, runs=runs, seed=0)


@case("trajectory_table", (100, 1_000_000, 10_000_000), ROWS)
def table(rows: int) -> Call:
    return Call(partial(ip.trajectory_table, ensemble(rows)))


@case("write_trajectory, CSV", (100, 100_000, 1_000_000), ROWS)
def writing_table(rows: int) -> Call:
    import pandas as pd

    def same_files(*_: object) -> bool:
        return pd.read_csv("ours.csv").equals(pd.read_csv("theirs.csv"))

    frame = pd.DataFrame(ip.trajectory_table(run := ensemble(rows)))
    return Call(
        partial(ip.write_trajectory, run, "ours.csv"),
        [Rival("pandas", lambda: frame.to_csv("theirs.csv", index=False), same_files)],
    )


@case("write_trajectory, npz", (100, 100_000, 1_000_000), ROWS)
def writing_run(rows: int) -> Call:
    return Call(partial(ip.write_trajectory, ensemble(rows), "run.npz"))


@case("read_trajectory", (100, 100_000, 1_000_000), ROWS)
def reading_run(rows: int) -> Call:
    ip.write_trajectory(ensemble(rows), "run.npz")
    return Call(lambda: ip.read_trajectory("run.npz"))
