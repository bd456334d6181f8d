"""Pictures of results. Most take Matplotlib axes as ``ax=`` and return them."""

lazy from .approachability import approach as approach
lazy from .boosting import margins as margins
lazy from .chaos import analysis as analysis
lazy from .chaos import chaos_map as chaos_map
lazy from .chaos import energy as energy
lazy from .chaos import exponents as exponents
lazy from .chaos import section as section
lazy from .curves import gaps as gaps
lazy from .curves import regret as regret
lazy from .curves import time_series as time_series
lazy from .decoupling import game_graph as game_graph
lazy from .networks import network as network
lazy from .networks import raster as raster
lazy from .overview import simulation as simulation
lazy from .play import disturbed_play as disturbed_play
lazy from .play import gradient_play as gradient_play
lazy from .play import noise_response as noise_response
lazy from .portrait import basins as basins
lazy from .portrait import orbits as orbits
lazy from .portrait import phase_portrait as phase_portrait
lazy from .ranking import alpha_sweep as alpha_sweep
lazy from .ranking import intervals as intervals
lazy from .ranking import leaderboard as leaderboard
lazy from .ranking import shares as shares
lazy from .ranking import win_rates as win_rates
lazy from .sweeps import sweep as sweep

__all__ = [name for name in dir() if not name.startswith("_")]
