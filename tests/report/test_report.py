import base64
import csv
import html
import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest

import interplay as ip
from interplay.report import league, normal_form, page, pictures
from tests.support import DATA, ROOT, needs_data

EXAMPLES = ROOT / "examples"
RATES = ",a,b,c\na,0.5,0.7,0.8\nb,0.3,0.5,0.6\nc,0.2,0.4,0.5\n"


def text_of(source):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", source.partition("<body>")[2])).split())


def embedded(source, media_type):
    found = re.findall(rf'"data:{re.escape(media_type)};base64,([^"]*)"', source)
    return [base64.b64decode(each) for each in found]


@pytest.fixture
def outline(monkeypatch):
    """Skip the analyses, where only the reading of the source is in question."""
    monkeypatch.setattr(page, "gather", lambda work: work if isinstance(work, list) else [])


def test_names_stay_text_in_the_page_the_plots_and_the_csv(awkward_page, awkward_board):
    source = awkward_page.read_text(encoding="utf-8")
    assert source.count("<script") == 1
    assert not re.search("<b>|<i>|<img src=x", source)
    assert all(name in text_of(source) for name in awkward_board.names)
    drawings = embedded(source, "image/svg+xml")
    assert len(drawings) == 3
    for svg in drawings:
        assert set(awkward_board.names[1:6]) <= set(ElementTree.fromstring(svg).itertext())
    (table,) = embedded(source, "text/csv")
    rows = list(csv.DictReader(io.StringIO(table.decode("utf-8-sig"))))
    assert [row["name"] for row in rows[1:3]] == [r"$\frac$", "'=1+1"]
    assert [float(row["rating"]) for row in rows] == awkward_board.rating.tolist()


def test_sentences_give_names_as_they_were_written():
    names = [r"$\frac$", r"C:\runs\new", "bell\a"]
    matches = ip.Matches.from_results(names[:2] * 5, names[1:] * 5, [1] * 8 + [0] * 2)
    text = text_of(ip.report_html(matches))
    assert r"'$\frac$' rates highest" in text
    assert r"'C:\runs\new'" in text
    assert r"'bell\x07'" in text
    assert "\\\\" not in text


def test_a_legend_goes_below_and_keeps_every_name():
    ax, names = pictures.canvas(), ["_hidden", "a name that is as long as any is", "c"]
    ax.legend(ax.plot([[0, 1, 2]] * 2), list("abc"), loc="center left", bbox_to_anchor=(1, 0.5))
    for text, name in zip(ax.get_legend().get_texts(), names, strict=True):
        text.set_text(name)
    pictures.picture(ax, "", "")
    ax.figure.draw_without_rendering()
    (legend,) = ax.figure.legends
    box = legend.get_window_extent()
    assert [text.get_text() for text in legend.get_texts()] == names
    assert box.y1 <= ax.get_tightbbox().y0
    assert box.width <= ax.figure.bbox.width
    assert legend.get_texts()[0].get_fontsize() >= 11


def test_the_findings_on_an_unnamed_game_stand_alone(monkeypatch):
    monkeypatch.setattr(normal_form, "MOST_LEARNED_PAYOFFS", 0)
    game = ip.Game(np.indices((2, 2, 2)))  # action 1 pays 1, and action 0 nothing
    assert text_of(ip.report_html(game)).startswith(
        "Game 3 players, 2×2×2 actions. The search found 1 Nash equilibrium; there may be others. "
        "In it, everyone plays action 1."
    )


def test_a_disagreement_is_explained():
    # The crusher does best against the weak, and narrowly loses to the duellist.
    rates = [[0.5, 0.45, 0.95], [0.55, 0.5, 0.6], [0.05, 0.4, 0.5]]
    text = text_of(
        ip.report_html(ip.Matches.from_win_rates(rates, ["crusher", "duellist", "weak"]))
    )
    assert text.startswith("Leaderboard 3 agents. 'crusher' rates highest.")
    assert "The methods disagree: 'crusher' rates highest" in text
    assert "score 55.0% against 'crusher' (as given), and lose to nobody" in text
    assert "ends at 'duellist'" in text
    assert "A dash is a share under 0.05%." in text
    assert "crusher 1 0.0% 0.0% 70.0% 45.0%" in text


def test_a_cycle_is_named_and_a_cut_sweep_says_so(monkeypatch):
    monkeypatch.setattr(league, "MOST_SWEPT", 2)
    matches = ip.Matches.from_results([*"abc" * 9, "b"], [*"bca" * 9, "c"], [1] * 28)
    text = text_of(ip.report_html(matches))
    assert "a > b > c > a 100% of 9 matches, 100% of 10 matches, 100% of 9 matches" in text
    assert "goes round 3 agents" in text
    assert "against 'b' (10 matches), and lose to nobody else." in text
    assert "α = 100, off the right of the picture." in text
    assert "only the 2 with most α-rank" in text


def test_a_game_has_payoffs_equilibria_a_portrait_and_rules():
    source = ip.report_html(ip.catalogue.matching_pennies())
    text = text_of(source)
    assert "1, -1 -1, 1" in text
    assert "exactly 1 Nash equilibrium" in text
    assert "Replicator 0%" in text  # its orbits are closed
    assert all(name in text for name in normal_form.RULES)
    assert "left out" not in text.lower()
    assert '<img alt="Phase portrait' in source


def test_the_mark_neither_is_explained(monkeypatch):
    monkeypatch.setattr(normal_form, "MOST_LEARNED_PAYOFFS", 0)
    assert '"Neither" means' in text_of(ip.report_html(ip.catalogue.rock_paper_scissors()))


def test_one_population_with_two_actions_has_a_portrait():
    (svg,) = embedded(ip.report_html(ip.catalogue.hawk_dove()), "image/svg+xml")
    assert b"share of hawk" in svg


def test_a_part_past_its_limit_says_so_and_the_rest_stands(monkeypatch):
    monkeypatch.setattr(normal_form, "MOST_LEARNED_PAYOFFS", 10)
    text = text_of(ip.report_html(ip.catalogue.shapley()))
    assert "Left out: 18 payoffs to learn in a report is past the limit of 10." in text
    assert "Nash equilibri" in text


@pytest.mark.parametrize(
    ("file", "sentence"),
    [("market.json", "The energy is conserved"), ("diamond.json", "source never moves sink")],
)
def test_network_and_quadratic_games(interplay, tmp_path, file, sentence):
    assert interplay("report", EXAMPLES / file)[0] == 0
    source = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert sentence in text_of(source)
    assert "Left out" not in source
    assert source.count("<img") >= 2
    assert str(EXAMPLES) not in source


@pytest.mark.usefixtures("outline")
@pytest.mark.parametrize(
    ("content", "options", "kind"),
    [
        (RATES, [], "match results"),
        (RATES, ["--symmetric"], "a game"),
        (RATES, ["--zero-sum"], "a game"),
        ("winner,loser\na,b\nb,c\n", [], "match results"),
        (";a;b\na;0,5;0,7\nb;0,3;0,5\n", [], "match results"),
        (',c,d\nc,"3,3","0,5"\nd,"5,0","1,1"\n', [], "a game"),
        (";c;d\nc;3,3;0,5\nd;5,0;1,1\n", [], "a game"),
    ],
)
def test_results_are_told_from_games(interplay, tmp_path, content, options, kind):
    (file := tmp_path / "data.csv").write_text(content)
    status, output, errors = interplay("report", file, *options)
    assert status == 0, errors
    source = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f"Read data.csv as {kind}." in output
    assert f"Read data.csv as {kind}." in source
    assert tmp_path.name not in source


def test_a_file_that_is_neither_gets_both_reasons(interplay):
    status, _, errors = interplay("report", EXAMPLES / "penalties.csv")
    assert status == 2
    assert "same labels" in errors
    assert "--zero-sum" in errors


def test_the_input_and_other_data_are_never_overwritten(interplay, tmp_path):
    for name, cause in ("data.html", "is the input"), ("other.csv", "end its name in .html"):
        (tmp_path / name).write_text(RATES)
        status, _, errors = interplay("report", "data.html", "-o", name)
        assert (status, (tmp_path / name).read_text()) == (2, RATES)
        assert cause in errors


def test_a_failure_leaves_the_old_page(tmp_path):
    (old := tmp_path / "report.html").write_text("old")
    with pytest.raises(ip.InputError, match="read_matches or read_game"):
        ip.write_report("results.csv", old)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@needs_data
def test_the_arena_fits_in_an_email():
    source = ip.report_html(ip.read_matches(DATA / "matches" / "chatbotarena_counts.csv"))
    assert len(source.encode()) < 5_000_000
    assert "Left out" not in source
