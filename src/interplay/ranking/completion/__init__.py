"""Least-squares completion of any payoff matrix. For win rates and their doubt, see `model`."""
