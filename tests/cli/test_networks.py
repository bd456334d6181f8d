import json
from pathlib import Path

import numpy as np
import pytest

import interplay as ip
from tests.support import ROOT

MARKET = ROOT / "examples" / "market.json"


def document(interplay, *arguments):
    status, output, errors = interplay(*arguments, "--json")
    assert (status, errors) == (0, "")
    return json.loads(output)


@pytest.mark.parametrize("name", ["game.nfg", "game.csv", "game.npz", "game.json"])
def test_solve_finds_what_design_was_given(interplay, name):
    target = "1/2,1/3,1/6", "bob: rock=0.2, paper=0.3, scissors=0.5"
    status, output, _ = interplay("design", *target, "--value", "1/2", "--out", name)
    assert status == 0
    assert "The target is the only equilibrium." in output
    solved = document(interplay, "solve", name)
    (found,) = solved["equilibria"]
    assert np.ravel(found["strategies"]) == pytest.approx([1 / 2, 1 / 3, 1 / 6, 0.2, 0.3, 0.5])
    assert found["payoffs"] == pytest.approx([0.5, -0.5])
    assert solved["actions"][1] == ["rock", "paper", "scissors"]


@pytest.mark.parametrize(
    ("graph", "edges"), [("ring", 4), ("star", 3), ("complete", 6), ("a-b-c, 2-3", 2)]
)
def test_a_designed_network_rests_at_its_target(interplay, graph, edges):
    shares = [".1,.9", ".3,.7", ".2,.3,.5", ".6,.4"]
    named = [f"a: {shares[0]}", f"b-c: {shares[1]}", *shares[2:]]
    made = document(interplay, "design", *named, "--graph", graph, "--out", "n.json")
    assert (len(made["network"]["edges"]), made["unique"]) == (edges, False)
    run = document(interplay, "simulate", "n.json", "--start", ";".join(shares), "--time", 10)
    assert np.concatenate(run["final"]) == pytest.approx(np.concatenate(made["target"]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([".5,.5", "bob: 1,0"], "agent 'bob' is not fully mixed"),
        ([".5,.5; .5,.5"], "an argument of its own"),
        ([".5,.5", ".5,.5", "--graph", "0-7"], "but has '0-7'"),
        ([".5,.5"] * 3 + ["--out", "n.nfg"], "must end with .json"),
    ],
)
def test_mistakes_in_a_design(interplay, arguments, message):
    status, output, errors = interplay("design", *arguments)
    assert (status, output) == (2, "")
    assert message in errors


def test_a_network_is_solved_and_analysed(interplay):
    assert "Fully mixed equilibrium of 6 agents" in interplay("solve", MARKET)[1]
    assert "removes 0 actions" in interplay("solve", MARKET, "--dominance")[1]
    status, output, _ = interplay("simulate", MARKET, "--analyse", "--plot", "m.png")
    assert status == 0
    for words in "6 agents, 9 edges", "energy is conserved", "dimension is 6", "Verdict: chaotic":
        assert words in output
    assert Path("m.png").stat().st_size > 10_000


def test_layers_report_their_invariants_and_dimension(interplay):
    ip.write_game(ip.NetworkGame.layered(3, 4, [[1, -1], [-1, 1]]), "layers.json")
    found = document(interplay, "simulate", "layers.json", "--analyse")["analysis"]
    assert found["dimension"] == {"full": 12, "reduced": 2, "motion": 2}
    assert found["invariants"]["count"] == 10
    assert max(found["invariants"]["drift"], found["energy"]["drift"]) < 1e-7
    assert found["chaos"]["verdict"] == "regular"


@pytest.mark.parametrize(
    ("game", "start", "energy"),
    [
        ("matching-pennies", ".8,.2; .5,.5", 0.223144),
        ("rock-paper-scissors", ".5,.25,.25", 0.056633),
    ],
)
def test_games_in_normal_form_are_analysed(interplay, game, start, energy):
    found = document(interplay, "simulate", game, "--start", start, "--analyse")["analysis"]
    assert found["energy"]["start"] == pytest.approx(energy, abs=1e-6)
    assert found["energy"]["drift"] < 1e-8
    assert found["chaos"]["verdict"] == "regular"


def test_what_does_not_apply_is_explained(interplay):
    found = document(interplay, "simulate", MARKET, "--rule", "fictitious-play", "--analyse")
    assert found["analysis"]["chaos"] is found["analysis"]["energy"] is None
    assert "not a differential equation" in found["analysis"]["omitted"]["chaos"]
    assert "No energy. No weights make" in interplay("simulate", "shapley", "--analyse")[1]


def test_plain_chaos_in_a_large_network_is_judged_early(interplay):
    edges = [(agent // 2, agent) for agent in range(1, 40)]
    ip.write_game(game := ip.NetworkGame.zero_sum(edges, [[1, -1], [-1, 1]]), "tree.json")
    chaos = json.loads(interplay("simulate", "tree.json", "--analyse", "--json")[1])["analysis"][
        "chaos"
    ]
    longer = ip.lyapunov_spectrum(
        game, ip.rules.Replicator(), time=3 * chaos["time"], count=1, rtol=1e-6
    )
    assert chaos["verdict"] == longer.verdict == "chaotic"
    assert chaos["time"] < 1_000
    assert chaos["exponent"] == pytest.approx(longer.exponents[0], abs=3 * chaos["error"])
