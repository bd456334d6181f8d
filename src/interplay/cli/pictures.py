"""The ``--plot FILE`` option."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

lazy from matplotlib.artist import Artist
lazy from matplotlib.figure import Figure

from interplay.core.errors import InputError
from interplay.io.output import check_output, whole_file
lazy from interplay.plot.saving import save

FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def check_picture(path: Path | None, inputs: Iterable[Path] = ()) -> None:
    """Refuse a path that `save_picture` could not write, before the work starts."""
    if path is None:
        return
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"Cannot draw {path}: end its name with one of {', '.join(FORMATS)}.")
    check_output(path, inputs)
    hasten_matplotlib()


def hasten_matplotlib() -> None:
    """Spare Matplotlib the writing of help texts that no command shows: a tenth of a short run.

    It inspects every kind of artist as it imports it. If that hook is renamed, this does nothing.
    """
    Artist._update_set_signature_and_docstring = classmethod(lambda _: None)  # type: ignore[attr-defined]


def save_picture(figure: Figure, path: Path) -> None:
    """Write a picture, whole or not at all, in the format that its suffix names."""
    with staged_picture(figure, path):
        pass


@contextmanager
def staged_picture(figure: Figure, path: Path) -> Iterator[None]:
    """Write a picture now, and put it in place only if the block succeeds."""
    with whole_file(path) as scratch:
        with scratch.open("wb") as stream:
            save(figure, stream, path.suffix[1:].lower(), dpi=130)
        yield
