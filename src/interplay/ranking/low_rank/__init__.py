"""The linear algebra of a low-rank matrix that is known at some entries, shared by two fitters.

`completion` takes any matrix in any units, and finds one best fit by least squares. `model` takes
win rates with their counts, and finds a posterior, with ratings, a link and each pair's doubt.
"""
