"""Saving a figure that is drawn only once."""

import warnings
from typing import IO, Any

from matplotlib.figure import Figure


def save(figure: Figure, stream: IO[bytes], kind: str, **options: Any) -> None:
    """`Figure.savefig`, in the format `kind`."""
    with warnings.catch_warnings():
        # A letter that the font lacks is drawn as a box, which is warning enough.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(stream, format=kind, **options)
