"""The Bayesian model of win rates, which `interplay.ranking.win_rates` puts together.

It gives the doubt about every pair, which `completion`, a plain fit to any matrix, does not.
"""
