"""What ``interplay solve`` and ``interplay simulate`` do with a quadratic game."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from interplay.cli.equilibria import print_result
from interplay.cli.terminal import print_json, print_sentences
from interplay.cli.typed import numbers, player
from interplay.core.errors import InputError, counted, quote
from interplay.core.results import plain
from interplay.dynamics.gradient.trajectory import GradientTrajectory
from interplay.dynamics.rule import Rule
from interplay.dynamics.rules.gradient import GradientPlay, Noise
from interplay.games.quadratic import QuadraticGame
from interplay.report.wording.quadratic import Solution

DEFAULT_STEPS = 1_000


def solve(game: QuadraticGame, notes: Sequence[str], as_json: bool) -> None:
    """Print the equilibrium or why there is none, and the steps at which play finds it."""
    solution = Solution(game)
    found = solution.equilibrium
    if as_json:
        about = {"notes": notes, "potential": game.is_potential, "equilibrium": found}
        more = {"reason": solution.reason, "states": solution.states, "steps": solution.steps}
        return print_json(plain(_about(game) | about | more))
    if found:
        print_result(found)
        print()
    return print_sentences(solution.sentences())


def gradient_rules(
    game: QuadraticGame,
    chosen: Sequence[Rule],
    step_size: str | None,
    alternating: bool,
    noise: Sequence[str],
) -> Rule | list[Rule]:
    """The ``rule`` of `simulate`, from those named by --rule and the options that add to them."""
    rules = list(chosen) or [GradientPlay()]
    if step_size is None and not (alternating or noise):
        return rules[0] if len(rules) == 1 else rules
    if len(rules) > 1 or not isinstance(rule := rules[0], GradientPlay):
        raise InputError("--step-size, --alternating and --noise go with one gradient-play rule.")
    if step_size is not None:
        steps = numbers(step_size, "--step-size")
        rule = replace(rule, step_size=steps[0] if len(steps) == 1 else steps)
    if noise:
        if rule.disturbance is not None:
            raise InputError("Give either --noise or the rule's disturbance.")
        rule = replace(rule, disturbance=dict(_noise(game, text) for text in noise))
    return replace(rule, alternating=alternating or rule.alternating)


def start_of(game: QuadraticGame, text: str) -> Any:
    """The ``start`` of `simulate`: random, one number for all coordinates, or every coordinate."""
    if text.strip().lower() == "random":
        return "random"
    parts = [numbers(part, "--start") for part in text.split(";")]
    if len(parts) == 1:
        return np.array(parts[0] * (game.dimension if len(parts[0]) == 1 else 1))
    if len(parts) != game.n_players:
        raise InputError(
            f"--start has {len(parts)} actions, for {counted(game.n_players, 'player')}. "
            "Separate them with semicolons, and their coordinates with commas."
        )
    return [
        part * (size if len(part) == 1 else 1) for part, size in zip(parts, game.sizes, strict=True)
    ]


def print_play(
    run: GradientTrajectory, about: Sequence[str], saved: Sequence[str], seed: int, as_json: bool
) -> None:
    """Say how play ended, between sentences on the game and on what was saved."""
    if as_json:
        return print_json(_play_document(run) | {"seed": seed})
    print_sentences(about)
    print_result(run)
    return print_sentences(saved)


def _play_document(run: GradientTrajectory) -> dict[str, Any]:
    """How play ended, ready for JSON. Numbers are means over the runs."""
    game = run.game
    ends, means = (
        own[..., -1, :].reshape(-1, game.dimension) for own in (run.profiles, run.average_profiles)
    )
    found = {
        "runs": len(ends),
        "steps": run.times[-1],
        "step_sizes": run.step_sizes,
        "alternating": run.alternating,
        "diverged": np.any(run.diverged),
        "overflow": run.overflow,
        "final": game.split(ends.mean(axis=0)),
        "average": game.split(means.mean(axis=0)),
        "gradient_norms": game.norms(game.gradients(ends)).mean(axis=0),
        "costs": None if len(game.without_cost) else game.costs(ends).mean(axis=0),
    }
    return dict(plain(_about(game) | found))


def _about(game: QuadraticGame) -> dict[str, Any]:
    return {"title": game.title, "players": game.players, "sizes": game.sizes}


def _noise(game: QuadraticGame, text: str) -> tuple[int, Noise]:
    """``PLAYER=SIZE``, where a player is a name, or a number from 1."""
    name, equals, size = map(str.strip, text.rpartition("="))
    if not equals or len(sizes := numbers(size, "--noise")) != 1:
        raise InputError(f"--noise takes PLAYER=SIZE, such as 1=0.5, not {quote(text)}.")
    return player(name, game.players, "--noise"), Noise(sizes[0])
