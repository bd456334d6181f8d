"""Boosting as a zero-sum game between examples and hypotheses.

Names are imported on first use, because only `BoostClassifier` needs scikit-learn.
"""

lazy from .classifier import BoostClassifier as BoostClassifier
lazy from .finite import BoostedVote as BoostedVote
lazy from .finite import MaxMargin as MaxMargin
lazy from .finite import adaboost as adaboost
lazy from .finite import max_margin as max_margin
lazy from .stumps import Stump as Stump

__all__ = [name for name in dir() if not name.startswith("_")]
