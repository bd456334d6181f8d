import pandas as pd
import pytest

from interplay.io.matches import read_matches
from tests.io.views import noted, totals
from tests.support import DATA, data_files, needs_data

pytestmark = needs_data


@pytest.mark.parametrize(
    ("name", "agents", "matches", "draws"),
    [
        ("llmfao.csv", 59, 8931, 3471),
        ("food.csv", 5, 30, 2),
        ("arena_hard_battles.jsonl", 5, 2136, 31),
        ("international_results.csv", 337, 49520, 11258),
        ("atp_matches_2023.csv", 440, 2986, 0),
        ("tcec_s1_division1.pgn", 8, 56, 32),
        ("cutechess_tournament.pgn", 8, 56, 2),
    ],
)
def test_logs(name, agents, matches, draws):
    read = read_matches(DATA / "matches" / name)
    assert (len(read.names), read.total) == (agents, matches)
    assert 4 * (read.score - read.squares).sum() == draws


def test_goals_agree_with_the_result_column():
    path = DATA / "matches/football_data_E0_2324_part.csv"
    assert totals(read_matches(path)) == totals(read_matches(path, winner="FTR"))


def test_counts():
    assert read_matches(DATA / "matches/chatbotarena_counts.csv").total == 1_670_250


def test_the_shifted_row_of_a_chart():
    matches = read_matches(DATA / "matches/chart_fantasy_strike.csv")
    assert totals(matches)["Argagarg", "Grave"] == (1, 0.55)
    assert totals(matches)["Argagarg", "Onimaru"] == (1, 0.25)
    assert "Row 11 ('Argagarg')" in noted(matches)


def test_records_count_once():
    path = DATA / "matches/chart_mtg_records.csv"
    cells = pd.read_csv(path, index_col=0).stack().str.extract(r"(\d+)-(\d+)-(\d+)")
    assert read_matches(path).total == cells.astype(float).sum().sum() / 2


@pytest.mark.parametrize("path", data_files("metagames/*.npz"))
def test_metagames(path):
    matches = read_matches(path)
    assert len(matches.first) == len(matches.names) * (len(matches.names) - 1) / 2
    assert ("row's win rate" if path.stem == "soccer10" else "row's payoff") in noted(matches)
