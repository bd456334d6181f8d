"""Games, and a catalogue of well-known ones."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, ["catalogue"])
