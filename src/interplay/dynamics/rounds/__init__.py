"""Play round by round: one loop for every discrete rule.

A `RoundRule` turns its settings into a `Learner`: a first state and two routines, which see
payoffs and never the game (`learner`). The loop calls them for each cohort in turn, on a block of
runs (`loop`), and draws actions from one random stream for each run and seat (`draws`). The driver
sets the loop up from a `Plan`, and replays it for each statistic that is read (`driver`, `tallies`).
"""
