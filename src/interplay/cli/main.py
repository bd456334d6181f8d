"""The entry point: it lists the verbs, and turns errors into short messages.

Verbs import the library inside their functions, so that ``--help`` does not wait for it.
"""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from interplay.cli import decouple, design, evaluate, game_source, rank, report, simulate, solve
from interplay.cli import next as next_matches
from interplay.core.errors import InputError, InterplayError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command("rank", epilog=rank.EXAMPLE)(rank.command)
app.command("next", epilog=next_matches.EXAMPLE)(next_matches.command)
app.command("evaluate", epilog=evaluate.EXAMPLE)(evaluate.command)
app.command("solve", cls=game_source.Command, epilog=solve.EXAMPLE)(solve.command)
app.command("simulate", cls=game_source.Command, epilog=simulate.EXAMPLE)(simulate.command)
app.command("design", epilog=design.EXAMPLE)(design.command)
app.command("decouple", epilog=decouple.EXAMPLE)(decouple.command)
app.command("report", cls=game_source.Command, epilog=report.EXAMPLE)(report.command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"interplay {version('interplay')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Rank, solve and simulate agents that play and learn against each other."""


def main() -> None:
    """Run the command. The exit status is 2 for a user's mistake, and 1 if a solver gives up."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a name's letters
    atexit.register(gc.freeze)  # a last collection of all that was imported is a tenth of a run
    try:
        app(prog_name="interplay")
    except InterplayError as error:
        from interplay.cli.terminal import complain

        complain(str(error))
        sys.exit(2 if isinstance(error, InputError) else 1)
