"""Any scikit-learn classifier as the weak learner."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from interplay.boosting.examples import Examples, Table
from interplay.boosting.rounds import Reply, Signs
from interplay.core.arrays import Floats
from interplay.core.errors import InputError, name_some


def learner_ballots(fitted: Any, X: Table, classes: NDArray[Any]) -> Signs:
    """1 for the class that a fitted learner predicts and −1 for the rest, for each example."""
    predicted = np.asarray(fitted.predict(X)).reshape(-1, 1)
    chosen = predicted == classes
    if not (known := chosen.any(axis=1)).all():
        raise InputError(
            f"The weak learner predicted {name_some(predicted[~known][0])}, which is not one of "
            "the classes. Give a classifier as estimator."
        )
    return np.where(chosen, np.int8(1), np.int8(-1))


class LearnerSearch:
    """Replies to a weighting by fitting a copy of `estimator`, which need not find the best."""

    def __init__(self, examples: Examples, estimator: Any, rng: np.random.RandomState) -> None:
        self.examples, self.estimator, self.rng = examples, estimator, rng
        self.labels = examples.classes[examples.y]

    def best(self, weights: Floats) -> Reply:
        """Fit to a weighting of the examples; the column says which of them it gets right."""
        fitted, (X, y, _, classes) = self._fit(weights), self.examples
        return fitted, learner_ballots(fitted, X, classes)[np.arange(len(y)), y]

    def leading(self, weights: Floats, count: int) -> list[Reply]:
        """Fit to a weighting of the contests. One learner gives one reply, whatever `count`."""
        fitted = self._fit(weights.reshape(len(self.labels), -1).sum(axis=1))
        return [(fitted, self.column(fitted))]

    def column(self, fitted: Any) -> Signs:
        """The fitted learner's column of the game."""
        return self.examples.column(learner_ballots(fitted, self.examples.X, self.examples.classes))

    def _fit(self, weights: Floats) -> Any:
        learner, X = clone(self.estimator), self.examples.X
        seeded = [name for name in learner.get_params() if name.split("__")[-1] == "random_state"]
        learner.set_params(**{name: self.rng.randint(2**31 - 1) for name in seeded})
        if has_fit_parameter(learner, "sample_weight"):
            # Keep the total weight, against which a regularised learner sets its penalty.
            learner.fit(X, self.labels, sample_weight=weights * self.examples.weights.sum())
        else:
            drawn = self.rng.choice(len(weights), len(weights), p=weights / weights.sum())
            # Many learners refuse a sample that lacks a class.
            absent = np.setdiff1d(self.examples.y, self.examples.y[drawn])
            heaviest = [np.argmax(np.where(self.examples.y == k, weights, -1)) for k in absent]
            drawn = np.append(drawn, np.array(heaviest, np.int64))
            learner.fit(X[drawn], self.labels[drawn])
        return learner
