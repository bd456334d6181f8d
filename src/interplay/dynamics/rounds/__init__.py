"""Play round by round: one loop for every discrete rule.

- `learner`: a `RoundRule` turns its settings into a first state and routines that see payoffs.
- `loop`: calls those for each cohort in turn, on a block of runs.
- `draws`: one random stream for each run and seat.
- `lulls`: skips the updates that cannot change an action.
- `driver`, `tallies`: set the loop up from a `Plan`, and replay it for each statistic that is read.
"""
