"""No-regret play as a tool: online learners, minimax by self-play, and approachability."""

lazy from . import targets as targets
