import json

import pytest

import interplay as ip
from interplay import InputError


def log_of(*names):
    return "a,b,winner\n" + "".join(f"{name},Bob,a\n" for name in names)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        *[("cp1252", [name]) for name in ["Müller", "Muñoz", "Zoë", "São Paulo", "Søren"]],
        ("cp1251", ["Динамо", "Зенит", "Спартак"]),
        ("cp1250", ["Krejčíková", "Wałęsa", "Świątek"]),
        ("cp932", ["さくら", "藤井"]),
        ("big5", ["林志玲", "陳大文"]),
    ],
)
def test_a_code_page_is_read(read, encoding, names):
    matches = read(log_of(*names).encode(encoding))
    assert matches.names == ("Bob", *names)
    assert f"which spells '{names[0]}'" in matches.notes[0]


def test_pgn_is_latin_1_by_its_standard(read):
    game = '[White "Muñoz"]\n[Black "Bjørn"]\n\n1. e4 1-0'
    assert read(game.encode("latin-1"), "g.pgn").names == ("Bjørn", "Muñoz")


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        *[("cp1252", "Hélène"), ("cp1254", "Şahin"), ("cp1250", "Plzeň"), ("gb18030", "李")],
        *[("cp850", "Bogotá"), ("cp850", "Málaga"), ("cp850", "ábaco")],
    ],
)
def test_a_doubtful_code_page_is_asked_for(read, encoding, name):
    content = log_of(name).encode(encoding)
    with pytest.raises(InputError, match=f"option `encoding`: .*{encoding} for '{name}'"):
        read(content)
    assert name in read(content, encoding=encoding).names


def test_doubt_outside_the_names_does_not_matter(read):
    content = "a,b,result,town\nAnn,Bob,½-½,Hélène\n".encode("cp1252")
    assert read(content).names == ("Ann", "Bob")


@pytest.mark.parametrize(
    ("content", "names"),
    [
        (log_of("Ann\xa0", "Ann"), ("Ann", "Bob")),
        (log_of("New\xa0York", "gpt\xa04"), ("Bob", "New York", "gpt 4")),
        (log_of(*"CDEFG").replace(",B", "\xa0,B").replace("Bob", "B\xa0"), (*"BCDEFG",)),
        ("a,b,winner,town\nAnn\xa0,Bob,a,São Paulo\n", ("Ann", "Bob")),
    ],
)
def test_a_no_break_space_is_not_taken_for_the_letter_of_dos(read, content, names):
    assert read(content.encode("cp1252")).names == names


@pytest.mark.parametrize("encoding", [None, "cp1252"])
def test_a_byte_order_mark_before_a_code_page_is_no_text(read, encoding):
    content = b"\xef\xbb\xbf" + log_of("Müller").encode("cp1252")
    assert read(content, encoding=encoding).names == ("Bob", "Müller")


def test_an_accent_far_down_is_found(read):
    content = log_of(*["Ann"] * 20_000, "Müller").encode("cp1252")
    assert read(content).names == ("Ann", "Bob", "Müller")


def test_joined_encodings_do_not_split_an_agent(read):
    with pytest.raises(InputError, match="part of the file is UTF-8, such as 'Zoë', and not 'Zo�'"):
        read(log_of("Zoë").encode() + log_of("Zoë").encode("cp1252"))


@pytest.mark.parametrize("unicode", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_unicode_needs_no_option_and_heeds_none(read, unicode):
    content = log_of("Plzeň", "李").encode(unicode)
    assert read(content).names == read(content, encoding="cp1251").names == ("Bob", "Plzeň", "李")


@pytest.mark.parametrize(
    ("encoding", "cause"),
    [("latin-99", "no encoding"), ("hex", "no encoding"), (5, "no encoding"), ("ascii", "not in")],
)
def test_a_wrong_encoding_is_named(read, encoding, cause):
    with pytest.raises(InputError, match=cause):
        read(log_of("Zoë").encode("cp1252"), encoding=encoding)


def test_utf_16_that_is_empty_or_torn_is_named(read):
    with pytest.raises(InputError, match="is empty"):
        read("".encode("utf-16"))
    with pytest.raises(InputError, match="cut short"):  # the option `encoding` would not help
        read(log_of("Ann").encode("utf-16")[:-1])


def test_a_binary_file_is_named(read):
    with pytest.raises(InputError, match="not text"):
        read(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)))


def test_games_take_an_encoding_too(tmp_path):
    (sheet := tmp_path / "game.csv").write_text(",Şahin,b\nŞahin,0,1\nb,2,0\n", "cp1254")
    edge = {"from": "Şahin", "to": "b", "A": [[1, 0], [0, 1]]}
    document = json.dumps({"kind": "network", "B": "zero-sum", "edges": [edge]}, ensure_ascii=False)
    (network := tmp_path / "game.json").write_text(document, "cp1254")
    for path in (sheet, network):
        with pytest.raises(InputError, match="cp1254 for 'Şahin'"):
            ip.read_game(path, symmetric=path is sheet)
    assert ip.read_game(sheet, symmetric=True, encoding="cp1254").actions[0][0] == "Şahin"
    assert "Şahin" in ip.read_game(network, encoding="cp1254").players
