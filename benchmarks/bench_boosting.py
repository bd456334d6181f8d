"""Boosted stumps against scikit-learn's AdaBoost."""

from collections.abc import Iterator
from functools import partial

from sklearn import datasets
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import cross_val_score

from benchmarks.harness import Row, timed
from interplay.boosting import BoostClassifier

RIVAL = "scikit-learn"
ROUNDS = 200


def stump_rows(rows: int, features: int, rival_rounds: int = ROUNDS) -> Iterator[Row]:
    """The rival sorts the whole table anew in each round, so all its rounds cost alike."""
    X, y = datasets.make_classification(
        2 * rows, features, n_informative=features // 2, random_state=1
    )
    train, held_out = (X[:rows], y[:rows]), (X[rows:], y[rows:])
    seconds, ours = timed(partial(BoostClassifier(n_estimators=ROUNDS).fit, *train))
    work = f"fit {len(ours.estimators_)} stumps, {rows:,}×{features}"
    rival = AdaBoostClassifier(n_estimators=rival_rounds, random_state=0)
    rival_seconds, _ = timed(partial(rival.fit, *train), budget=0, warm=False)
    check = ""
    if rival_rounds < ROUNDS:
        rival_seconds *= ROUNDS / rival_rounds
        ours = BoostClassifier(n_estimators=rival_rounds).fit(*train)
        check = f"rival timed on {rival_rounds} rounds and scaled to {ROUNDS}; at {rival_rounds}, "
    check += f"held-out accuracy {ours.score(*held_out):.4f} against {rival.score(*held_out):.4f}"
    yield Row(work, seconds, RIVAL, rival_seconds, check)

    seconds, predicted = timed(partial(ours.predict, X[rows:]), budget=0.5)
    rival_seconds, expected = timed(partial(rival.predict, X[rows:]), budget=0.5, warm=False)
    work = f"predict with {len(ours.estimators_)} stumps, {rows:,}×{features}"
    check = f"{(predicted == expected).mean():.1%} of predictions agree"
    yield Row(work, seconds, RIVAL, rival_seconds, check)


def run() -> Iterator[Row]:
    for name in ("breast cancer", "wine", "digits"):
        X, y = getattr(datasets, f"load_{name.replace(' ', '_')}")(return_X_y=True)
        (seconds, ours), (rival_seconds, theirs) = (
            timed(partial(cross_val_score, model, X, y), budget=0.5)
            for model in (BoostClassifier(), AdaBoostClassifier(random_state=0))
        )
        check = f"accuracy {ours.mean():.4f} against {theirs.mean():.4f}"
        yield Row(f"boosting, five folds of {name}", seconds, RIVAL, rival_seconds, check)
    yield from stump_rows(20_000, 10)
    yield from stump_rows(100_000, 50, rival_rounds=30)
