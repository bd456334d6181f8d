"""Figures as images inside the page."""

import base64
import io
import math
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from interplay.plot.saving import save
from interplay.report.blocks import Picture

# A drawing with more detail than this is smaller as pixels.
MOST_SVG_BYTES = 400_000
PIXELS_PER_INCH = 96
# A legend's size in points, and in inches the room for a row, a key and a letter of that size.
LEGEND_POINTS = 11
LEGEND_ROW, LEGEND_KEY, LEGEND_LETTER = 0.24, 0.7, 0.09
# Text stays text, so that the reader's fonts supply any script. The salt makes ids repeatable.
# Hinting would be half the cost of measuring text, for pixels that a drawing does not have.
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "interplay",
    "text.hinting": "no_hinting",
}
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))


def canvas(width: float = 5.6, height: float = 3.4) -> Axes:
    """The axes of a figure that pyplot does not keep. The default width suits a phone."""
    return Figure(figsize=(width, height), layout="compressed").add_subplot()


def picture(drawn: Axes | Figure, title: str, caption: str) -> Picture:
    """Render a figure, or the one that holds these axes. `title` stands in for it when unseen."""
    figure = drawn if isinstance(drawn, Figure) else drawn.figure
    assert isinstance(figure, Figure)
    if isinstance(drawn, Axes):
        _legend_below(drawn, figure)
    kind, data = "svg+xml", _saved(figure, "svg", _NO_METADATA)
    if len(data) > MOST_SVG_BYTES:
        kind, data = "png", _saved(figure, "png", {"Software": None})
    width, height = (round(inches * PIXELS_PER_INCH) for inches in figure.get_size_inches())
    return Picture(data_address(f"image/{kind}", data), width, height, title, caption)


def data_address(media_type: str, data: bytes) -> str:
    """An address that holds the file itself."""
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def _legend_below(ax: Axes, figure: Figure) -> None:
    """Beside the axes, a legend takes the width that a phone lacks, and is too small to read."""
    if (legend := ax.get_legend()) is None:
        return
    keys = [key for key in legend.legend_handles if key is not None]
    names = [text.get_text() for text in legend.get_texts()]
    legend.remove()
    width, height = figure.get_size_inches()
    fitting = width // (LEGEND_KEY + LEGEND_LETTER * max(map(len, names), default=0))
    columns = max(1, min(int(fitting), len(names)))
    figure.set_figheight(height + LEGEND_ROW * math.ceil(len(names) / columns))
    below = figure.legend(
        keys,
        [""] * len(names),  # older matplotlib would drop a name that starts with an underscore
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        fontsize=LEGEND_POINTS,
        columnspacing=1,
    )
    for text, name in zip(below.get_texts(), names, strict=True):
        text.set_text(name)


def _saved(figure: Figure, kind: str, metadata: dict[str, Any]) -> bytes:
    stream = io.BytesIO()
    with rc_context(_STYLE):
        save(figure, stream, kind, dpi=150, metadata=metadata)
    return stream.getvalue()
