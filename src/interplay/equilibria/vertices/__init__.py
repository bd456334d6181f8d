"""The exact search of best-reply polytopes, behind `nash_equilibria`."""
