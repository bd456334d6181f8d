from .ranking import alpha_sweep as alpha_sweep
from .ranking import intervals as intervals
from .ranking import leaderboard as leaderboard
from .ranking import win_rates as win_rates
