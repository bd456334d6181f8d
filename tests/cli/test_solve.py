import json
from pathlib import Path

import numpy as np
import pytest

import interplay as ip
from tests.support import ROOT, data_files


@pytest.fixture
def solve(interplay):
    def run(*arguments):
        status, output, errors = interplay("solve", *arguments)
        assert status == 0, errors
        return json.loads(output) if "--json" in arguments else " ".join(output.split())

    return run


def test_one_population_also_shows_its_asymmetric_equilibria(solve):
    output = solve("hawk-dove:2,6")
    assert "exactly 3 Nash equilibria" in output
    assert "hawk dove 2, 0 strict, asymmetric" in output
    assert "hawk: 1/3, dove: 2/3 2/3, 2/3 ESS" in output


def test_a_small_table_is_shown_as_it_was_read(solve):
    assert "0 3, 1/2 0, 5 1 5, 0 1, 2 The game has" in solve("3,0.5 0,5; 5,0 1,2")
    assert "hawk -2 2 dove 0 1" in solve("hawk-dove:2,6")
    assert "picks a row" not in solve("1 2 3 4 5 6 7; 2 3 4 5 6 7 8", "--zero-sum")


def test_a_symmetric_table_of_pairs_gets_its_ess(solve):
    found = solve("4,4 0,3; 3,0 3,3", "--json")["equilibria"]
    assert [(each["strict"], each["ess"]) for each in found] == [(True, True)] * 2 + [
        (False, False)
    ]
    assert found[2]["exact_strategies"] == [["3/4", "1/4"]] * 2
    assert "neither" in solve("rock-paper-scissors")


def test_one_player_mixes_the_best_actions(solve):
    ip.write_game(ip.Game([[1, 5, 5]]), "solo.nfg")
    found = solve("solo.nfg", "--json")
    assert found["complete"]
    assert found["convex_sets"] == [[0, 1]]


def test_payoffs_at_the_end_of_the_range_of_floats(solve):
    game = ("1e308 -1e308; -1e308 1e308", "--zero-sum")
    assert "0: 1/2, 1: 1/2" in solve(*game)
    assert "0: 1/2, 1: 1/2" in solve(*game, "--one")


def test_connected_sets(solve):
    output = solve(ROOT / "examples/entry.csv")
    assert "infinitely many" in output
    assert "2 1 stay out fight: 3/5, share: 2/5 0, 4" in output
    assert "Every mixture of #1 and #2" in output
    assert solve(ROOT / "examples/entry.csv", "--json")["components"] == [[0, 1], [2]]


def test_a_matrix_may_begin_with_a_minus(solve):
    document = solve("--json", "-1,1;1,-1", "-1 0; 0 -1")
    assert document["complete"]
    assert len(document["equilibria"]) == 3


@pytest.mark.parametrize("arguments", [["jordan-pennies"], ["chicken", "--one"], ["disc:61"]])
def test_one_equilibrium_is_called_only_one(solve, arguments):
    assert "only one Nash equilibrium" in solve(*arguments)
    document = solve(*arguments, "--json")
    assert not document["complete"]
    assert document["equilibria"][0]["gap"] < 1e-8


def test_many_players_get_every_pure_equilibrium(solve):
    assert "only the 3 pure" in solve(ROOT / "examples/commute.nfg")


def test_too_large_for_all_but_not_for_the_symmetric_ones(solve):
    output = solve("blotto:6,3")
    assert "all the extreme symmetric equilibria" in output
    assert "everyone 0-2-4: 1/3, 2-4-0: 1/3, 4-0-2: 1/3" in output


def test_other_solutions(solve):
    assert "swerve swerve 0.5" in solve("chicken", "--correlated")
    never_both_dare = solve("chicken", "--coarse", "--objective", "-1 1; 0 0", "--json")
    assert np.allclose(never_both_dare["correlated"]["joint"], [[0, 1], [0, 0]])
    x = np.array(solve("prisoners-dilemma:2,1,1,0", "--logit", 1, "--json")["logit"]["strategies"])
    assert x[0, 1] / x[0, 0] == pytest.approx(np.e)
    assert "cooperate defect" in solve("prisoners-dilemma", "--dominance")
    assert "Incumbent 1 fight share" in solve(ROOT / "examples/entry.csv", "--weak")


def test_writing_never_replaces_the_input(solve, interplay):
    solve("stag-hunt", "--write", "g.nfg")
    before = Path("g.nfg").read_bytes()
    assert ip.read_game("g.nfg").one_population
    assert interplay("solve", "g.nfg", "--write", "g.nfg")[0] == 2
    assert Path("g.nfg").read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["0 -1; 1 0"], "--zero-sum or --symmetric"),
        (["chicken", "--one", "--dominance"], "Choose one"),
        (["chicken", "--objective", "worst"], "needs --correlated"),
        (["chicken", "--coarse", "--objective", "best"], "welfare, worst, entropy"),
        (["chicken", "--logit", "-1"], "positive"),
        (["chicken", "--write", "g.txt"], ".nfg"),
    ],
)
def test_mistakes(interplay, arguments, message):
    status, _, errors = interplay("solve", *arguments)
    assert status == 2
    assert message in errors


@pytest.mark.parametrize("path", data_files("nfg/*/*.nfg"))
def test_real_files(solve, path):
    document = solve(path, "--json")
    assert document["complete"] == (len(document["players"]) == 2)
    assert max(each["gap"] for each in document["equilibria"]) < 1e-8
