"""Sentences and cells that the command prints and the report shows alike."""
