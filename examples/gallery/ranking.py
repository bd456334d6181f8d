"""α-rank from few entries."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

import interplay as ip
from benchmarks.bench_published import blotto, exact_recovery, recovered
from examples.gallery.exhibit import Exhibit

AGENTS = 100
COMPLETIONS = {"gauss-newton": "Gauss-Newton (our default)", "optspace": "OptSpace (as published)"}


def few_entries(multiples: Sequence[float] = (0.3, 0.4, 0.5, 0.6, 0.8), runs: int = 5) -> Exhibit:
    figure = Figure(figsize=(9, 4), layout="constrained")
    ax, rows = figure.subplots(), []
    ax.axvspan(0.4, 0.6, color="0.92", label="published range")
    for (completion, name), marker in zip(COMPLETIONS.items(), "os", strict=True):
        results = list(exact_recovery([AGENTS], multiples, runs, completion))
        errors = [result.errors["largest error"] for result in results]
        ax.semilogy(multiples, [np.median(e["OptEval"]) for e in errors], marker=marker, label=name)
        counts = (f"{recovered(r)} at {m}" for r, m in zip(results, multiples, strict=True))
        measure = f"Games recovered out of {runs}, by multiple of n·r·ln n: {name}"
        rows.append((measure, "0.4 to 0.6 needed", ", ".join(counts)))
    for baseline, style in (("uniform guess", "--"), ("mean payoff", "-.")):
        medians = [np.median(e[baseline]) for e in errors]
        ax.semilogy(multiples, medians, style, color="0.4", label=baseline)
    ax.axhline(1e-4 / AGENTS, color="black", ls=":", label="recovered: 10⁻⁴/n")
    ax.set(xlabel="entries, as a multiple of n·r·ln n", ylabel="largest error of a mass (median)")
    figure.legend(loc="outside right center", frameon=False)

    for name, payoffs, published in (
        ("Blotto", blotto(), "50, 16"),
        ("the triangular game", ip.catalogue.triangular(1000), "1000, 137"),
    ):
        found = ip.game_rank(payoffs)
        rows.append((f"Rank and k of {name}", published, f"{found.rank}, {found.k}"))
    return Exhibit(
        "few-entries",
        "α-rank from few entries",
        f"""Du, Yan, Chen, Wang and Zhang (2021) [complete a payoff matrix](few-matches.md) of rank
        r from O(n·r·ln n) entries, and take its α-rank. These are their random games, with
        n = {AGENTS}, r = 5 and α = 0.001.""",
        figure,
        rows,
        """The method and the range follow the authors' presentation and code, not the paper's text.
        We spread the entries evenly over rows and columns, where they draw most of them uniformly.
        The low end of the range is too few for us, and our own OptSpace needs more entries than our
        default. Their k is inferred to be the fewest singular values that make up 80% of the sum.
        We do not have their errors on real games; `python -m benchmarks published` gives ours.""",
    )
