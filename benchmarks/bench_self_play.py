"""Self-play against textbook exponential weights and the exact solver, and online learning."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import sparse

import interplay as ip
from benchmarks.harness import Row, timed

PATIENCE = 20  # the textbook method is stopped after this multiple of our time
SPARSE_ACTIONS, PER_ACTION = 100_000, 10


def textbook(A: np.ndarray, patience: float) -> tuple[float, str]:
    """How long exponential weights ran, and how far it came."""

    def watch(digits: float, _: float | None) -> None:
        if time.perf_counter() - start > patience:
            raise TimeoutError(f"rival stopped at {10**-digits:.0e}, so the ratio is a lower bound")

    start, outcome = time.perf_counter(), "rival finished"
    try:
        ip.solve_zero_sum(A, method="exponential-weights", tol=1e-4, progress=watch)
    except TimeoutError as stop:
        outcome = str(stop)
    return time.perf_counter() - start, outcome


def sparse_game(rng: np.random.Generator, hubs: bool) -> sparse.csr_array:
    """Every row and column has a win and a loss, so that no pure strategy is safe.

    With entries spread evenly, even play is already within about 1e-4. Hubs take that away.
    """
    n = SPARSE_ACTIONS
    rows, columns = np.array([[rng.permutation(n) for _ in range(PER_ACTION)] for _ in range(2)])
    prizes = rng.uniform(0.1, 1, rows.shape) * np.resize([1, -1], (PER_ACTION, 1))
    if hubs:  # rows that often win, and columns that often do
        rows[2::2], columns[3::2] = (n * rng.random((2, PER_ACTION // 2 - 1, n)) ** 4).astype(int)
    return sparse.csr_array((prizes.ravel(), (rows.ravel(), columns.ravel())), shape=(n, n))


def share(A: np.ndarray | sparse.csr_array, x: np.ndarray, y: np.ndarray) -> float:
    return ((A @ y).max() - (x @ A).min()) / (A.max() - A.min())


def run() -> Iterator[Row]:
    rng = np.random.default_rng(3)
    for method in ("exact", "exponential-weights"):  # compile the rivals
        ip.solve_zero_sum(np.eye(300), method=method)
    ip.OnlineLearner(2).update([0, 1])

    A, work = rng.normal(size=(4000, 4000)), "zero-sum to 1e-4, 4,000×4,000"
    seconds, ours = timed(partial(ip.solve_zero_sum, A, method="self-play", tol=1e-4))
    gap = f"gap {share(A, *ours.strategies):.1e} of the range"
    waited, outcome = textbook(A, PATIENCE * seconds)
    yield Row(work, seconds, "textbook exponential weights", waited, f"{gap}; {outcome}")
    exact_seconds, exact = timed(partial(ip.solve_zero_sum, A), warm=False)
    check = f"{gap}; values differ by {abs(ours.payoffs[0] - exact.payoffs[0]):.0e}"
    yield Row(work, seconds, "our exact solver", exact_seconds, check)

    even = np.full(SPARSE_ACTIONS, 1 / SPARSE_ACTIONS)
    for kind, tol in (("hubs", 1e-4), ("hubs", 1e-6), ("even", 1e-6)):
        S = sparse_game(rng, kind == "hubs")
        solve = partial(ip.solve_zero_sum, S, method="self-play", tol=tol)
        seconds, ours = timed(solve, warm=False)
        check = (
            f"gap {share(S, *ours.strategies):.1e}, from {share(S, even, even):.1e} at the start"
        )
        work = f"zero-sum to {tol:.0e}, 10⁵×10⁵ with {S.nnz:,} entries, {kind}"
        yield Row(work, seconds, check=check)

    def learn(history: np.ndarray) -> ip.OnlineLearner:
        learner = ip.OnlineLearner(history.shape[1])
        for payoffs in history:
            _ = learner.strategy
            learner.update(payoffs)
        return learner

    seconds, learner = timed(partial(learn, rng.random((100_000, 10))))
    check = f"regret {learner.regret:.0f}, bound {learner.bound:.0f}"
    yield Row("online learner, 10⁵ rounds, 10 actions", seconds, check=check)
