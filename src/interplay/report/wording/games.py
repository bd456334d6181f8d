"""What a game is, in a sentence."""

from interplay.core.errors import counted
from interplay.core.results import summary_of
from interplay.games.network import NetworkGame
from interplay.games.normal_form import Game
from interplay.games.quadratic import QuadraticGame


def game_sentence(game: Game | NetworkGame | QuadraticGame) -> str:
    """Its title or kind, and its size."""
    who, title = counted(game.n_players, "player"), " ".join(game.title.split())
    if isinstance(game, NetworkGame):
        return f"{' '.join(summary_of(game).title.split())}."
    if isinstance(game, QuadraticGame):
        return f"{title or 'Quadratic game'}: {who}, {counted(game.dimension, 'coordinate')}."
    size = f"{'one population' if game.one_population else who}, {'×'.join(map(str, game.sizes))}"
    return f"{title or 'Game'}: {size} actions."
