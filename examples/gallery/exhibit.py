"""One reproduction, and how it is written on the page."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

WIDTH = 900  # pixels


def _paragraph(text: str) -> str:
    return textwrap.fill(" ".join(text.split()), 100, break_on_hyphens=False)


@dataclass(frozen=True)
class Exhibit:
    """`rows` hold what was measured, the published figure or claim, and ours."""

    name: str
    title: str
    setting: str
    figure: Figure
    rows: Sequence[tuple[str, str, str]]
    differences: str

    def save(self, folder: Path) -> str:
        """Write the picture under `folder`, and return the section of the page that shows it."""
        picture = f"gallery/{self.name}.png"
        path = folder / picture
        path.parent.mkdir(parents=True, exist_ok=True)
        self.figure.savefig(path, dpi=WIDTH / self.figure.get_figwidth())
        with Image.open(path) as image:  # a palette makes the file several times smaller
            small = image.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
        small.save(path, optimize=True)
        table = ["| | Published figure or claim | Ours |", "|---|---|---|"]
        table += [f"| {' | '.join(row)} |" for row in self.rows]
        parts = [
            f"## {self.title}",
            _paragraph(self.setting),
            f"![{self.title}]({picture})",
            "\n".join(table),
            _paragraph(f"**Differences.** {self.differences}"),
        ]
        return "\n\n".join(parts)
