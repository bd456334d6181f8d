"""Saving a figure that is drawn only once."""

import warnings
from typing import IO, Any

from matplotlib import rc_context
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from interplay.plot.figures import POINTS_AT_ONCE


def save(figure: Figure, stream: IO[bytes], kind: str, dpi: float, **options: Any) -> None:
    """`Figure.savefig`, which would first rehearse the whole drawing. The layout is then fixed."""
    if kind == "png":  # the default takes two thirds longer, for a file that is 7% smaller
        options["pil_kwargs"] = {"compress_level": 3}
    figure.set_dpi(dpi)
    FigureCanvasAgg(figure)  # it keeps one renderer, and with that the size of each text
    for ax in figure.axes:
        ax.spines[:].set_in_layout(False)  # each would work out its axis's ticks again
        for axis in ax.xaxis, ax.yaxis:
            if not axis.get_label_text():  # placing it would measure every tick again
                axis.set_label_coords(0.5, 0.5)
    # Agg holds up Ctrl-C for as long as one path takes, and gives up on a very long one.
    with warnings.catch_warnings(), rc_context({"agg.path.chunksize": POINTS_AT_ONCE}):
        # A letter that the font lacks is drawn as a box, which is warning enough.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        if (engine := figure.get_layout_engine()) is not None:
            engine.execute(figure)
            figure.set_layout_engine(None)
        figure.savefig(stream, format=kind, dpi=dpi, **options)
