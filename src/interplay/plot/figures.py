"""What all pictures share: colours, and labels that stay text."""

from collections.abc import Mapping

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from interplay.core.results import printable

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
MUTED = "#b8b8b8"


def label(name: object, width: int = 32) -> str:
    """A user's text as a plot label: never typeset as mathematics, and cut in the middle."""
    text = printable(str(name))
    if len(text) > width:
        text = f"{text[: width // 2]}…{text[1 - width // 2 :]}"
    return text.replace("$", r"\$")


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (6.4, 4.4)) -> Axes:
    """The caller's axes, or those of a new pyplot figure."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=size, layout="constrained")[1]


def side_legend(ax: Axes, entries: Mapping[str, Artist]) -> None:
    """A legend to the right of the axes, if there is anything to name."""
    if entries:
        handles, names = list(entries.values()), list(entries)
        ax.legend(
            handles, names, loc="center left", bbox_to_anchor=(1.02, 0.5), frameon=False, fontsize=8
        )
