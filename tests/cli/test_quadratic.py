"""``interplay solve`` and ``interplay simulate`` on quadratic games."""

import json
from pathlib import Path

import pytest

import interplay as ip
from tests.support import ROOT

DIAMOND = ROOT / "examples" / "diamond.json"


def test_solving_the_tug_of_war(interplay):
    status, output, _ = interplay("solve", "tug-of-war", "--write", "tug.json")
    assert status == 0
    assert "The state ends at (0.449306, 0.449306)" in output
    found = json.loads(interplay("solve", "tug.json", "--json")[1])
    assert found["equilibrium"]["costs"][3] == pytest.approx(23.116777)
    assert found["steps"]["largest"] == pytest.approx(0.021431, abs=1e-6)


def test_having_no_equilibrium_is_an_answer(interplay):
    ip.write_game(ip.QuadraticGame([[-1]]), "concave.json")
    status, output, _ = interplay("solve", "concave.json")
    assert status == 0
    assert "the cost of player 1 is unbounded below" in output
    assert json.loads(interplay("solve", "concave.json", "--json")[1])["equilibrium"] is None


def test_noise_does_not_reach_the_sink(interplay):
    options = ["--step-size", "0.2,1/10,0.1,0.3", "--noise", "source=5", "--start", "0"]
    found = json.loads(interplay("simulate", DIAMOND, *options, "--out", "run.csv", "--json")[1])
    assert found["final"][3] == pytest.approx([0.74], abs=1e-12)
    assert abs(found["final"][0][0] - 1) > 0.01
    assert Path("run.csv").read_text().splitlines()[1] == "0,0,source,0,0.0,0.0"


def test_divergence_is_reported(interplay):
    status, output, _ = interplay("simulate", DIAMOND, "--rule", "gradient-play:1,alternating")
    assert status == 0
    assert "Alternating" in output
    assert "Play diverged" in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["simulate", DIAMOND, "--step-size", "1,0,1,1"], "that of left is 0"),
        (["simulate", DIAMOND, "--noise", "5=1"], "a number from 1 to 4"),
        (["simulate", DIAMOND, "--start", "1;2"], "2 actions, for 4 players"),
        (["simulate", DIAMOND, "--time", "3"], "Give --steps"),
        (["simulate", "stag-hunt", "--alternating"], "for quadratic games"),
        (["solve", DIAMOND, "--correlated"], "only Nash equilibria"),
    ],
)
def test_mistakes_are_named(interplay, arguments, message):
    status, _, errors = interplay(*arguments)
    assert status == 2
    assert message in errors
