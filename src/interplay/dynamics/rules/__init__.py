"""Learning rules, for `simulate`. Each holds settings only, and can be reused."""

lazy from .best_response import BestResponse as BestResponse
lazy from .best_response import ContinuousFictitiousPlay as ContinuousFictitiousPlay
lazy from .custom import CustomFlow as CustomFlow
lazy from .custom import CustomGrowth as CustomGrowth
lazy from .custom_round import CustomRound as CustomRound
lazy from .fictitious import FictitiousPlay as FictitiousPlay
lazy from .fictitious import SmoothFictitiousPlay as SmoothFictitiousPlay
lazy from .gradient import GradientPlay as GradientPlay
lazy from .gradient import Noise as Noise
lazy from .no_regret import ExponentialWeights as ExponentialWeights
lazy from .no_regret import RegretMatching as RegretMatching
lazy from .no_regret import UnconditionalRegretMatching as UnconditionalRegretMatching
lazy from .regularised import FTRL as FTRL
lazy from .regularised import BoltzmannQ as BoltzmannQ
lazy from .regularised import Replicator as Replicator
lazy from .reinforcement import Arthur as Arthur
lazy from .reinforcement import Cross as Cross
lazy from .reinforcement import ErevRoth as ErevRoth
lazy from .reinforcement import QLearning as QLearning
lazy from .revision import BrownVonNeumannNash as BrownVonNeumannNash
lazy from .revision import Logit as Logit
lazy from .revision import Smith as Smith

__all__ = [name for name in dir() if not name.startswith("_")]
