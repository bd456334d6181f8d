"""Reproductions of published results. ``python -m examples.gallery docs`` regenerates the page."""
