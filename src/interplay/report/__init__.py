"""One self-contained web page about match results or a game."""
