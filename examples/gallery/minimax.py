"""The minimax theorem at work: exponential weights, and boosting."""

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import load_breast_cancer

import interplay as ip
from examples.gallery.exhibit import Exhibit


def exponential_weights() -> Exhibit:
    payoffs = np.array([[3, -1], [-2, 1]])
    game, horizons = ip.Game.zero_sum(payoffs), np.geomspace(10, 10**4, 13).round().astype(int)
    # The rate depends on the horizon, so each horizon is a run of its own.
    runs = [ip.simulate(game, ip.rules.ExponentialWeights(), steps=int(t)) for t in horizons]
    gaps = [run.average_nash_gap[-1] for run in runs]
    bounds = 2 * np.ptp(payoffs) * np.sqrt(np.log(2) / (2 * horizons))
    last = runs[-1]
    x, y = (average[-1] for average in last.average)

    figure = Figure(figsize=(9, 4), layout="constrained")
    ax = figure.subplots()
    ax.loglog(horizons, [run.nash_gap[-1] for run in runs], "s-", label="last round")
    ax.loglog(horizons, gaps, "o-", label="time averages")
    ax.loglog(horizons, bounds, "k--", label="bound for the averages")
    ax.set(xlabel="rounds T", ylabel="duality gap")
    figure.legend(loc="outside right center", frameon=False)
    return Exhibit(
        "exponential-weights",
        "Minimax by exponential weights",
        """Two players with [no regret](no-regret.md) prove the minimax theorem by playing each
        other. The game is [[3, −1], [−2, 1]], and the table is for T = 10,000 rounds.""",
        figure,
        [
            ("Gap of the averages", f"At most {bounds[-1]:.6f}", f"{gaps[-1]:.6f}"),
            ("Sum of the regrets per round", "Equal to that gap", f"{last.regret[-1].sum():.6f}"),
            (
                "The value, 1/7 = 0.1429",
                "The averages bracket it",
                f"Between {(x @ payoffs).min():.4f} and {(payoffs @ y).max():.4f}",
            ),
            ("Gap of the last round", "Need not shrink", f"{last.nash_gap[-1]:.3f}"),
        ],
        "None. The bound is R √(2 ln n / T), for n actions and payoffs of range R.",
    )


def boosting_margins(rounds: int = 1000) -> Exhibit:
    X, y = load_breast_cancer(return_X_y=True)
    boost = ip.boosting.BoostClassifier
    model, widest = boost(n_estimators=rounds).fit(X, y), boost(algorithm="max-margin").fit(X, y)
    errors = 1 - np.array(list(model.staged_score(X, y)))
    fitted = int(np.argmax(errors == 0)) + 1
    early = boost(n_estimators=fitted).fit(X, y)

    figure = Figure(figsize=(11, 4), layout="constrained")
    curve, margins = figure.subplots(1, 2)
    steps = np.arange(1, len(errors) + 1)
    curve.semilogx(steps, errors, label="training error")
    curve.semilogx(steps, model.error_bounds_, "k--", label="bound")
    curve.set(xlabel="rounds", ylabel="share of examples")
    curve.legend(frameon=False)
    votes = {f"{fitted} rounds": early, f"{rounds:,} rounds": model, "maximum margin": widest}
    for name, vote in votes.items():
        ip.plot.margins(vote.margins(X, y), name=name, ax=margins)
    return Exhibit(
        "boosting-margins",
        "Boosting margins",
        """AdaBoost (Freund and Schapire 1997) plays a [zero-sum game](boosting.md) between examples
        and hypotheses. Here it fits stumps to scikit-learn's copy of the Wisconsin breast cancer
        data. Its least margin keeps growing after the training error is 0.""",
        figure,
        [
            (
                "Rounds in which the error exceeds Π 2√(ε(1 − ε))",
                "0",
                f"{np.sum(errors > model.error_bounds_)} of {len(errors):,}",
            ),
            (
                "Largest least margin, and twice the edge that every weighting admits",
                "Equal",
                f"{widest.margin_:.6f} and {widest.margin_bound_:.6f}",
            ),
            (
                f"AdaBoost's least margin after {fitted} rounds, and after {rounds:,}",
                "At most that",
                f"{early.margin_:.4f} and {model.margin_:.4f}",
            ),
        ],
        "None from the theorems. The data set is our choice, so no published curve is compared.",
    )
