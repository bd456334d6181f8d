"""The example that ships with the package."""

from pathlib import Path


def example_league() -> Path:
    """A log of matches among ten rock-paper-scissors bots, from ``examples/play_league.py``."""
    return Path(__file__).parents[1] / "data" / "league.csv"
