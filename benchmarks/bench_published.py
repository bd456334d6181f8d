"""The experiments of Du et al. (2021) on α-rank from few entries, with baselines beside them.

Each experiment is a function that yields `Result`s. The baselines are:

- *uniform guess*: every agent gets the same mass, from no matches at all;
- *mean payoff*: α-rank of the ladder given by each agent's mean payoff in OptEval's own matches;
- *uniform*: the method of that name in `evaluate`, with as many matches.
"""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.harness import Row
from interplay.core.arrays import Floats
from interplay.evaluation.opteval_payoffs import opteval
from interplay.evaluation.runner import evaluate
from interplay.games import catalogue
from interplay.games.normal_form import Game
from interplay.ranking.alpharank import alpharank
from interplay.ranking.completion.spectrum import game_rank

# Their licences keep these games out of the repository. Without them, their rows are skipped.
METAGAMES = Path(__file__).resolve().parents[2] / "shared" / "data" / "metagames"
PUBLISHED_ALPHA = 0.001
WIN_RATE_ALPHA = 2
TIE = 1e-10

Masses = Mapping[str, Floats]
Metric = Callable[[Floats, Floats], float]


@dataclass(frozen=True)
class Result:
    """One setting, run once for each seed. `errors[metric][method]` has an entry for each run."""

    game: str
    agents: int
    rank: int | None
    matches: int
    seconds: float
    errors: dict[str, dict[str, list[float]]]

    def medians(self, metric: str) -> str:
        """Each method's median error, with its worst in brackets if there were several runs."""
        each = (
            f"{name} {np.median(runs):.2g}" + f" ({max(runs):.2g})" * (len(runs) > 1)
            for name, runs in self.errors[metric].items()
        )
        return f"{metric}: {', '.join(each)}"


def largest_error(mass: Floats, truth: Floats) -> float:
    return float(np.abs(mass - truth).max())


def total_variation(mass: Floats, truth: Floats) -> float:
    return float(np.abs(mass - truth).sum() / 2)


def ranking_error(mass: Floats, truth: Floats) -> float:
    """The share of ordered pairs that are ranked oppositely."""
    ours, theirs = np.subtract.outer(mass, mass), np.subtract.outer(truth, truth)
    return float(np.mean((ours * theirs < 0) & (np.minimum(abs(ours), abs(theirs)) > TIE)))


METRICS: dict[str, Metric] = {
    "largest error": largest_error,
    "ranking error": ranking_error,
    "total variation": total_variation,
}


def mass_of(payoffs: Floats, alpha: float) -> Floats:
    return alpharank(Game.symmetric(payoffs), alpha).mass


def low_rank_game(agents: int, rank: int, seed: int) -> Floats:
    """M = UV with factors uniform on (-1, 1)."""
    rng = np.random.default_rng(seed)
    return rng.uniform(-1, 1, (agents, rank)) @ rng.uniform(-1, 1, (rank, agents))


def metagame(name: str) -> Floats | None:
    path = METAGAMES / f"{name}.npz"
    return np.load(path)["payoffs"].astype(float) if path.exists() else None


def blotto() -> Floats:
    """Ten soldiers on five fields, scaled to ±1."""
    payoffs = catalogue.blotto().payoffs[0]
    return payoffs / payoffs.max()


class Arena:
    """A `play` function that keeps each agent's totals. If `noisy`, payoffs are chances to win."""

    def __init__(self, payoffs: Floats, noisy: bool, seed: int) -> None:
        self.payoffs, self.noisy, self.rng = payoffs, noisy, np.random.default_rng([seed, 1])
        self.total, self.played = np.zeros((2, *payoffs.shape))

    def __call__(self, a: int, b: int) -> float:
        payoff = self.payoffs[a, b]
        result = float(self.rng.random() < payoff if self.noisy else payoff)
        self.total[a, b] += result
        self.played[a, b] += 1
        return result

    def baselines(self, alpha: float, pair_sum: float | None) -> Masses:
        """`pair_sum` is what mirrored payoffs add to, or None if the game is general."""
        total, played = self.total, self.played
        if pair_sum is not None:
            total, played = total + (pair_sum * played - total).T, played + played.T
        means = total / np.maximum(played, 1)
        earned, conceded = (means.sum(k) / np.maximum((played > 0).sum(k), 1) for k in (1, 0))
        lead = earned - conceded
        return {
            "mean payoff": mass_of(np.subtract.outer(lead, lead) / 2, alpha),
            "uniform guess": np.full(len(lead), 1 / len(lead)),
        }


def compare(
    game: str,
    games: Sequence[Floats],
    rank: int | None,
    matches: int,
    alpha: float,
    pair_sum: float | None,
    *,
    noisy: bool = False,
    rivals: Sequence[str] = (),
    **options: object,
) -> Result:
    """OptEval on each of `games`, and on win rates also the `rivals` among `evaluate`'s methods."""
    errors: dict[str, dict[str, list[float]]] = {metric: {} for metric in METRICS}
    agents, seconds = range(len(games[0])), []
    for seed, payoffs in enumerate(games):
        shared = {"budget": matches, "noisy": noisy, "alpha": alpha, "seed": seed}
        arena, start = Arena(payoffs, noisy, seed), time.perf_counter()
        if rivals:
            found = evaluate(arena, agents, method="opteval", rank=rank, **shared, **options)
        else:
            found = opteval(arena, agents, rank=rank, **shared, **options)
        seconds.append(time.perf_counter() - start)
        masses = {"OptEval": found.alpharank}
        for method in rivals:
            play = Arena(payoffs, noisy, seed)
            masses[method] = evaluate(play, agents, method=method, **shared).alpharank
        truth = mass_of(payoffs, alpha)
        for method, mass in {**masses, **arena.baselines(alpha, pair_sum)}.items():
            for name, metric in METRICS.items():
                errors[name].setdefault(method, []).append(metric(mass, truth))
    del errors["ranking error"]["uniform guess"]  # all ties, which are never opposite
    return Result(game, len(agents), rank, matches, float(np.median(seconds)), errors)


def exact_recovery(
    sizes: Sequence[int] = (50, 100, 150, 200),
    multiples: Sequence[float] = (0.4, 0.5, 0.6),
    runs: int = 5,
    completion: str = "gauss-newton",
) -> Iterator[Result]:
    """General rank-5 games from multiples of n·r·ln n entries."""
    for size in sizes:
        games = [low_rank_game(size, 5, seed) for seed in range(runs)]
        for multiple in multiples:
            entries = int(multiple * size * 5 * math.log(size))
            name = f"M = UV, {multiple}·n·r·ln n, {completion}"
            yield compare(name, games, 5, entries, PUBLISHED_ALPHA, None, completion=completion)


def recovered(result: Result) -> int:
    """The runs that meet the published criterion: a largest error of at most 10⁻⁴/n."""
    return sum(e <= 1e-4 / result.agents for e in result.errors["largest error"]["OptEval"])


def alphastar(
    ranks: Sequence[int | None] = (2, 8, 32, None),
    shares: Sequence[float] = (0.2, 0.4, 0.8),
    runs: int = 2,
) -> Iterator[Result]:
    """Error against entries on 100 of the AlphaStar league's agents, at α = 2 on win rates."""
    if (payoffs := metagame("alphastar_sub100")) is not None:
        games = [0.5 + payoffs / 2] * runs
        for rank in ranks:
            for share in shares:
                pairs = round(share * math.comb(len(payoffs), 2))
                name = f"AlphaStar, {share:.0%} of entries"
                yield compare(name, games, rank, pairs, WIN_RATE_ALPHA, 1, rivals=["uniform"])


def real_games(shares: Sequence[float] = (0.2, 0.4)) -> Iterator[Result]:
    """Blotto and the parity game at α = 0.001. One match gives an entry and its mirror image."""
    cases = [("Blotto", blotto(), (16, 50), 1), ("Parity", metagame("parity_3move"), (14,), 3)]
    for game, payoffs, ranks, runs in cases:
        for rank in ranks if payoffs is not None else ():
            for share in shares:
                pairs = round(share * math.comb(len(payoffs), 2))
                name = f"{game}, {share:.0%} of entries"
                yield compare(name, [payoffs] * runs, rank, pairs, PUBLISHED_ALPHA, 0)


def noisy_games(runs: int = 2) -> Iterator[Result]:
    """OptEval-2 against ResponseGraphUCB on wins and losses, at α = 2 on win rates."""
    cases = []
    if (soccer := metagame("soccer10")) is not None:
        cases += [("Soccer", [soccer] * 3 * runs, rank, (1_000, 10_000)) for rank in (2, 4)]
    general = [low_rank_game(100, 2, seed) for seed in range(runs)]
    zero_sum = [0.5 + (m - m.T) / (2 * np.abs(m - m.T).max()) for m in general]
    cases.append(("Noisy M = UV - V'U'", zero_sum, 4, (20_000, 100_000)))
    rivals = ["rg-ucb", "uniform"]
    for game, games, rank, budgets in cases:
        for budget in budgets:
            yield compare(game, games, rank, budget, WIN_RATE_ALPHA, 1, noisy=True, rivals=rivals)


def ranks() -> Iterator[tuple[str, tuple[int, int], tuple[int, int], float]]:
    """Each game's name, its rank and k as found and as published, and the seconds taken."""
    table = [
        ("3-move parity 2", metagame("parity_3move"), (14, 9)),
        ("Blotto", blotto(), (50, 16)),
        ("Triangular", catalogue.triangular(1000).payoffs[0], (1000, 137)),
        ("Kuhn poker", metagame("kuhn_poker"), (64, 24)),
    ]
    for name, payoffs, published in table:
        if payoffs is not None:
            start = time.perf_counter()
            found = game_rank(payoffs)
            yield name, (found.rank, found.k), published, time.perf_counter() - start


def row(result: Result, *checks: str) -> Row:
    work = f"{result.game}, n = {result.agents}, r = {result.rank or 'chosen'}"
    return Row(f"{work}, {result.matches:,} matches", result.seconds, check="; ".join(checks))


def run() -> Iterator[Row]:
    for name, found, published, seconds in ranks():
        yield Row(f"Rank and k of {name}", seconds, check=f"{found}; published {published}")
    published = exact_recovery([100], [0.6, 0.8], completion="optspace")
    for results in (exact_recovery(), published):
        for result in results:
            runs = len(result.errors["largest error"]["OptEval"])
            met = f"within 10⁻⁴/n in {recovered(result)} of {runs}"
            yield row(result, met, result.medians("largest error"))
    for result in alphastar():
        yield row(result, result.medians("total variation"))
    for result in real_games():
        yield row(result, result.medians("largest error"), result.medians("ranking error"))
    for result in noisy_games():
        yield row(result, result.medians("total variation"))
