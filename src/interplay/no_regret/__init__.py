"""No-regret play as a tool: online learners, minimax by self-play, and approachability."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, ["targets"])
