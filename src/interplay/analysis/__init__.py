"""What learning comes to: rest points, the outcomes of runs, and basins of attraction."""
