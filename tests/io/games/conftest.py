import pytest

from interplay.io.games.reading import load_game


@pytest.fixture
def load(tmp_path):
    """Save a text under a name, and read it as a game with its notes."""

    def run(text, name="game.csv", **options):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_game(path, **options)

    return run
