"""What every layer shares: errors, limits, result display, progress and compilation."""
