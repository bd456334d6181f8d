"""Gradient play in quadratic games, on the engine's blocks, slices and saved steps.

Actions here are vectors and not mixtures, so there is no arena. A turn of alternating play needs
only the mover's gradient, where the loop in `rounds` would find everyone's payoffs again.

- `disturbances`: arrays, functions and noise all become a table of pushes for the next few steps.
- `descent`: takes those steps, for a block of runs.
- `driver`, `trajectory`: set that up from a call of `simulate`, and hold the result.
"""
