"""Random networks, and small ones with known answers."""

import itertools

import numpy as np

from interplay import NetworkGame

MP = np.array([[1.0, -1.0], [-1.0, 1.0]])
RPS = np.array([[0.0, -1.0, 1.0], [1.0, 0.0, -1.0], [-1.0, 1.0, 0.0]])


def coins(*firsts):
    """Two-action strategies with these first probabilities."""
    return np.column_stack([firsts, 1 - np.array(firsts)])


def from_scores(*z):
    """Two-action strategies with these log odds."""
    return coins(*(1 / (1 + np.exp(-np.array(z)))))


def random_edges(rng, agents, bipartite=False):
    pairs = [p for p in itertools.combinations(range(agents), 2) if not bipartite or sum(p) % 2]
    kept = [(i, j) for i, j in pairs if j == i + 1 or rng.random() < 0.4]
    return np.array([rng.permutation(pair) for pair in kept])


def random_strategies(rng, sizes):
    return [rng.dirichlet(np.full(size, 4.0)) for size in sizes]


def balanced_network(rng, weights=None, bipartite=False, **options):
    """A network that `weights` make zero-sum but for offsets, and its fully mixed equilibrium."""
    agents = rng.integers(2, 7) if weights is None else len(weights)
    weights = np.ones(agents) if weights is None else weights
    edges, sizes = random_edges(rng, agents, bipartite), rng.integers(2, 5, agents)
    target = random_strategies(rng, sizes)
    A, B = [], []
    for i, j in edges:
        left, right = (np.eye(sizes[k]) - target[k][:, None] for k in (i, j))
        core = left.T @ rng.normal(size=(sizes[i], sizes[j])) @ right
        A.append(core / weights[i] + rng.normal(size=sizes[j]))
        B.append(-core / weights[j] + rng.normal(size=(sizes[i], 1)))
    return NetworkGame(edges, A, B, **options), target
