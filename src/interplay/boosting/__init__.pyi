from .classifier import BoostClassifier as BoostClassifier
from .finite import BoostedVote as BoostedVote
from .finite import MaxMargin as MaxMargin
from .finite import adaboost as adaboost
from .finite import max_margin as max_margin
from .stumps import Stump as Stump
