"""The gallery, at a small size. The example of chaos to order is tested with the exponents."""

import re
import sys

from PIL import Image

from examples.gallery import __main__ as gallery
from examples.gallery import learning, minimax, ranking
from tests.support import ROOT

PAGE = (ROOT / "docs" / "gallery.md").read_text(encoding="utf-8")


def test_the_page_has_every_exhibit():
    assert PAGE.startswith(gallery.OPENING)
    assert len(re.findall(r"^!\[", PAGE, re.MULTILINE)) == len(gallery.EXHIBITS)


def test_the_command_regenerates_what_is_committed(tmp_path, monkeypatch):
    quick = (minimax.exponential_weights, learning.shapley_polygon)
    monkeypatch.setattr(gallery, "EXHIBITS", quick)
    monkeypatch.setattr(sys, "argv", ["gallery", str(tmp_path / "new")])
    gallery.main()
    _, *sections = (tmp_path / "new" / "gallery.md").read_text(encoding="utf-8").split("\n## ")
    assert len(sections) == len(quick)
    for section in sections:
        assert section in PAGE
        with Image.open(tmp_path / "new" / re.search(r"gallery/.*png", section)[0]) as picture:
            assert len(picture.getcolors()) > 10


def test_few_entries_meets_the_published_figures():
    recovery, _, *ranks = ranking.few_entries([0.8], runs=1).rows
    assert recovery[2] == "1 at 0.8"
    assert [ours for _, _, ours in ranks] == [published for _, published, _ in ranks]


def test_the_tug_of_war_shields_player_4():
    pairs, change, *_ = learning.tug_of_war().rows
    assert pairs[1] in pairs[2]
    assert float(change[2].partition(",")[0]) < 1e-12


def test_boosting_keeps_its_bounds():
    excess, duality, _ = minimax.boosting_margins(rounds=50).rows
    assert excess[2] == "0 of 50"
    margin, bound = duality[2].split(" and ")
    assert margin == bound
