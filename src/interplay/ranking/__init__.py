"""From match results to a leaderboard."""
