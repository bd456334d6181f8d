"""Games, and a catalogue of well-known ones."""

lazy from . import catalogue as catalogue
