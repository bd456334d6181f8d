"""`write_report` and `report_html`: choose the parts, work them out, and fill the template."""

import base64
import hashlib
import numbers
import os
import re
from collections.abc import Sequence
from importlib import metadata, resources
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup
from matplotlib import style

from interplay.core.arrays import Seed, as_generator
from interplay.core.errors import InputError
from interplay.core.progress import Progress, track
from interplay.core.results import printable
from interplay.games.network import NetworkGame
from interplay.games.normal_form import Game
from interplay.games.quadratic import QuadraticGame
from interplay.io.output import check_output, whole_file
from interplay.report.blocks import Bullets, Finding, Part, gather
lazy from interplay.ranking.leaderboard import Leaderboard, rank
lazy from interplay.ranking.matches import Matches
lazy from interplay.report import league, network, normal_form, quadratic
lazy from interplay.report.wording.games import game_sentence
lazy from interplay.report.wording.leaderboard import league_sentence

type AnyGame = Game | NetworkGame | QuadraticGame
type Subject = Matches | Leaderboard | AnyGame

# A browser would break such a cell after the minus of its exponent.
_NUMBER = re.compile(r"[-+.\de]+")


def write_report(
    subject: Subject,
    path: str | os.PathLike[str],
    *,
    title: str | None = None,
    notes: Sequence[str] = (),
    seed: Seed = 0,
    progress: Progress = False,
) -> None:
    """Save `report_html` as a ``.html`` file, whole or not at all."""
    check_page(target := Path(path))
    page = report_html(subject, title=title, notes=notes, seed=seed, progress=progress)
    with whole_file(target) as scratch:
        scratch.write_text(page, encoding="utf-8")


def check_page(path: Path, inputs: Sequence[Path] = ()) -> None:
    """Refuse, before any work, a path that is an input or that a browser would not open."""
    check_output(path, inputs)
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Cannot write {path}: a report is a web page, so end its name in .html.")


def report_html(
    subject: Subject,
    *,
    title: str | None = None,
    notes: Sequence[str] = (),
    seed: Seed = 0,
    progress: Progress = False,
) -> str:
    """One web page that needs no other file and no network.

    A part that is past a limit says so in the page, and the others still stand.

    Args:
        subject: Match results, a `Leaderboard` if `rank` needs options, or any kind of game.
        title: The heading; by default the game's title, or "Leaderboard".
        notes: Sentences on where the data came from, for the end of the page.
        seed: For intervals, the matches to play next, and random starts.
    """
    rng = as_generator(seed)
    # Every part starts from one number, so that it agrees with the verb of the same seed.
    seed = int(seed if isinstance(seed, numbers.Real) else rng.integers(2**32))
    source = [notes] if isinstance(notes, str) else list(notes)
    if isinstance(subject, AnyGame.__value__):
        heading, about, parts = _game_outline(subject, seed)
    else:
        board = _ranked(subject, seed, progress)
        heading, about, parts = _league_outline(board, seed)
        source += board.matches.notes
    if source:
        parts.append(("How the source was read", [Bullets(source)]))
    findings, sections = [], []
    # The page is the same whatever style the caller has set for their own plots.
    with track(progress, "Writing the report") as report, style.context("default"):
        for done, (name, work) in enumerate(parts, 1):
            blocks = gather(work)
            findings += [block.text for block in blocks if isinstance(block, Finding)]
            sections.append((name, [block for block in blocks if not isinstance(block, Finding)]))
            report(done, len(parts))
    return _render(title=title or heading, about=about, findings=findings, sections=sections)


def _ranked(subject: object, seed: int, progress: Progress) -> Leaderboard:
    if isinstance(subject, Leaderboard):
        return subject
    if isinstance(subject, Matches):
        return rank(subject, seed=seed, progress=progress)
    raise InputError(
        f"A report is about Matches, a Leaderboard or a game, not {type(subject).__name__}. "
        "Read a file with read_matches or read_game first."
    )


def _league_outline(board: Leaderboard, seed: int) -> tuple[str, str, list[Part]]:
    """The default heading, a line on the subject, and its parts. Each kind imports only its own."""
    return "Leaderboard", league_sentence(board), league.parts(board, seed)


def _game_outline(subject: AnyGame, seed: int) -> tuple[str, str, list[Part]]:
    if isinstance(subject, Game):
        parts = normal_form.parts(subject, seed)
    elif isinstance(subject, NetworkGame):
        parts = network.parts(subject, seed)
    else:
        parts = quadratic.parts(subject, seed)
    kind = "Quadratic game" if isinstance(subject, QuadraticGame) else "Game"
    title = " ".join(subject.title.split()) or kind
    return title, game_sentence(subject).removeprefix(f"{title}: "), parts


def _render(**content: Any) -> str:
    template, css, script = (
        (resources.files("interplay.report") / "assets" / name).read_text(encoding="utf-8")
        for name in ("page.html", "page.css", "page.js")
    )
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.tests["figure"] = _NUMBER.fullmatch
    return environment.from_string(template).render(
        **content,
        css=Markup(css),
        script=Markup(script),
        # The page's own policy lets this script run and no other, and forbids every request.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        version=metadata.version("interplay"),
    )


def _shown(value: object) -> object:
    """Control characters are spelt out, since they could hide or reorder the text around them."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
