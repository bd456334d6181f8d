"""What a game is, in a sentence or a table."""

from interplay.core.errors import counted, quote
from interplay.core.results import summary_of
from interplay.equilibria.equilibrium import readable
from interplay.games.network import NetworkGame
from interplay.games.normal_form import Game
from interplay.games.quadratic import QuadraticGame
lazy from interplay.equilibria.survey import FEW_PAYOFFS


def game_sentence(game: Game | NetworkGame | QuadraticGame) -> str:
    """Its title or kind, and its size."""
    who, title = counted(game.n_players, "player"), " ".join(game.title.split())
    if isinstance(game, NetworkGame):
        return f"{' '.join(summary_of(game).title.split())}."
    if isinstance(game, QuadraticGame):
        return f"{title or 'Quadratic game'}: {who}, {counted(game.dimension, 'coordinate')}."
    size = f"{'one population' if game.one_population else who}, {'×'.join(map(str, game.sizes))}"
    return f"{title or 'Game'}: {size} actions."


def payoff_table(game: Game, most: int) -> tuple[str, list[str], list[list[str]]]:
    """A sentence on how to read it, the header and the rows, for two players' first actions."""
    down, across = (names[:most] for names in game.actions)
    seats = 1 if game.one_population else 2
    rows = [
        [name, *(payoff_cell(game, (i, j), seats) for j in range(len(across)))]
        for i, name in enumerate(down)
    ]
    key = (
        "Each cell is what the row's action earns against the column's."
        if game.one_population
        else f"{quote(game.players[0])} picks a row and {quote(game.players[1])} a column. "
        "Each cell gives their payoffs in that order."
    )
    return key, ["", *across], rows


def payoff_cell(game: Game, profile: tuple[int, ...], seats: int) -> str:
    """What the first `seats` players earn, in fractions if the game is small."""
    payoffs = game.exact_payoffs if game.payoffs.size <= FEW_PAYOFFS else game.payoffs
    return ", ".join(readable(own[profile]) for own in payoffs[:seats])
