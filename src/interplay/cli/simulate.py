"""``interplay simulate``."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from interplay.cli import game_source, typed
from interplay.cli.pictures import check_picture, staged_picture
from interplay.cli.reading import Encoding
from interplay.core.errors import InputError, counted, name_some, quote
from interplay.io.output import check_output
lazy import interplay as ip
lazy from interplay.analysis.basins import coarsely, horizon, play_out
lazy from interplay.cli import quadratic
lazy from interplay.cli.learning import Findings
lazy from interplay.cli.rule_names import parse_rule, rule_list, spelt_rule
lazy from interplay.cli.terminal import print_json, print_sentences, saved
lazy from interplay.core.arrays import as_count
lazy from interplay.dynamics.plan import checked_starts
lazy from interplay.dynamics.simulate import arena_of
lazy from interplay.games.exact import exact_number
lazy from interplay.games.network import NetworkGame
lazy from interplay.games.normal_form import Game, Names
lazy from interplay.io.trajectories import check_format
lazy from interplay.report.wording.analysis import Analysis

EXAMPLE = "Example: interplay simulate hawk-dove --rule replicator --start 0.9,0.1"
# How many times are saved by default: the most for one run, and fewer as an ensemble grows.
SAVED_RANGE = (41, 1_001)
SAVED_NUMBERS = 500_000


def _list_rules(asked: bool) -> None:
    if asked:
        print(*rule_list(), sep="\n")
        raise Exit


def command(
    source: game_source.Source,
    second: game_source.Second = None,
    zero_sum: game_source.ZeroSum = False,
    symmetric: game_source.Symmetric = False,
    sheet: game_source.Sheet = None,
    encoding: Encoding = None,
    rule: Annotated[
        list[str] | None,
        Option(
            metavar="NAME[:SETTINGS]",
            help="Such as replicator (the default) or q-learning:rate=0.05,epsilon=0.1. Repeat it "
            "to give each player a rule.",
        ),
    ] = None,
    rules: Annotated[
        bool,
        Option(
            "--rules",
            callback=_list_rules,
            is_eager=True,
            help="List the rules and their settings.",
        ),
    ] = False,
    start: Annotated[
        str,
        Option(
            metavar="STRATEGIES",
            help='Such as "0.2,0.8; 1/3,2/3", or for any player an action\'s name or uniform. By '
            "default each run starts at random.",
            show_default=False,
        ),
    ] = "random",
    time: Annotated[
        float | None,
        Option(
            metavar="T",
            help="How long to play in continuous time; by default, until a pattern shows.",
        ),
    ] = None,
    steps: Annotated[
        float | None,
        Option(
            metavar="N",
            help="How many rounds to play; 10,000 by default, or 1,000 of gradient play.",
        ),
    ] = None,
    step_size: Annotated[
        str | None,
        Option(metavar="SIZES", help="In a quadratic game: one step, or one for each player."),
    ] = None,
    alternating: Annotated[
        bool, Option("--alternating", help="In a quadratic game: players move in turn.")
    ] = False,
    noise: Annotated[
        list[str] | None,
        Option(
            metavar="PLAYER=SIZE",
            help="In a quadratic game: add normal noise to a player's gradient. May be repeated.",
        ),
    ] = None,
    runs: Annotated[int, Option(min=1, metavar="N", help="How many runs.")] = 1,
    seed: Annotated[int, Option(min=0, metavar="N", help="For random starts and rules.")] = 0,
    save: Annotated[
        int | None, Option(min=9, metavar="N", help="How many evenly spaced times to keep.")
    ] = None,
    rtol: Annotated[
        float | None, Option(metavar="X", help="The accuracy of a rule in continuous time.")
    ] = None,
    analyse: Annotated[
        bool,
        Option(
            "--analyse",
            "--analyze",
            help="Also give what is conserved, the dimension, and a verdict on chaos.",
        ),
    ] = False,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the runs, as PNG, SVG or PDF.")
    ] = None,
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="FILE", help="Save the runs, as .csv or .npz.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Let the players of a game learn, and say where play went."""
    inputs = game_source.files(source, second)
    check_picture(plot, inputs)
    if out is not None:
        check_format(out)
        check_output(out, inputs)
        if plot is not None and plot.resolve() == out.resolve():
            raise InputError(f"{out} and {plot} are one file. Give --out and --plot one each.")
    chosen = [parse_rule(text) for text in rule or []]
    loaded = game_source.load(source, second, zero_sum, symmetric, sheet, encoding)
    game, (least, most) = loaded.game, SAVED_RANGE
    settings: dict[str, Any] = {
        "save": save or max(least, min(most, SAVED_NUMBERS // (runs * sum(game.sizes)))),
        "runs": runs if runs > 1 else None,
    }
    if isinstance(game, ip.QuadraticGame):
        if analyse:
            raise InputError("--analyse is for games with mixed strategies. Try interplay solve.")
        if time is not None or rtol is not None:
            raise InputError("Gradient play goes step by step. Give --steps, not --time or --rtol.")
        played = ip.simulate(
            game,
            quadratic.gradient_rules(game, chosen, step_size, alternating, noise or []),
            quadratic.start_of(game, start),
            steps=quadratic.DEFAULT_STEPS if steps is None else as_count(steps, "--steps"),
            **settings,
            seed=seed,
            progress=True,
        )
        saved = _save(played, out, plot)
        return quadratic.print_play(played, game_source.describe(loaded), saved, seed, as_json)
    if step_size is not None or alternating or noise:
        raise InputError(
            "--step-size, --alternating and --noise are for quadratic games. Other rules take "
            "their settings after their name: see --rules."
        )
    # Unlike the replicator, FTRL follows the regularisers that a network gives its agents.
    regularised = isinstance(game, ip.NetworkGame) and (game.regularisers != "entropy").any()
    chosen = chosen or [parse_rule("ftrl" if regularised else "replicator")]
    paired = len(chosen) == 2 or start.count(";") == 1
    if isinstance(game, ip.Game) and game.one_population and paired:
        game = ip.Game(game.exact_payoffs, game.actions, title=game.title)
        loaded.notes.append("Each player has a rule or a start, so they learn as two populations.")
    learners = chosen[0] if len(chosen) == 1 else chosen
    _check_length(game, learners, time, steps)
    settings |= coarsely(arena_of(game, learners)) if rtol is None else {"rtol": rtol}
    begin, rounds = _start(start, game), None if steps is None else as_count(steps, "--steps")
    run = play_out(game, learners, begin, time, rounds, **settings, seed=seed, progress=True)
    starts, _ = checked_starts(run.arena, begin, settings["runs"], seed)
    findings, names = Findings.of(run, starts), list(map(spelt_rule, chosen))
    analysis = None
    if analyse:
        analysis = Analysis(run, learners, time, rtol)
    saved = _save(run, out, plot, analysis)

    if as_json:
        alone = run.arena.meets_itself
        about = {"title": game.title, "one_population": alone, "notes": loaded.notes}
        about |= {"rules": names, "runs": runs, "seed": seed} | findings.document()
        return print_json(about | ({"analysis": analysis.document} if analysis else {}))
    end = run.times[-1]
    length = counted(end, "round") if run.times.dtype.kind == "i" else f"time {end:,.10g}"
    origin = "random starts" if runs > 1 else "a random start"
    origin = origin if start.strip().lower() == "random" else "the given start"
    plan = (
        f"{' against '.join(names)}: {counted(runs, 'run')} of {length} from {origin}, seed {seed}."
    )
    print_sentences([*game_source.describe(loaded), f"Rule {plan}"])
    findings.print()
    if analysis:
        print()
        print_sentences(analysis.sentences)
    return print_sentences(saved)


def _save(
    run: Any, out: Path | None, plot: Path | None, analysis: Analysis | None = None
) -> list[str]:
    """Write all the files that were asked for or none, and return a sentence for each."""
    with ExitStack() as staged:
        if plot is not None:
            figure = (
                ip.plot.analysis(run, analysis.spectrum, analysis.energies)
                if analysis
                else ip.plot.simulation(run)
            )
            staged.enter_context(staged_picture(figure, plot))
        if out is not None:
            ip.write_trajectory(run, out)
    return saved(out, plot)


def _check_length(
    game: Game | NetworkGame, learners: Any, time: float | None, steps: float | None
) -> None:
    """Refuse a length of play that does not suit the rule, in the words of the options."""
    usual = horizon(game, learners, None, None)
    if "steps" in usual and time is not None:
        raise InputError("This rule is played round by round. Give --steps, and not --time.")
    if "times" in usual and steps is not None:
        raise InputError("This rule runs in continuous time. Give --time, and not --steps.")
    if time is not None and not 0 < time < float("inf"):
        raise InputError(f"--time must be positive and finite, not {time:g}.")
    if steps is not None and steps < 10:
        raise InputError(f"Telling where play went takes 10 rounds or more, not {steps:g}.")


def _start(text: str, game: Game | NetworkGame) -> Any:
    """The ``start`` of `simulate`. One strategy serves every player."""
    if text.strip().lower() == "random":
        return "random"
    parts, populations = text.split(";"), len(game.sizes)
    if len(parts) not in (1, populations):
        raise InputError(
            f"--start has {len(parts)} strategies, for {counted(populations, 'population')}. "
            "Separate them with semicolons, and their shares with commas."
        )
    pairs = zip(parts * populations, game.actions[:populations], strict=False)
    return [_strategy(part.strip(), names) for part, names in pairs]


def _strategy(text: str, actions: Names) -> list[float]:
    for names in actions, [name.lower() for name in actions]:
        if (wanted := text if names is actions else text.lower()) in names:
            return [float(a == names.index(wanted)) for a in range(len(names))]
    if text.lower() == "uniform":
        return [1 / len(actions)] * len(actions)
    try:
        shares = [float(exact_number(item, "")) for item in typed.items(text)]
    except InputError, OverflowError:
        shares = []
    if len(shares) != len(actions):
        raise InputError(
            f"Cannot start from {quote(text)}. Give {len(actions)} shares with commas between "
            f"them, uniform, or one of {name_some(actions)}."
        )
    return shares
