"""The verbs, and errors as short messages with an exit status.

Verbs import the library lazily, so that ``--help`` does not wait for it.
"""

import sys
from typing import Annotated, Any
lazy from importlib.metadata import version

import typer
from typer.core import TyperGroup

from interplay.cli import decouple, design, evaluate, game_source, rank, report, simulate, solve
from interplay.cli import next as next_matches
from interplay.core.errors import InputError, InterplayError
lazy from interplay.cli.terminal import complain

PIPE_CLOSED = 141  # what a shell reports of a program that SIGPIPE ends


class _Verbs(TyperGroup):
    def invoke(self, ctx: Any) -> None:
        """Give a closed pipe its own status. Typer's would be that of a solver that gave up."""
        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            raise typer.Exit(PIPE_CLOSED) from None


app = typer.Typer(
    cls=_Verbs,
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
        print(f"interplay {version('interplay')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Rank, solve and simulate agents that play and learn against each other."""


def run() -> int:
    """Run the verb that `sys.argv` names, and return the exit status."""
    try:
        app(prog_name="interplay", windows_expand_args=False)  # a name with a * is only a name
    except SystemExit as stop:
        return int(stop.code or 0)
    except InterplayError as error:
        return _fail(str(error), 2 if isinstance(error, InputError) else 1)
    except MemoryError:
        return _fail("Out of memory. Try a smaller input, or a machine with more.", 1)
    except OSError as error:
        if error.filename is not None:
            return _fail(f"Cannot use {error.filename}: {error.strerror}.", 2)
        return _fail(f"{error.strerror or error}.", 1)
    return 0


def _fail(message: str, status: int) -> int:
    complain(message)
    return status
