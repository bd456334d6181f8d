import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from interplay.core.errors import InputError
from interplay.io.pgn import pgn_rows
from tests.io.views import noted, totals


def game(white, black, result, moves="1. e4 e5"):
    white, black = (name.replace("\\", "\\\\").replace('"', '\\"') for name in (white, black))
    return f'[White "{white}"]\n[Black "{black}"]\n[Result "{result}"]\n\n{moves} {result}\n\n'


def parsed(text):
    return [tuple(row.cells) for row in pgn_rows(text)]


NAMES = st.text('ab "\\[]{};é', min_size=1).map(str.strip).filter(bool)
MOVES = st.lists(
    st.sampled_from(
        [
            *["2. Nf3", "0-0", "(2. d4 $1)", "\n", "{ [%clk 0:01] }", "{ 0-1 ; }", "; { [\n"],
            *['{\n[White "X"]\n[Result "0-1"]\n}', '\n% [White "X"] {\n', "{ { }", "{}"],
        ]
    )
).map(" ".join)
GAMES = st.tuples(NAMES, NAMES, st.sampled_from(["1-0", "0-1", "1/2-1/2", "*"]), MOVES)


@settings(max_examples=150)
@given(st.lists(GAMES, max_size=4), st.sampled_from(["", "\n", " "]))
def test_games_are_recovered_whatever_the_moves(games, gap):
    text = gap.join(game(*parts).rstrip() for parts in games)
    assert parsed(text) == [parts[:3] for parts in games]


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*'[]{};"\\%\n *', "White", '[White "A"]', "1. e4", "1-0"])))
def test_any_text_is_parsed_or_refused(pieces):
    try:
        games = parsed("".join(pieces))
    except InputError:
        return
    assert all(len(cells) == 3 for cells in games)


def test_results_and_unfinished_games(read):
    text = game("A", "B", "1-0") + game("B", "A", "1/2-1/2") + game("?", "?", "*")
    matches = read(text + '[White "A"][Black "B"]\n1. e4 0-1\n[White "A"]\n[Black "B"]', "g.pgn")
    assert totals(matches) == {("A", "B"): (3, 1.5)}
    assert "2 rows with no result" in noted(matches)
    assert matches.sided.all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[White "A"]\n[Result "1-0"]', "line 7 has no name under 'Black'"),
        (game("?", "B", "1-0"), "line 7 has no name under 'White'"),
        ("1. d4 d5 0-1", "line 7 has no name"),
        (game("A", "B", "won?"), "line 7 has 'won.'"),
        ('[White "A', "Line 7"),
        (game("A", "B", "1-0").replace("e5 1-0", "e5 0-1"), "line 7 has the Result 1-0, but"),
        (game("A", "B", "*", "1. e4 { cut") + game("A", "B", "1-0", "1. e4 { ok }"), "line 11"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(game("A", "B", "1-0") + text, "g.pgn")


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ('[Result "*"]\n1. e4 0-1', "0-1"),
        ('[Result "1-0"]\n1. e4 *', "1-0"),
        ('[Result "1-0"]\n1. e4 (1. d4 0-1) e5', "1-0"),
        ('[ECO "A"]\n[ECO "B"]\n; note\n[\nResult\n"1-0"\n]\n1. 0-0-0 1-0', "1-0"),
        ("1. e4 ½-½", "1/2-1/2"),
    ],
)
def test_the_tag_and_the_end_of_the_moves(text, result):
    assert parsed('[White "A"]\n[Black "B"]\n' + text) == [("A", "B", result)]


def test_a_whole_file_on_one_line():
    assert len(parsed(game("A", "B", "1-0", "1. e4 {x}").replace("\n", " ") * 5000)) == 5000
