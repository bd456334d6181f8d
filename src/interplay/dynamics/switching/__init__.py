"""The best-response flow, followed exactly from one switch of reply to the next.

While the replies b stay the same, play runs along the line ``(x + r b) / (1 + r)``, where
``r = e^Δt − 1``. What each action earns there is, but for a positive factor, a polynomial in r:
a linear one unless three or more players meet. A switch is a root of a difference of two of them.

`line` finds the polynomials and the next switch, `ties` chooses the replies there, `path` strings
the segments together and deals with switches that accumulate, and `driver` serves `simulate`.
"""
