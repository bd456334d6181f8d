"""Choosing the matches that a ranking needs, running them, and keeping their results."""
