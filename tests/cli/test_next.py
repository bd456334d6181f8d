import json
from pathlib import Path

import interplay as ip


def pairs(output):
    return [line.split("\t") for line in output.splitlines()]


def test_text_and_json_name_the_same_matches(interplay):
    status, output, errors = interplay("next", "example", "-n", 20)
    assert (status, errors, len(pairs(output))) == (0, "", 20)
    names = ip.read_matches(ip.example_league()).names
    assert all(a != b and {a, b} <= {*names} for a, b in pairs(output))
    document = json.loads(interplay("next", "example", "-n", 20, "--json")[1])
    assert [[match["a"], match["b"]] for match in document["matches"]] == pairs(output)


def test_reading_options_apply_and_newcomers_get_matches(interplay):
    Path("log.csv").write_text("p;q;r\nx;y;1\nx;gone;0\n")
    Path("agents.txt").write_text("x\ny\nnew\n")
    columns = ["--first", "p", "--second", "q", "--score", "r"]
    output = interplay("next", "log.csv", *columns, "--agents", "agents.txt", "--exact")[1]
    assert sorted(map(sorted, pairs(output))) == [["new", "x"], ["new", "y"]]


def test_a_table_of_win_rates_needs_only_its_blanks(interplay):
    Path("table.csv").write_text(",x,y,z\nx,,0.6,\ny,0.4,,0.7\nz,,0.3,\n")
    _, output, errors = interplay("next", "table.csv", "--method", "uniform")
    assert list(map(sorted, pairs(output))) == [["x", "z"]]
    assert "Only 1 match" in errors


def test_opteval_names_the_mirror_images_that_an_exact_journal_lacks(interplay):
    played = [("a", "b"), ("c", "a"), ("b", "c")]
    rows = "".join(f'"{a}","{b}",0.25,ok\n' for a, b in played)
    Path("log.csv").write_text(f"a,b,score,interplay_journal_2_exact\n{rows}")
    output = interplay("next", "log.csv", "--method", "opteval")[1]
    assert sorted(output.splitlines()) == sorted(f"{b}\t{a}" for a, b in played)


def test_an_inferred_code_page_is_reported_apart_from_the_matches(interplay):
    Path("log.csv").write_bytes("a,b,winner\nMüller,Bob,a\n".encode("cp1252"))
    _, output, errors = interplay("next", "log.csv", "-n", 1)
    assert sorted(*pairs(output)) == ["Bob", "Müller"]
    assert "cp1252, which spells 'Müller'" in errors
