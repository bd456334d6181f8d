"""Online learning, approachability and boosting."""

from functools import partial

import numpy as np

import interplay as ip
from benchmarks.wide.case import Call, Case, Rival, case
from benchmarks.wide.games import normal

EXAMPLES = "{:,} examples"
ROUNDS = "{:,} rounds"


def online(payoffs: np.ndarray) -> Call:
    rate = 0.05

    def ours() -> np.ndarray:
        learner = ip.OnlineLearner(payoffs.shape[1], ip.rules.ExponentialWeights(rate))
        for earned in payoffs:
            learner.update(earned)
        return learner.strategy

    def by_hand() -> np.ndarray:
        from scipy.special import softmax

        totals = np.zeros(payoffs.shape[1])
        for earned in payoffs:
            totals += earned
            strategy = softmax(rate * totals)
        return strategy

    return Call(ours, [Rival("a SciPy loop", by_hand, np.allclose)])


@case("OnlineLearner", (100, 10_000, 100_000), "{:,} rounds of 10 actions")
def few_actions(rounds: int) -> Call:
    return online(np.random.default_rng(0).random((rounds, 10)))


@case("OnlineLearner, many actions", (100, 20_000, 200_000), "100 rounds of {:,} actions")
def many_actions(actions: int) -> Call:
    return online(np.random.default_rng(0).random((100, actions)))


@case("VectorGame", (3, 150, 323), "regrets of {0}×{0}")
def regrets(size: int) -> Call:
    return Call(partial(ip.VectorGame.regrets, normal(size, size)))


def projecting(name: str, *arguments: object) -> Case:
    @case(f"targets.{name}", (3, 1_000_000, 10_000_000), "{:,} coordinates")
    def build(size: int) -> Call:
        return Call(partial(getattr(ip.targets, name)(*arguments).project, normal(size)))

    return build


simple_targets = [
    projecting("Box", -1, 1),
    projecting("Orthant"),
    projecting("Ball", 0, 1),
    projecting("Projection", np.zeros_like),
]


@case("targets.Polytope", (5, 3000, 30_000), "{:,} faces", covers=["targets.Target"])
def polytope(faces: int) -> Call:
    from scipy.optimize import LinearConstraint, minimize

    H, point = normal(faces, 20), 5 * normal(20)

    def with_scipy() -> np.ndarray:
        return minimize(
            lambda z: (((z - point) ** 2).sum() / 2, z - point),
            np.zeros(20),
            jac=True,
            method="SLSQP",
            constraints=LinearConstraint(H, ub=1),
        ).x

    rivals = [Rival("SciPy", with_scipy, partial(np.allclose, atol=1e-4))]
    return Call(partial(ip.targets.Polytope(H, np.ones(faces)).project, point), rivals)


@case("targets.Polytope, a hull", (5, 30_000, 300_000), "{:,} points")
def hull(points: int) -> Call:
    return Call(partial(ip.targets.Polytope.hull, normal(points, 4)))


@case("approachable", (3, 300, 3000), "{:,} actions against 5", covers=["Approachability"])
def deciding(actions: int) -> Call:
    # Each of the opponent's actions has a reply in the target, but few replies serve many.
    payoffs = normal(actions, 5, 4)
    return Call(partial(ip.approachable, payoffs - payoffs.mean(axis=0), ip.targets.Orthant(0.01)))


@case("approach", (10, 500, 5000), ROUNDS, covers=["Approach"])
def steering(rounds: int) -> Call:
    return Call(partial(ip.approach, normal(10, 10, 3), ip.targets.Ball(0, 0.1), rounds=rounds))


@case("approach, regrets", (10, 500, 5000), ROUNDS)
def matching(rounds: int) -> Call:
    game = ip.VectorGame.regrets(normal(30, 30))
    return Call(partial(ip.approach, game, ip.targets.Orthant(), rounds=rounds))


def hypotheses(examples: int, count: int) -> np.ndarray:
    """The boosting game of hypotheses that are right 60% of the time."""
    return np.where(np.random.default_rng(examples).random((examples, count)) < 0.6, 1.0, -1.0)


@case("boosting.max_margin", (10, 1000, 10_000), EXAMPLES, needs=32, covers=["boosting.MaxMargin"])
def max_margin(examples: int) -> Call:
    from scipy.optimize import linprog

    M = hypotheses(examples, min(examples, 100))

    def with_highs() -> float:
        count = M.shape[1]
        return -linprog(
            np.append(np.zeros(count), -1),
            np.column_stack([-M, np.ones(examples)]),
            np.zeros(examples),
            [np.append(np.ones(count), 0)],
            [1],
            [(0, None)] * count + [(None, None)],
        ).fun

    rival = Rival("HiGHS", with_highs, lambda ours, theirs: abs(ours.margin - theirs) < 1e-7)
    return Call(partial(ip.boosting.max_margin, M), [rival] if examples <= 1000 else [])


@case("boosting.adaboost", (10, 10_000, 100_000), EXAMPLES, covers=["boosting.BoostedVote"])
def adaboost(examples: int) -> Call:
    return Call(partial(ip.boosting.adaboost, hypotheses(examples, min(examples, 100))))


def table(examples: int, classes: int) -> tuple[np.ndarray, np.ndarray]:
    from sklearn.datasets import make_classification

    return make_classification(examples, 20, n_informative=10, n_classes=classes, random_state=0)


def fitting(classes: int, examples: int) -> Call:
    from sklearn.ensemble import AdaBoostClassifier

    X, y = table(examples, classes)
    rival = Rival(
        "scikit-learn",
        lambda: AdaBoostClassifier(random_state=0).fit(X, y),
        lambda ours, theirs: ours.score(X, y) > theirs.score(X, y) - 0.02,
    )
    return Call(lambda: ip.boosting.BoostClassifier().fit(X, y), [rival] * (examples <= 10_000))


classifiers = [
    case(f"boosting.BoostClassifier, {classes} classes", (100, 10_000, 100_000), EXAMPLES)(
        partial(fitting, classes)
    )
    for classes in (2, 10)
]


@case(
    "boosting.BoostClassifier, predict", (100, 50_000, 500_000), EXAMPLES, covers=["boosting.Stump"]
)
def predicting(examples: int) -> Call:
    from sklearn.ensemble import AdaBoostClassifier

    X, y = table(examples + 500, 2)
    ours = ip.boosting.BoostClassifier().fit(X[:500], y[:500])
    theirs = AdaBoostClassifier(random_state=0).fit(X[:500], y[:500])
    rival = Rival(
        "scikit-learn",
        lambda: theirs.predict(X[500:]),
        lambda mine, other: np.mean(mine == y[500:]) > np.mean(other == y[500:]) - 0.1,
    )
    return Call(lambda: ours.predict(X[500:]), [rival])


@case("boosting.BoostClassifier, max-margin", (20, 100, 1000), EXAMPLES, needs=100)
def widening(examples: int) -> Call:
    X = normal(examples, 10)
    model = ip.boosting.BoostClassifier(algorithm="max-margin")
    return Call(partial(model.fit, X, X[:, :3].sum(axis=1) > 0))
