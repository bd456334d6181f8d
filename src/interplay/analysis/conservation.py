"""The energy that FTRL conserves in a zero-sum network, and whether play must recur.

The energy is ``H = Σ wᵢ Fᵢ(xᵢ*, yᵢ)``, a weighted sum of Fenchel couplings between an equilibrium
and the scores (Mertikopoulos, Papadimitriou and Piliouras 2018). With ``δ = x − x*``, its rate of
change is ``Σ wᵢ δᵢᵀ Aⁱʲ δⱼ``, in which the two terms of each balanced edge cancel.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from operator import itemgetter
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from interplay.core.arrays import Floats, Ints, sum_by
from interplay.core.errors import InputError, name_some
from interplay.core.progress import Progress, track
from interplay.core.results import Result, Summary
from interplay.dynamics.network.arena import NetworkArena
from interplay.dynamics.network.classes import accumulates, rule_rates
from interplay.dynamics.routine import in_pieces
from interplay.dynamics.rule import Rule
from interplay.dynamics.rules.regularised import FTRL
from interplay.dynamics.trajectory import Trajectory, require_trajectory
from interplay.equilibria.network_balance import Balance, balance
from interplay.equilibria.network_nash import Polymatrix
from interplay.equilibria.responses import require_game
from interplay.games.network import NetworkGame, check_expandable
from interplay.games.network_agents import one_or_each
from interplay.games.normal_form import Game

_WEIGHED_AT_ONCE = 1 << 18  # shares, between which Ctrl-C is heard


@dataclass(frozen=True, eq=False, repr=False)
class Conservation(Result):
    """What FTRL conserves in a game, whatever the regularisers.

    Attributes:
        conserved: Whether the `energy` is constant along every orbit.
        recurrent: Whether it follows that almost every orbit returns near its start again and
            again. That is not periodicity, and does not rule out chaos.
        reason: Why, in a sentence or two.
        weights: Each agent's weight in the energy, or None if no weights balance the edges.
        equilibrium: The strategies that the energy is measured from, or None.
        edge: The agents at the ends of an edge that forbids weights, alone or by closing `cycle`.
        cycle: The agents around a cycle that forbids them.
    """

    conserved: bool
    recurrent: bool
    reason: str
    weights: Floats | None = None
    equilibrium: Sequence[Floats] | None = None
    edge: tuple[int, int] | None = None
    cycle: tuple[int, ...] | None = None
    players: Sequence[str] = field(default=(), repr=False)

    def _summary(self) -> Summary:
        title = "Energy is conserved" if self.conserved else "Energy is not conserved"
        title += ", and play recurs" * self.recurrent
        if self.weights is None:
            return Summary(title, notes=[self.reason])
        rows = zip(self.players, self.weights, strict=True)
        return Summary(title, ["agent", "weight"], rows, [self.reason])


def conservation(
    game: NetworkGame | Game,
    rule: Rule | Sequence[Rule] | None = None,
    *,
    progress: Progress = False,
) -> Conservation:
    """Find the weights that make FTRL's energy constant, or the edge or cycle that forbids them.

    Args:
        game: A network, or a game of two populations.
        rule: FTRL or Replicator, or one for each agent. Only their rates matter.
        progress: True for a bar while an equilibrium is sought.
    """
    arena = ftrl_arena(game, rule)
    network = arena.game
    # Weights surely balance edges that are given as zero-sum, so a refusal need not wait for them.
    found = None if all(bundle.B is None for bundle in network.bundles) else balance(network)
    if found and found.weights is None:
        return _forbidden(network, found)
    with track(progress, "Solving") as report:
        polymatrix = Polymatrix(network, report)
        x = polymatrix.equilibrium(found)
    found = found or balance(network)
    parts = cast(Ints, found.parts)[network.groups]
    weights = _agent_weights(arena, found)
    conserved, recurrent = x is not None and polymatrix.levels(x), False
    if x is None:
        reason = (
            "Weights of both signs balance the edges, but there is no fully mixed equilibrium to "
            "measure an energy from."
        )
    elif not conserved:
        reason = "No equilibrium is fully mixed, so the energy can fall, but never rise."
    elif not x.all():
        reason = "The equilibrium is on the boundary, so the energy does not bound the scores."
    elif (opposed := np.flatnonzero(weights < 0)).size:
        ally = np.flatnonzero((parts == parts[opposed[0]]) & (weights > 0))[0]
        reason = (
            f"The weights of {network.describe_agent(ally)} and "
            f"{network.describe_agent(opposed[0])} differ in sign, so the energy bounds nothing."
        )
    else:
        recurrent = True
        reason = (
            "An equilibrium is fully mixed and the weights are positive, so scores are bounded."
        )
    point = None if x is None else arena.split(polymatrix.for_agents(x)[arena.stacked_rows])
    return Conservation(conserved, recurrent, reason, weights, point, players=network.players)


def energy(run: Trajectory, equilibrium: Any = None, weights: ArrayLike | None = None) -> Floats:
    """``Σ wᵢ Fᵢ(xᵢ*, yᵢ)`` at each saved time of a run of FTRL: ``(..., times)``.

    ``F(p, y) = h(p) + h*(y) − y·p`` is the Fenchel coupling. Under the entropy it is
    ``KL(p ‖ x)``. It comes from the scores, so it stays exact where a share is zero or underflows,
    and the Bregman distance between strategies does not.

    Args:
        run: From `simulate`, on a network or a game of two populations.
        equilibrium: One strategy for each agent; by default that of `conservation`.
        weights: One for all agents or one for each; by default those of `conservation`.
    """
    arena, shares, scores = ftrl_scores(run)
    game = arena.game
    if weights is None:
        found = balance(game)
        if found.weights is None:
            raise InputError(f"{_forbidden(game, found).reason} Give weights= to go on anyway.")
        weights = _agent_weights(arena, found)
    each = one_or_each(weights, game.n_players, "weights", game.describe_agent)
    if equilibrium is None:
        polymatrix = Polymatrix(game)
        if (x := polymatrix.equilibrium()) is None:
            raise InputError("No equilibrium is fully mixed. Give the one to measure from.")
        target = polymatrix.for_agents(x)[arena.stacked_rows]
    elif (target := arena.join(getattr(equilibrium, "strategies", equilibrium))).ndim > 1:
        raise InputError("The equilibrium is one strategy for each agent, not a batch of them.")

    flat = [own.reshape(-1, own.shape[-1]) for own in (shares, scores)]
    total, height = np.zeros(len(flat[0])), 1 + _WEIGHED_AT_ONCE // len(target)
    for some in (slice(first, first + height) for first in range(0, len(total), height)):
        blocks = map(arena.by_cohort, (target, *(own[some] for own in flat)))
        for cohort, p, x, y in zip(arena.cohorts, *blocks, strict=True):
            q, own = getattr(cohort.rule, "index", 1.0), each[np.asarray(cohort.populations)]
            with np.errstate(invalid="ignore"):  # an unplayed action may score minus infinity
                total[some] += np.where(own == 0, 0.0, own * _coupling(p, x, y, q)).sum(axis=-1)
    return total.reshape(scores.shape[:-1])


def ftrl_arena(
    game: NetworkGame | Game, rule: Rule | Sequence[Rule] | None, to_expand: bool = False
) -> NetworkArena:
    """Check a game and its rules. Two populations become a network with one edge.

    With `to_expand`, a game that is too large for its `link_matrix` is refused at once.
    """
    if not isinstance(game, NetworkGame):
        require_game(game)
    if to_expand:
        check_expandable(game.payoffs.size if isinstance(game, Game) else game.n_link_payoffs)
    if isinstance(game, Game):
        if len(game.sizes) != 2:
            raise InputError(
                "Conservation laws need a network or two populations."
                + (" Use Game([A, A.T])." if game.one_population else "")
            )
        game = NetworkGame([(0, 1)], *game.payoffs, actions=game.actions, players=game.players)
    arena = NetworkArena(game, FTRL() if rule is None else rule)
    _require_ftrl(arena)
    return arena


def ftrl_scores(run: Trajectory) -> tuple[NetworkArena, Floats, Floats]:
    """Check a run; return its arena as a network's, and its strategies and scores as profiles."""
    require_trajectory(run)
    arena = run.arena
    if isinstance(arena, NetworkArena):
        _require_ftrl(arena)
        return arena, run.profiles, run.state_profiles
    network = ftrl_arena(arena.game, [cohort.rule for cohort in arena.cohorts])
    reorder = partial(in_pieces, itemgetter(network.stacked_rows))
    return network, reorder(run.profiles), reorder(run.state_profiles)


def _require_ftrl(arena: NetworkArena) -> None:
    if not accumulates(arena):
        raise InputError("Conservation laws need FTRL or Replicator for everyone.")


def _agent_weights(arena: NetworkArena, found: Balance) -> Floats:
    """The groups' weights over the agents' rates, and positive where a part's all can be."""
    groups = arena.game.groups
    weights = cast(Floats, found.weights)[groups] / (arena.game.rates * rule_rates(arena))
    parts = cast(Any, found.parts)[groups]
    return np.asarray(
        np.where(sum_by(parts, np.maximum(weights, 0.0))[parts] > 0, weights, -weights)
    )


def _forbidden(game: NetworkGame, found: Balance) -> Conservation:
    link, agents = cast(int, found.link), np.cumsum(game.group_widths) - game.group_widths
    first, second = agents[game.links[link]].tolist()
    if found.cycle is None:
        reason = f"No weights make {game.describe_link(link)} zero-sum."
    else:
        names = name_some((game.players[agent] for agent in found.cycle), 12)
        reason = f"The edges around the cycle {names} ask for weights that contradict each other."
    return Conservation(False, False, reason, edge=(first, second), cycle=found.cycle)


def _coupling(p: Floats, x: Floats, y: Floats, q: float) -> Floats:
    """``F(p, y)`` for ``(..., actions, members)`` scores y and the shares x that they choose.

    q is the index of the regulariser in the Tsallis family, whose member at 1 is the entropy.
    """
    behind = y.max(axis=-2, keepdims=True) - y
    if q == 1:  # h*(y) is the top score less the logarithm of its share
        behind[..., p == 0] = 0.0
        pairing = np.einsum("...am,am->...m", behind, p)
        return np.asarray((p * _logarithm(p)).sum(axis=-2) + pairing - np.log(x.max(axis=-2)))
    at_p, at_x = (z * np.expm1((q - 1) * _logarithm(z)) / (q * (q - 1)) for z in (p, x))
    return np.asarray((at_p - at_x + np.where(x == p, 0.0, behind * (p - x))).sum(axis=-2))


def _logarithm(shares: Floats) -> Floats:
    """With 0 for a share of 0, which will multiply it."""
    return np.log(np.where(shares > 0, shares, 1.0))
