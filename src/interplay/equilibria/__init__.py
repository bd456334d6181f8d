"""Solvers that find equilibria and certify them."""
