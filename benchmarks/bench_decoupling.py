"""Decoupling of all pairs against NumPy's matrix powers, and of one source in a sparse game."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import shortest_path

from benchmarks.harness import Row, timed
from interplay.analysis.decoupling.verdicts import decoupling
from interplay.games.quadratic import QuadraticGame

PLAYERS, SIZE, STEP = 200, 5, 0.01
DIMENSION = PLAYERS * SIZE
SPARSE_PLAYERS = 10_000


def by_powers(J: np.ndarray) -> np.ndarray:
    """The theorem as it is written, with a threshold on each block of each power."""
    W, players = np.eye(len(J)) - STEP * J, len(J) // SIZE
    power, largest = np.eye(len(J)), np.zeros_like(W)
    for _ in range(len(J) - 1):
        power = W @ power
        np.maximum(largest, np.abs(power), out=largest)
    return largest.reshape(players, SIZE, players, SIZE).max(axis=(1, 3)) < 1e-12


def linked(rng: np.random.Generator, players: int = PLAYERS) -> np.ndarray:
    """Each player hears three others, at random."""
    blocks = (rng.random((players, players)) < 3 / players) | np.eye(players, dtype=bool)
    mask = np.kron(blocks, np.ones((SIZE, SIZE)))
    return rng.normal(size=mask.shape) * mask + 10 * np.eye(len(mask))


def cancelling(rng: np.random.Generator, whole: bool) -> np.ndarray:
    """The first 60 players cannot move the last 60, though all are densely linked by the rest.

    Half of the middle coordinates carry the disturbances, and the last players hear only the
    other half. A change of basis then mixes the two.
    """
    shape, half, middle = (DIMENSION, DIMENSION), DIMENSION // 2, slice(300, 700)
    J = rng.integers(-9, 10, shape).astype(float) if whole else rng.normal(size=shape)
    J[half:, :half] = 0
    basis = np.eye(DIMENSION)
    if whole:
        basis[middle, middle] = np.kron([[1, 1], [1, -1]], np.eye(200)) / np.sqrt(2)
        return np.rint(2 * basis.T @ J @ basis) / 10 + 50 * np.eye(DIMENSION)
    basis[middle, middle] = np.linalg.qr(rng.normal(size=(400, 400)))[0]
    return basis.T @ J @ basis + 50 * np.eye(DIMENSION)


def dense_games(rng: np.random.Generator) -> dict[str, np.ndarray]:
    return {
        "random links": linked(rng),
        "cancelling in floats": cancelling(rng, whole=False),
        "cancelling exactly": cancelling(rng, whole=True),
    }


def sparse_games(rng: np.random.Generator) -> dict[str, sparse.csr_array]:
    count = SPARSE_PLAYERS
    own = sparse.eye_array(count, format="csr")
    links = sparse.random_array((count, count), density=5 / count, rng=rng, format="csr")
    return {"random links": own + links, "a chain": own + sparse.eye_array(count, k=-1) / np.pi}


def two_halves(rng: np.random.Generator) -> sparse.csr_array:
    """The first player moves two copies of a network, and the last hears their difference."""
    count, one = SPARSE_PLAYERS // 2 - 1, sparse.eye_array(1)
    half = sparse.eye_array(count) + sparse.random_array((count, count), density=3 / count, rng=rng)
    told, heard = (sparse.random_array((count, 1), density=0.002, rng=rng) for _ in range(2))
    rows = [[one, None, None, None], [told, half, None, None], [told, None, half, None]]
    return sparse.block_array([*rows, [None, heard.T, -heard.T, one]], format="csr")


def run() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    games = dense_games(rng)
    # The rival takes most of a minute, and does the same dense products whatever the entries.
    rival_seconds, theirs = timed(partial(by_powers, games["random links"]), budget=0, warm=False)
    planted = np.zeros((PLAYERS, PLAYERS), bool)
    planted[-60:, :60] = True
    for kind, J in games.items():
        seconds, ours = timed(
            lambda J=J: decoupling(QuadraticGame(J, sizes=[SIZE] * PLAYERS), STEP), budget=0.5
        )
        oracle, expected = (
            ("the threshold", theirs) if kind == "random links" else ("what was planted", planted)
        )
        check = (
            f"{ours.decoupled.sum():,} pairs decoupled, {(ours.decoupled & ours.has_path).sum():,} "
            f"by cancellation; {oracle} differs on {(expected != ours.decoupled).sum():,}"
        )
        work = f"decoupling, all pairs of 200 players of size 5, {kind}"
        yield Row(work, seconds, "NumPy matrix powers", rival_seconds, check)
    for kind, J in sparse_games(rng).items():
        seconds, ours = timed(lambda J=J: decoupling(QuadraticGame(J), STEP, sources=0), budget=0.5)
        hops = shortest_path(J.T, unweighted=True, indices=0)  # positive weights cannot cancel
        wrong = (ours.first_step[:, 0] != np.where(np.isinf(hops), 0, hops + 1)).sum()
        check = f"{wrong} first steps differ from the graph's distances"
        yield Row(f"decoupling, one source of 10,000 players, {kind}", seconds, check=check)
    J = two_halves(rng)
    seconds, ours = timed(lambda: decoupling(QuadraticGame(J), STEP, sources=0), budget=0.5)
    check = f"for the last player, {ours.verdict(SPARSE_PLAYERS - 1, 0).explanation}"
    yield Row("decoupling, one source of 10,000 players, two halves", seconds, check=check)
