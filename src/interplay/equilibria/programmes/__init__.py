"""Linear and entropy programmes over distributions, behind `correlated_equilibrium`."""
