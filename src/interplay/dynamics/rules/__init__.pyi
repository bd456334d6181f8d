from .custom import CustomFlow as CustomFlow
from .custom import CustomGrowth as CustomGrowth
from .regularised import FTRL as FTRL
from .regularised import BoltzmannQ as BoltzmannQ
from .regularised import Replicator as Replicator
from .revision import BrownVonNeumannNash as BrownVonNeumannNash
from .revision import Logit as Logit
from .revision import Smith as Smith
