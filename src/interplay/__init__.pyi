from .core.errors import InputError as InputError
from .core.errors import InterplayError as InterplayError
from .core.errors import LimitError as LimitError
from .core.errors import SolverError as SolverError
from .games.normal_form import Game as Game
from .ranking.matches import Matches as Matches
