"""The parts of the win-rate model; `interplay.ranking.win_rates` puts them together."""
