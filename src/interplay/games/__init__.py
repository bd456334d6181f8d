"""Games, and a catalogue of well-known ones."""
