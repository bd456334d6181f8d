"""Games with known answers, and two oracles that share no code with the library."""

from fractions import Fraction

import numpy as np


def diamond(a=0.2, b=0.2, c=0.3, d=-0.3, w=(0.5, 0.5, 0.5, 0.5)):
    """The Jacobian for which steps of 1 give these edge weights and self-loops."""
    W = np.array([[w[0], 0, 0, 0], [a, w[1], 0, 0], [b, 0, w[2], 0], [0, c, d, w[3]]])
    return np.eye(4, dtype=int) - W


def planted(rng):
    """A small whole Jacobian and its sizes. Half have twins whose paths cancel, or nearly do."""
    sizes = rng.integers(1, 3, rng.integers(3, 6))
    if twins := rng.random() < 0.5:
        p, q = rng.choice(len(sizes), 2, replace=False)
        sizes[q] = sizes[p]
    owners = np.repeat(np.arange(len(sizes)), sizes)
    blocks = rng.random((len(sizes),) * 2) < 0.5
    blocks |= np.eye(len(sizes), dtype=bool)
    J = rng.integers(-2, 3, (len(owners),) * 2) * blocks[owners][:, owners]
    if twins:
        P, Q = owners == p, owners == q
        J[Q], J[:, Q] = J[P], -J[:, P]
        J[np.ix_(P, Q)] = J[np.ix_(Q, P)] = 0
        J[np.ix_(Q, Q)] = J[np.ix_(P, P)]
        if rng.random() < 0.3:
            J[Q, Q] += 1
    return J, sizes.tolist()


def impulses(J, sizes, steps, alternating=False, count=None):
    """Play the rule itself after a unit impulse on each coordinate: ``[step - 1, moved, hit]``.

    The arithmetic is that of the arguments: exact for Python integers and fractions.
    """
    size, bounds = len(J), np.cumsum([0, *sizes])
    x, noise = np.zeros((size, size), J.dtype), np.eye(size, dtype=int).astype(J.dtype)
    history = []
    for _ in range(count or size + 1):
        seen = x if alternating else x.copy()
        for step, low, high in zip(steps, bounds, bounds[1:], strict=False):
            x[low:high] = x[low:high] - step * (J[low:high] @ seen + noise[low:high])
        history.append(x.copy())
        noise = 0 * noise
    return np.array(history)


def first_steps(moved, sizes):
    """``[j, i]``: the first step at which `moved` is true in that block, or 0."""
    firsts = np.cumsum([0, *sizes[:-1]])
    blocks = np.logical_or.reduceat(np.logical_or.reduceat(moved, firsts, 1), firsts, 2)
    return np.where(blocks.any(axis=0), blocks.argmax(axis=0) + 1, 0)


def fractions(values):
    return np.vectorize(lambda value: Fraction(str(value)), [object])(values)


def rotation(rng, sizes):
    """An orthogonal matrix that mixes the coordinates within each group."""
    Q, bounds = np.zeros((sum(sizes),) * 2), np.cumsum([0, *sizes])
    for size, low in zip(sizes, bounds, strict=False):
        Q[low : low + size, low : low + size] = np.linalg.qr(rng.normal(size=(size, size)))[0]
    return Q
