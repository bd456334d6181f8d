"""Entropic FTRL on large networks, against diffrax and SciPy; and what reduction saves.

Rivals use their method of order 8, at a tolerance that gives up to twice our error, and
their set-up and compilation are free. The plain field is a sparse matrix times a softmax. A tuned
one is the fastest that we could write for the game in hand, in two unguarded log odds an agent.
"""

from collections.abc import Callable, Iterator
from functools import partial
from types import ModuleType

import numpy as np
from scipy import sparse
from scipy.integrate import solve_ivp
from scipy.special import softmax

from benchmarks.harness import Row, in_fresh_process, timed
from interplay import NetworkGame, rules, simulate

RPS = np.array([[0.0, -1.0, 1.0], [1.0, 0.0, -1.0], [-1.0, 1.0, 0.0]])
END, RTOL = 5.0, 1e-5
ATTEMPTS = 5

Solve = Callable[[float], np.ndarray]


def random_graph(agents: int, rng: np.random.Generator) -> np.ndarray:
    """Mean degree 8, with the edges in no order."""
    first, second = np.sort(rng.integers(agents, size=(4 * agents, 2))).T
    keys = rng.permutation(np.unique((first * agents + second)[first < second]))
    return np.column_stack(np.divmod(keys, agents))


def final(
    game: NetworkGame, start: np.ndarray, rtol: float = RTOL, **options: object
) -> np.ndarray:
    return simulate(game, rules.FTRL("entropy"), start, END, save=1, rtol=rtol, **options).final


def block_matrix(edges: np.ndarray, tables: np.ndarray, agents: int) -> sparse.csr_array:
    """Each end's table as a block of one matrix. In its vectors, the agent varies fastest."""
    own, other = np.concatenate([edges, edges[:, ::-1]]).T[..., None, None].astype(np.int32)
    rows, columns = np.indices(tables.shape[1:], np.int32) * agents
    entries = ((own + rows).ravel(), (other + columns).ravel())
    return sparse.csr_array((tables.ravel(), entries), (agents * len(tables[0]), agents * 3))


def shares(z: np.ndarray, xp: ModuleType = np) -> np.ndarray:
    """From log odds to ``(3, agents)`` shares, with no guard against overflow."""
    odds = xp.exp(z.reshape(2, -1))
    last = 1 / (1 + odds[0] + odds[1])
    return xp.stack([odds[0] * last, odds[1] * last, last])


def with_scipy(edges: np.ndarray, A: np.ndarray, start: np.ndarray, tuned: bool) -> Solve:
    agents, each = len(start), np.broadcast_to(A, (len(edges), 3, 3))
    tables, y = np.concatenate([each, -each.swapaxes(1, 2)]), np.log(start.T)
    if tuned:
        tables, y, choose = tables[:, :2] - tables[:, 2:], y[:2] - y[2], shares
    else:
        choose = lambda y: softmax(y.reshape(3, -1), axis=0)  # noqa: E731
    if tuned and A.ndim == 2:  # each agent's message to either kind of neighbour is made once
        own, other = np.concatenate([edges, edges[:, ::-1] + [0, agents]]).T.astype(np.int32)
        graph, ends = sparse.csr_array((np.ones(len(own)), (own, other))), tables[[0, -1]]
        graph.resize(agents, 2 * agents)

        def field(_: float, y: np.ndarray) -> np.ndarray:
            messages = ends.swapaxes(0, 1).reshape(4, 3) @ choose(y)
            return np.concatenate([graph @ row for row in messages.reshape(2, -1)])

    else:
        matrix = block_matrix(edges, tables, agents)

        def field(_: float, y: np.ndarray) -> np.ndarray:
            return matrix @ choose(y).ravel()

    def solve(tolerance: float) -> np.ndarray:
        end = solve_ivp(field, (0, END), y.ravel(), "DOP853", [END], rtol=1e-13, atol=tolerance)
        return choose(end.y[:, 0]).T

    return solve


def with_diffrax(edges: np.ndarray, A: np.ndarray, start: np.ndarray) -> Solve:
    import diffrax
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    z = np.log(start[:, :2] / start[:, 2:]).T.ravel()
    agents, ends = len(z) // 2, np.concatenate([edges, edges[:, ::-1]]).astype(np.int32)
    order = np.argsort(ends[:, 0])
    tables = np.array([A, -A.swapaxes(-1, -2)]).reshape(2, -1, 3, 3)
    tables = (tables[..., :2, :] - tables[..., 2:, :]).reshape(-1, 2, 3)
    own, other = ends[order].T
    if shared := A.ndim == 2:  # each agent's message to either kind of neighbour is made once
        other = other + agents * (order >= len(edges)).astype(np.int32)
    data = jax.device_put((own, other, tables if shared else tables[order]))

    def field(_: float, z: jax.Array, data: tuple) -> jax.Array:
        (own, other, tables), x = data, shares(z, jnp).T
        if shared:
            terms = (tables[:, None] * x[:, None]).sum(axis=-1).reshape(-1, 2)[other]
        else:
            terms = (tables * x[other][:, None]).sum(axis=-1)
        return jax.ops.segment_sum(terms, own, agents, indices_are_sorted=True).T.ravel()

    @jax.jit
    def end(z: jax.Array, data: tuple, tolerance: float) -> jax.Array:
        return diffrax.diffeqsolve(
            diffrax.ODETerm(field),
            diffrax.Dopri8(),
            t0=0.0,
            t1=END,
            dt0=None,
            y0=z,
            args=data,
            stepsize_controller=diffrax.PIDController(rtol=0.0, atol=tolerance),
            adjoint=diffrax.ForwardMode(),
        ).ys[0]

    compiled = end.lower(z, data, 1.0).compile()
    return lambda tolerance: shares(np.asarray(compiled(z, data, float(tolerance)))).T


def at_equal_accuracy(
    solve: Solve, tolerance: float, exact: np.ndarray, error: float
) -> tuple[float, float]:
    """The seconds and error of a rival's fastest run that is within twice our `error`.

    The search goes on from `tolerance`, until the rival is no more accurate than it need be.
    """
    passed = []
    for _ in range(ATTEMPTS):
        seconds, answer = timed(partial(solve, tolerance), budget=0, warm=False)
        if (theirs := np.abs(answer - exact).max()) < 2 * error:
            passed.append((seconds, theirs))
            if theirs > error:
                break
        tolerance *= 1.4 * error / theirs
    return min(passed)


def against_rivals(name: str, edges: np.ndarray, A: np.ndarray, start: np.ndarray) -> Iterator[Row]:
    game, tuned = NetworkGame.zero_sum(edges, A), with_scipy(edges, A, start, tuned=True)
    rivals = {  # each with the first tolerance to try
        "solve_ivp": (with_scipy(edges, A, start, tuned=False), 5.5e-9),
        "solve_ivp, tuned": (tuned, 1e-8),
        "diffrax, tuned": (with_diffrax(edges, A, start), 6e-8),
    }
    exact = tuned(1e-11)
    seconds, mine = timed(partial(final, game, start))
    error = np.abs(mine - exact).max()
    alone, same = timed(partial(final, game, start, threads=1), warm=False)
    check = "identical" if np.array_equal(mine, same) else "DIFFERENT"
    yield Row(f"FTRL on 10⁵ agents, {name}", seconds, "one thread", alone, check)
    for rival, (solve, tolerance) in rivals.items():
        rival_seconds, theirs = at_equal_accuracy(solve, tolerance, exact, error)
        check = f"error {error:.1e}, theirs {theirs:.1e}"
        yield Row(f"FTRL on 10⁵ agents, {name}", seconds, rival, rival_seconds, check)


def at_scale(agents: int) -> None:
    """Print the edges and seconds of a run to time 1 that saves 11 times, in a fresh process."""
    rng = np.random.default_rng(2)
    edges, start = random_graph(agents, rng), rng.dirichlet(np.ones(3), agents)
    final(NetworkGame.zero_sum([(0, 1)], RPS), start[:2])

    def play() -> None:
        simulate(NetworkGame.zero_sum(edges, RPS), rules.FTRL(), start, 1.0, save=11, rtol=RTOL)

    print(len(edges), timed(play, budget=0, warm=False)[0])


def layers(width: int, rng: np.random.Generator) -> tuple[NetworkGame, np.ndarray]:
    scales = rng.uniform(1, 4, (4, width)) / width
    return NetworkGame.layered(4, width, RPS, scales=scales), rng.dirichlet([3, 2, 1], 4 * width)


def run() -> Iterator[Row]:
    rng = np.random.default_rng(1)
    edges, start = random_graph(100_000, rng), rng.dirichlet(np.ones(3), 100_000)
    yield from against_rivals("one matrix", edges, RPS, start)
    matrices = rng.uniform(-1, 1, (len(edges), 3, 3))
    yield from against_rivals("a matrix for each edge", edges, matrices, start)

    for agents in (10_000, 100_000, 1_000_000):
        code = f"from benchmarks.bench_networks import at_scale; at_scale({agents})"
        printed, megabytes = in_fresh_process(code)
        links, seconds = map(float, printed.split())
        check = f"{1e6 * seconds / links:.1f} µs an edge, peak {megabytes:,.0f} MB"
        yield Row(f"build and simulate {agents:,} agents to time 1", seconds, check=check)

    game, start = layers(1_000, rng)
    listed = game.expanded()
    slow, exact = timed(partial(final, listed, start, 1e-10, reduce=False), warm=False)
    for name, same in (("as layers", game), ("found in its 3×10⁶ edges", listed)):
        seconds, mine = timed(partial(final, same, start, 1e-10))
        check = f"differ by {np.abs(mine - exact).max():.0e}"
        yield Row(f"4 layers of 1,000, {name}", seconds, "edge by edge", slow, check)

    game, start = layers(100_000, rng)
    seconds, mine = timed(partial(final, game, start, 1e-10), warm=False)
    slow, exact = timed(partial(final, game, start, 1e-10, reduce=False), warm=False)
    check = f"differ by {np.abs(mine - exact).max():.0e}"
    yield Row("4 layers of 10⁵: 3×10¹⁰ edges", seconds, "layer sums, unreduced", slow, check)
