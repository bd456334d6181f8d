"""Linear algebra for the solvers: exact, free of units, or open to Ctrl-C."""
