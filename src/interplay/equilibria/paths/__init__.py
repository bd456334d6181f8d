"""Paths that end at one equilibrium, and the polishing of their ends."""
