"""Figures as images inside the page."""

import base64
import io
import warnings
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from interplay.report.blocks import Picture

# A drawing with more detail than this is smaller as pixels.
MOST_SVG_BYTES = 400_000
PIXELS_PER_INCH = 96
# Text stays text, so that the reader's fonts supply any script. The salt makes ids repeatable.
_STYLE: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "interplay"}
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))


def canvas(width: float = 5.6, height: float = 3.4) -> Axes:
    """The axes of a figure that pyplot does not keep. The default width suits a phone."""
    return Figure(figsize=(width, height), layout="compressed").add_subplot()


def picture(drawn: Axes | Figure, title: str, caption: str) -> Picture:
    """Render a figure, or the one that holds these axes. `title` stands in for it when unseen."""
    figure = drawn if isinstance(drawn, Figure) else drawn.figure
    assert isinstance(figure, Figure)
    kind, data = "svg+xml", _saved(figure, "svg", _NO_METADATA)
    if len(data) > MOST_SVG_BYTES:
        kind, data = "png", _saved(figure, "png", {"Software": None})
    width, height = (round(inches * PIXELS_PER_INCH) for inches in figure.get_size_inches())
    return Picture(data_address(f"image/{kind}", data), width, height, title, caption)


def data_address(media_type: str, data: bytes) -> str:
    """An address that holds the file itself."""
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def _saved(figure: Figure, kind: str, metadata: dict[str, Any]) -> bytes:
    stream = io.BytesIO()
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(stream, format=kind, dpi=150, bbox_inches="tight", metadata=metadata)
    return stream.getvalue()
