"""Simulated leagues whose true ratings are known."""

import numpy as np
from scipy.special import expit

import interplay as ip
from interplay import Matches


def simulate_league(
    rng,
    agents,
    *,
    matches=None,
    per_pair=None,
    spread=1.0,
    draws=0.0,
    advantage=0.0,
    cyclic=0.0,
    band=0,
    window=0.0,
    division=0,
):
    """Random pairings, or a round robin with `per_pair`; returns Matches and strengths in logits.

    `draws` is the draw rate between equals, and `cyclic` the size of a rank-2 cyclic term.
    With `band`, agents meet only those that many places from them. With `window`, pairs meet
    ever less often as their gap exceeds it, but any pair may. With `division`, nine matches in ten
    are within groups of that size, whose members have a fifth of the spread.
    """
    strength = spread * rng.standard_normal(agents)
    if per_pair:
        first, second = np.tile(np.triu_indices(agents, 1), per_pair)
        swap = rng.random(len(first)) < 0.5
        first, second = np.where(swap, second, first), np.where(swap, first, second)
    elif band:
        strength.sort()
        first = rng.integers(agents - 1, size=matches)
        second = np.minimum(first + rng.integers(1, band + 1, size=matches), agents - 1)
    elif window:
        odds = np.exp(-np.abs(strength[:, None] - strength) / window) + 0.01
        np.fill_diagonal(odds, 0)
        first, second = np.divmod(
            rng.choice(odds.size, matches, p=odds.ravel() / odds.sum()), agents
        )
    elif division:
        strength = strength[::division].repeat(division) + spread / 5 * rng.standard_normal(agents)
        first, among = (
            rng.integers(agents, size=matches),
            np.where(rng.random(matches) < 0.9, division, agents),
        )
        second = first // among * among + (first + rng.integers(1, among)) % among
    else:
        first = rng.integers(agents, size=matches)
        second = (first + rng.integers(1, agents, size=matches)) % agents
    u, v = rng.standard_normal((2, agents))
    twist = cyclic * (u[first] * v[second] - v[first] * u[second]) / np.sqrt(2)
    expected = expit(strength[first] - strength[second] + advantage + twist)
    drawn = 4 * draws * expected * (1 - expected)
    luck = rng.random(len(first))
    score = (luck < expected - drawn / 2) / 2 + (luck < expected + drawn / 2) / 2
    names = [f"agent{i:05}" for i in range(agents)]
    ones = np.ones(len(first))
    return Matches.from_totals(names, first, second, ones, score, score**2, True), strength


def coverage(result, strength):
    """For each rated agent, whether its interval holds its true rating."""
    centre = np.bincount(result.group, strength) / np.bincount(result.group)
    truth = 1000 + 400 / np.log(10) * (strength - centre[result.group])
    return ((result.low <= truth) & (truth <= result.high))[~np.isnan(result.low)]


def true_win_rates(rng, agents, cyclic=0.0, deviation=0.0):
    """Ratings, a cyclic term of rank 2 and each pair's own deviation, all in log-odds."""
    strength, u, v = rng.standard_normal((3, agents))
    half = strength[:, None] + cyclic * np.outer(u, v) / np.sqrt(2)
    half += deviation * np.triu(rng.standard_normal((agents, agents)))
    return expit(half - half.T)


def play_at_random(rng, rates, count):
    """Decisive matches between random pairs."""
    size = len(rates)
    first = rng.integers(size, size=count)
    second = (first + rng.integers(1, size, size=count)) % size
    score = 1.0 * (rng.random(count) < rates[first, second])
    names = [f"agent{i:05}" for i in range(size)]
    return Matches.from_totals(names, first, second, np.ones(count), score, score)


def share_coverage(rng, agents, count, cyclic, alpha):
    """Whether each interval of α-rank, and of Nash weights, holds the truth to within 0.001.

    NaN for agents with under 1% both in truth and at the top of their interval.
    """
    rates = true_win_rates(rng, agents, cyclic, deviation=0.3 * cyclic)
    board, game = ip.rank(play_at_random(rng, rates, count), alpha=alpha), ip.Game.symmetric(rates)
    truth = np.array([ip.alpharank(game, alpha).mass, ip.nash_average(game).weights])
    low = np.array([board.alpharank_low, board.nash_low])
    high = np.array([board.alpharank_high, board.nash_high])
    held = (low - 1e-3 <= truth) & (truth <= high + 1e-3)
    return np.where(np.maximum(truth, high) > 0.01, held, np.nan)
