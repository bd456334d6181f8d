"""Prove quickly that copies of one part of a game cancel each other.

Sort the coordinates into classes that a disturbance moves alike, up to sign, and one that it never
moves. If every weight keeps to those classes, then so does every walk. They are found by colour
refinement, with integers modulo 2⁶⁴ for colours. That takes about as many rounds as the graph is
wide, where summing the walks takes a round for each coordinate.
"""

import itertools
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from interplay.analysis.decoupling.routes import EDGE_WORK
from interplay.analysis.decoupling.walks import Network
from interplay.core.arrays import Bools, Ints
from interplay.core.interrupts import interruptible

ROUNDS_BETWEEN_COUNTS = 16


def unmoved(network: Network, start: Ints, wanted: Bools) -> Bools:
    """The wanted nodes that symmetry shields from the coordinates `start`."""
    work = EDGE_WORK * len(network.entries)
    links = interruptible(partial(_links, network), work)

    def refined(colours: Ints) -> Ints:
        return _scrambled(_scrambled(colours) + links @ colours)

    colours, watched = np.zeros(len(network.nodes), np.int64), wanted[network.nodes].nonzero()[0]
    colours[start] = _scrambled(1 + start)
    for played in itertools.count(1):
        colours, before = interruptible(partial(refined, colours), work), colours
        if colours[watched].all():
            break
        if not played % ROUNDS_BETWEEN_COUNTS and _classes(colours) <= _classes(before):
            break
    return np.asarray(wanted & (np.bincount(network.nodes, colours != 0) == 0))


def _links(network: Network) -> Any:
    """The weights as unrelated integers, except that equal or opposite ones stay so."""
    starts, heads, _, weights, powers = network.weighted
    keys = np.zeros(len(heads), np.int64)
    for lane in weights.T:
        keys = _scrambled(keys + np.sign(lane).astype(np.int64) * np.abs(lane).view(np.int64))
    keys *= _scrambled(4 * powers + 2 * network.edges.instant + 1) | 1
    return sparse.csc_array((keys, heads, starts), shape=(len(network.nodes),) * 2)


def _scrambled(numbers: Ints) -> Ints:
    """A hash that keeps 0, and gives opposite numbers opposite values."""
    bits = np.abs(numbers).view(np.uint64)
    for _ in range(2):
        bits ^= bits >> 32
        bits *= 0x9E3779B97F4A7C15
    return np.asarray(np.sign(numbers) * bits.view(np.int64))


def _classes(colours: Ints) -> int:
    return int(np.count_nonzero(np.diff(np.sort(np.abs(colours)))))
