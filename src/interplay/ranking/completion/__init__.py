"""Low-rank completion of payoff matrices from some of their entries."""
