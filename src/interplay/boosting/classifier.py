"""Boosting behind scikit-learn's estimator interface."""

import math
import numbers
import warnings
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import log_softmax, softmax

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.metrics import accuracy_score
    from sklearn.utils import check_random_state, get_tags
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "BoostClassifier needs scikit-learn 1.6 or later: pip install 'interplay[boost]'"
    ) from error

from interplay.boosting.examples import Examples, Table, check_label_types, weighted_examples
from interplay.boosting.learners import LearnerSearch, learner_ballots
from interplay.boosting.rounds import Rounds, boost, summable
from interplay.boosting.stumps import Stump, StumpSearch, stump_scores
from interplay.boosting.widening import MARGIN_GAP, widen
from interplay.core.arrays import Floats, as_count, sum_by
from interplay.core.errors import InputError, SolverError, counted, name_some
from interplay.core.progress import Progress, Report, track

ALGORITHMS = ("adaboost", "max-margin")


class BoostClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A weighted vote of weak classifiers, by AdaBoost or with the maximum margin.

    With several classes, stumps play AdaBoost.M2 (Freund and Schapire 1997), which weights each
    example against each wrong class. Other learners take only a weight for each example, and
    play SAMME. With two classes both are plain AdaBoost.

    Args:
        estimator: The weak learner; None for the built-in stumps. One whose ``fit`` has no
            ``sample_weight`` is fitted to a weighted resample.
        n_estimators: The most rounds of AdaBoost.
        learning_rate: Multiplies each of AdaBoost's steps.
        algorithm: ``"max-margin"`` goes on from AdaBoost's vote to the one whose least margin on
            the training set is largest, with as many voters as that takes.
        max_iter: The most subgames that ``"max-margin"`` solves before it raises `SolverError`.
        random_state: Seeds `estimator` and resampling. The built-in stumps use no randomness.

    Attributes:
        classes_: The labels that have positive weight, sorted.
        estimators_: The voters: each a `Stump`, or a fitted copy of `estimator`.
        estimator_weights_: Their weights.
        estimator_errors_: The weighted error in each round of AdaBoost.
        error_bounds_: A bound on the weighted training error after each round of AdaBoost.
        margin_: The least margin on the training set.
        margin_bound_: No vote has a larger least margin. It is below 1 only for ``"max-margin"``
            on the built-in stumps, where it certifies `margin_`.
        n_iter_: Rounds of AdaBoost tried, or subgames solved.
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 50,
        learning_rate: float = 1.0,
        algorithm: str = "adaboost",
        max_iter: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.algorithm = algorithm
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        progress: Progress = False,
    ) -> Self:
        """Learn the vote. A whole `sample_weight` is the same as that many copies of its row."""
        self._check_settings()
        self.__dict__.pop("estimators_", None)  # a fit that fails must not leave half a model
        examples = self._examples(X, y, sample_weight)
        self.classes_, count = examples.classes, len(examples.classes)
        search: StumpSearch | LearnerSearch
        if self.estimator is None:
            search, contests, guesses = StumpSearch(examples), count - 1, 2
        else:
            rng = check_random_state(self.random_state)
            search, contests, guesses = LearnerSearch(examples, self.estimator, rng), 1, count
        start, rounds = np.repeat(examples.weights, contests), int(self.n_estimators)
        with track(progress, "Boosting") as report:
            run = boost(search.best, start, rounds, report, float(self.learning_rate), guesses)
            self.estimator_errors_ = run.errors
            # One lost contest is enough to misjudge an example.
            self.error_bounds_ = np.minimum(contests * run.bounds, 1.0)
            self.n_iter_, self.margin_bound_ = max(len(run.steps), 1), 1.0
            voters, steps = run.hypotheses, run.steps
            if not voters:
                self._report_no_edge()
            elif self.algorithm == "max-margin":
                voters, steps = self._widest(search, run, len(examples.y), report)
        self.estimator_weights_ = summable(steps)
        scores = self._tally(voters, self.estimator_weights_, examples.X)
        self.margin_ = float(self._margins(scores, examples.y).min())
        self.estimators_ = voters
        return self

    def predict(self, X: Table) -> NDArray[Any]:
        """The class with the most votes; of several, the first."""
        return self._winners(self._scores(X))

    def decision_function(self, X: Table) -> Floats:
        """Each class's log-probability up to a constant; for two, the log-odds of the second."""
        return _decision(self._scores(X))

    def predict_proba(self, X: Table) -> Floats:
        """The probabilities at which the vote minimises the expected exponential loss."""
        return softmax(self._scores(X), axis=1)

    def predict_log_proba(self, X: Table) -> Floats:
        """The logarithm of `predict_proba`, finite even where that is 0."""
        return log_softmax(self._scores(X), axis=1)

    def staged_predict(self, X: Table) -> Iterator[NDArray[Any]]:
        """`predict` as each voter joins."""
        return map(self._winners, self._staged_scores(X))

    def staged_decision_function(self, X: Table) -> Iterator[Floats]:
        """`decision_function` as each voter joins."""
        return map(_decision, self._staged_scores(X))

    def staged_predict_proba(self, X: Table) -> Iterator[Floats]:
        """`predict_proba` as each voter joins."""
        return (softmax(scores, axis=1) for scores in self._staged_scores(X))

    def staged_score(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Iterator[float]:
        """Accuracy as each voter joins."""
        return (accuracy_score(y, p, sample_weight=sample_weight) for p in self.staged_predict(X))

    def margins(self, X: Table, y: ArrayLike) -> Floats:
        """The true class's share of the vote less its best rival's, from −1 to 1."""
        scores, labels = self._scores(X), np.ravel(y)
        if len(labels) != len(scores):
            raise InputError(f"X has {len(scores):,} rows, but y has {len(labels):,} labels.")
        matches = labels[:, None] == self.classes_
        if len(unknown := labels[~matches.any(axis=1)]):
            raise InputError(f"y has labels that fit never saw: {name_some(np.unique(unknown))}.")
        return self._margins(scores, matches.argmax(axis=1))

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of the vote, leaving out constant voters."""
        check_is_fitted(self)
        voters, steps = self.estimators_, self.estimator_weights_
        if voters and not isinstance(voters[0], Stump):
            shares = steps @ np.array([voter.feature_importances_ for voter in voters])
        else:
            features = np.array([stump.feature for stump in voters], np.int64)
            splits = np.isfinite([stump.threshold for stump in voters])
            shares = sum_by(features, steps * splits, self.n_features_in_)
        importances: Floats = shares / (shares.sum() or 1.0)
        return importances

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "estimators_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        if hasattr(self.estimator, "__sklearn_tags__"):
            accepted = get_tags(self.estimator).input_tags
            tags.input_tags.sparse, tags.input_tags.allow_nan = accepted.sparse, accepted.allow_nan
        return tags

    def _check_settings(self) -> None:
        as_count(self.n_estimators, "n_estimators")
        if self.max_iter is not None:
            as_count(self.max_iter, "max_iter")
        rate, learner = self.learning_rate, self.estimator
        if not (isinstance(rate, numbers.Real) and 0 < rate < math.inf):
            raise InputError(f"learning_rate must be a positive number, not {rate!r}.")
        if self.algorithm not in ALGORITHMS:
            raise InputError(
                f"algorithm is one of {name_some(ALGORITHMS)}, not {self.algorithm!r}."
            )
        methods = ("fit", "predict", "get_params")
        usable = not isinstance(learner, type) and all(hasattr(learner, name) for name in methods)
        if learner is not None and not usable:
            raise InputError(
                f"estimator must be a scikit-learn classifier or None, not {learner!r}. Give the "
                "number of rounds as n_estimators=."
            )

    def _validate(self, *data: Any, reset: bool) -> Any:
        finite = "allow-nan" if get_tags(self).input_tags.allow_nan else True
        return validate_data(
            self,
            *data,
            reset=reset,
            accept_sparse="csr",
            dtype=np.float64,
            ensure_all_finite=finite,
        )

    def _examples(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None) -> Examples:
        is_text = check_label_types(y)
        X, labels = self._validate(X, y, reset=True)
        if not is_text:  # text is always classes, and this would sort it
            check_classification_targets(labels)
        examples = weighted_examples(X, labels, sample_weight)
        if self.estimator is None:
            return examples.ordered(merge=True)
        # A learner may count rows, as for the least size of a leaf, so it gets the copies.
        return examples.spelled_out().ordered(merge=False)

    def _report_no_edge(self) -> None:
        if self.estimator is not None:
            raise InputError(
                "The weak learner is no better than a guess. Give a stronger estimator."
            )
        # Even the constant stump has no edge, so equal odds are the classes' true shares.
        _warn("No stump beats a guess, so all classes get equal odds. Try a tree as estimator.")

    def _widest(
        self, search: StumpSearch | LearnerSearch, run: Rounds, examples: int, report: Report
    ) -> tuple[list[Any], Floats]:
        """The voters of the maximum-margin vote, heaviest first, and their weights."""
        widest = widen(search, run, self.max_iter or math.inf, report)
        self.n_iter_ = widest.iterations
        if self.estimator is None:
            self.margin_bound_ = widest.ceiling
        if not widest.settled:
            raise SolverError(
                f"After {counted(widest.iterations, 'subgame')} the margin is {widest.margin:.3g}, "
                f"of at most {self.margin_bound_:.3g}. Raise max_iter, or leave it out."
            )
        if widest.margin <= MARGIN_GAP:
            # A margin of zero is had by a vote that cancels out, which predicts nothing.
            _warn("No vote fits every example, so AdaBoost's is kept. Try a stronger estimator.")
            return run.hypotheses, run.steps
        # Only the proportions are determined. Give the closest calls the odds of Laplace's rule.
        scale = math.log(examples + 1) / (2 * widest.margin)
        order = np.argsort(-widest.vote, kind="stable")
        return [widest.hypotheses[j] for j in order], scale * widest.vote[order]

    def _tally(self, voters: list[Any], steps: Floats, X: Table) -> Floats:
        """The weighted sum of the voters' ±1 ballots, ``(examples, classes)``."""
        if voters and isinstance(voters[0], Stump):
            return stump_scores(voters, steps, X)
        scores = np.zeros((X.shape[0], len(self.classes_)))
        for voter, step in zip(voters, steps, strict=True):
            scores += step * learner_ballots(voter, X, self.classes_)
        return scores

    def _scores(self, X: Table) -> Floats:
        check_is_fitted(self)
        X = self._validate(X, reset=False)
        return self._tally(self.estimators_, self.estimator_weights_, X)

    def _staged_scores(self, X: Table) -> Iterator[Floats]:
        check_is_fitted(self)
        X, scores = self._validate(X, reset=False), np.zeros(len(self.classes_))
        for voter, step in zip(self.estimators_, self.estimator_weights_[:, None], strict=True):
            scores = scores + self._tally([voter], step, X)
            yield scores

    def _winners(self, scores: Floats) -> NDArray[Any]:
        winners: NDArray[Any] = self.classes_[scores.argmax(axis=1)]
        return winners

    def _margins(self, scores: Floats, y: NDArray[np.intp]) -> Floats:
        own = np.arange(scores.shape[1]) == y[:, None]
        leads: Floats = scores[own] - np.where(own, -np.inf, scores).max(axis=1)
        return leads / (2 * float(self.estimator_weights_.sum()) or 1.0)


def _decision(scores: Floats) -> Floats:
    return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores.copy()


def _warn(message: str) -> None:
    warnings.warn(message, ConvergenceWarning, stacklevel=4)
