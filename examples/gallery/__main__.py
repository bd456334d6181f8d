"""Regenerate the gallery: FOLDER/gallery.md, with its pictures in FOLDER/gallery/."""

import argparse
import sys
from pathlib import Path

from examples.gallery import learning, minimax, ranking

EXHIBITS = (
    ranking.few_entries,
    learning.chaos_to_order,
    learning.tug_of_war,
    learning.shapley_polygon,
    minimax.exponential_weights,
    minimax.boosting_margins,
)
OPENING = """\
# Gallery of published results

In a clone with the `boost` extra installed, `python -m examples.gallery docs` recomputes this page
and its pictures. A published number is quoted only where it was checked against its source. For a
theorem, the table gives what it states; classical ones are as commonly stated."""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m examples.gallery", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    folder = parser.parse_args().folder
    sections = [OPENING]
    for make in EXHIBITS:
        print(make.__name__.replace("_", " "), file=sys.stderr)
        sections.append(make().save(folder))
    (folder / "gallery.md").write_text("\n\n".join(sections) + "\n", encoding="utf-8")
    print(folder / "gallery.md")


if __name__ == "__main__":
    main()
