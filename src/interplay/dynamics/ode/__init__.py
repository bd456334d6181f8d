"""The integrator: adaptive, with a step size for each run, and implicit where that pays."""
