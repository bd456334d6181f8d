"""Matrix games: pivoting, an interior-point method, their warm starts and their certificate."""
