from .regularised import FTRL as FTRL
from .regularised import BoltzmannQ as BoltzmannQ
from .regularised import Replicator as Replicator
