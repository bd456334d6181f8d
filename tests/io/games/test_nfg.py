import gzip
import json
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import interplay as ip
from interplay.io.games import nfg
from interplay.io.games.draft import Kind, finish
from tests.support import DATA, data_files

HEAD = 'NFG 1 R "" { "A" "B" }\n'
OUTCOMES = HEAD + '{ { "T" "B" } { "L" } }\n"note"\n{\n{ "x" 1, 2 }\n{ "" 3/2 -4e1 }\n}\n2 0\n'


def parse(text):
    return finish(nfg.read_nfg(text), Kind()).game


def test_the_first_player_varies_fastest():
    game = parse(HEAD + "{ 2 3 }\n1 -1 2 -2 3 -3 4 -4 5 -5 6 -6")
    assert game.payoffs.tolist() == [[[1, 3, 5], [2, 4, 6]], [[-1, -3, -5], [-2, -4, -6]]]
    assert game.actions == (("1", "2"), ("1", "2", "3"))


def test_outcomes_and_the_null_outcome():
    assert parse(OUTCOMES).payoffs.tolist() == [[[1.5], [0]], [[-40], [0]]]
    assert not parse(HEAD + "{ 1 2 } { } 0 0").payoffs.any()


def test_labels_may_be_escaped_empty_or_repeated():
    game = parse('NFG 1 D "a \\"b\\"\n{c}\\\\" {"" "P"}{{"x" "x"}{"" "\\d"}}1,2,3,4,5,6,7,8')
    assert (game.title, game.players) == ('a "b"\n{c}\\', ("player 1", "P"))
    assert game.actions == (("x", "x (2)"), ("1", "\\d"))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (".1", Fraction(1, 10)),
        ("+2.5E-30", Fraction(25, 10**31)),
        ("-1/1000000007", Fraction(-1, 1000000007)),
        ("9007199254740993", 2**53 + 1),
        ("0.12345678901234", Fraction(12345678901234, 10**14)),
        ("1.0000000000000001", 1 + Fraction(1, 10**16)),
        ("0.30000000000000004", Fraction(3, 10)),
        ("3.333333333333333148e-01", Fraction(1, 3)),
        ("1e-320", Fraction(1, 10**320)),
        ("0e999999999", 0),
    ],
)
def test_typed_numbers_are_exact_and_printed_floats_are_floats(text, value):
    assert parse(f"{HEAD}{{ 1 1 }} {text} 1").exact_payoffs[0, 0, 0] == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "{ 2 1 }\n1 2\n3\n\n", "Line 4: a 2×1 game needs 4 payoffs, but .* after 3"),
        (HEAD + "{ 1 1 }\n1 2\n3 4", "Line 4: .* more follow, from '3'"),
        (HEAD + "{ 1000000 1000000 } 1 2", "past the limit"),
        (HEAD + "{ 20000 20000 } 1 2", "ends after 2"),
        (HEAD + "{ 1 1 }\n1\n1e999999999", "Line 4: .* range"),
        (HEAD + "{ 1 1 } 1 1e-999999999", "range"),
        (HEAD + "{ 1 1 } 1 1/" + "9" * 5000, "longer than"),
        (HEAD + "{ 1 1 } 1 1/0", "divides by zero"),
        (HEAD + "{ 1 1 } 1 nan", "'nan' is not a number"),
        (HEAD + "{ 1 0 }", "at least 1"),
        (HEAD + "{ 1 1 1 } 1 2", "actions for 3, but 2 players"),
        (OUTCOMES.replace("1, 2", "1"), "Line 5: an outcome has 1 payoff for 2 players"),
        (OUTCOMES.replace("3/2", "x"), "Line 6: 'x'"),
        (OUTCOMES.replace("2 0", "2\n3"), "Line 9: there is no outcome '3'"),
        (OUTCOMES.replace("2 0", "2"), "needs 2 outcome numbers"),
        ('NFG 1 R "open', "never closed"),
        ('EFG 2 R "" { "A" }', "game tree"),
    ],
)
def test_faults_are_refused_with_their_line(text, message):
    with pytest.raises(ip.InputError, match=message):
        parse(text)


def test_chunks_do_not_cut_numbers(monkeypatch):
    monkeypatch.setattr(nfg, "_CHUNK", 3)
    assert parse(HEAD + "{ 2 1 } 1234 1/3,-56 7.25 ").payoffs.ravel().tolist() == [
        1234,
        -56,
        1 / 3,
        7.25,
    ]


def test_encodings_and_compression(load):
    text = OUTCOMES.replace('"T"', '"Café crème"').replace("\n", "\r\n")
    for name, data in [
        ("a.NFG", text.encode("utf-16")),
        ("a.txt", text.encode("utf-8-sig")),
        ("a.nfg.gz", gzip.compress(text.encode())),
    ]:
        assert load(data, name).game.actions[0] == ("Café crème", "B")


@settings(max_examples=300)
@given(
    st.integers(0, len(OUTCOMES)), st.integers(0, 6), st.text('{}"\\, \n0129e-/.x\x1c', max_size=5)
)
def test_a_damaged_file_is_a_game_or_a_clear_error(start, length, patch):
    try:
        game = parse(OUTCOMES[:start] + patch + OUTCOMES[start + length :])
    except ip.InputError:
        return
    assert np.isfinite(game.payoffs).all()


@pytest.mark.parametrize("path", data_files("nfg/*/*.nfg"))
def test_real_files_load_and_survive_writing(path, tmp_path):
    game = ip.read_game(path)
    ip.write_game(game, tmp_path / "copy.nfg")
    copy = ip.read_game(tmp_path / "copy.nfg")
    assert (copy.exact_payoffs.tolist(), copy.actions) == (
        game.exact_payoffs.tolist(),
        game.actions,
    )
    known = json.loads((DATA / "nfg/extreme_equilibria.json").read_text())
    for x, y in known.get(path.relative_to(DATA / "nfg").as_posix(), []):
        assert ip.Equilibrium.of(game, [list(map(Fraction, x)), list(map(Fraction, y))]).gap == 0


@pytest.mark.parametrize("floats", [9, 1199])
def test_a_long_decimal_means_the_same_before_printed_floats_as_after_them(floats):
    printed = [f"{value:.16e}" for value in np.random.default_rng(0).random(floats)]
    typed, head = "0.33333333333333333", f"{HEAD}{{ {(floats + 1) // 2} 1 }} "
    first = parse(head + " ".join([typed, *printed])).exact_payoffs[0, 0, 0]
    assert first == parse(head + " ".join([*printed, typed])).exact_payoffs[1, -1, 0]
