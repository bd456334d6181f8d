import json
from pathlib import Path

import pytest

import interplay as ip
from interplay.cli.rule_names import known_rules, parse_rule, spelt_rule


@pytest.fixture
def simulate(interplay):
    def run(*arguments):
        status, output, errors = interplay("simulate", *arguments)
        assert status == 0, errors
        return json.loads(output) if "--json" in arguments else " ".join(output.split())

    return run


@pytest.mark.parametrize("name", [name for name in known_rules() if name != "gradient-play"])
def test_every_rule_runs_and_learns_to_defect(simulate, name):
    found = simulate("prisoners-dilemma", "--rule", name, "--start", "uniform", "--json")
    assert found["average"][0][1] > 0.55
    assert parse_rule(found["rules"][0]) == known_rules()[name]()
    assert name in simulate("--rules")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["hawk-dove:2,6"], "Play converges to a Nash equilibrium, at about (hawk: 0.333, dove"),
        (
            ["rock-paper-scissors"],
            "Play cycles without settling. The time average has drawn closer",
        ),
        (["rock-paper-scissors:0.5"], "Play approaches the boundary"),
        (["rock-paper-scissors:1.1"], "Play converges"),
        (["hawk-dove", "--start", "Hawk"], "settles at (hawk), which is not a Nash equilibrium"),
        (
            ["stag-hunt", "--runs", 200],
            "% of runs, play converges to a Nash equilibrium, at about (stag)",
        ),
        (["hawk-dove", "--start", "2/3,1/3; dove"], "at about (hawk; dove)"),
    ],
)
def test_it_says_where_play_went(simulate, arguments, words):
    assert words in simulate(*arguments)


def test_settings_are_read_by_name_or_by_position():
    rule = parse_rule("Q_Learning: 1/20, frequency-adjusted, temperature=2")
    assert rule == ip.rules.QLearning(0.05, frequency_adjusted=True, temperature=2)
    assert parse_rule(spelt_rule(rule)) == rule
    assert parse_rule("ftrl:tsallis,q=0.25") == ip.rules.FTRL("tsallis", q=0.25)
    assert parse_rule("bnn") == ip.rules.BrownVonNeumannNash()


def test_files_hold_the_librarys_run(simulate):
    rules = ["--rule", "cross:0.01", "--rule", "fp"]
    simulate("chicken", *rules, "--steps", "1e2", "--seed", 3, "--out", "a.npz", "--plot", "a.png")
    learners = [ip.rules.Cross(0.01), ip.rules.FictitiousPlay()]
    run = ip.simulate(ip.catalogue.chicken(), learners, "random", steps=100, seed=3)
    assert ip.read_trajectory("a.npz").profiles == pytest.approx(run.profiles)
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--rule", "replicater"], "Did you mean replicator?"),
        (["--rule", "logit:heat=1"], "Its settings are 'temperature' and 'rate'"),
        (["--rule", "logit:rate=fast"], "must be a number"),
        (["--rule", "fp", "--time", 3], "Give --steps"),
        (["--steps", 300], "Give --time"),
        (["--rule", "fp", "--rule", "smith"], "one kind"),
        (["--rule", "smith", "--rule", "fp"], "one kind"),
        (["--start", "1,2,3"], "Give 2 shares"),
        (["--start", "0.5,0.6"], "adds up to 1.1"),
        (["--out", "a.txt"], ".csv or .npz"),
    ],
)
def test_mistakes_are_explained(interplay, arguments, words):
    status, output, errors = interplay("simulate", "chicken", *arguments)
    assert (status, output) == (2, "")
    assert words in errors


@pytest.mark.parametrize("rule", ["fictitious-play", "continuous-fictitious-play", "cross"])
def test_the_start_shown_is_the_start_given(simulate, rule):
    found = simulate("shapley", "--rule", rule, "--start", "0.7,0.2,0.1", "--save", 10, "--json")
    assert found["start"] == [pytest.approx([0.7, 0.2, 0.1])] * 2


def test_a_random_start_is_shown_as_drawn(simulate):
    found = simulate("shapley", "--runs", 3, "--seed", 4, "--time", 1, "--json")
    run = ip.simulate(ip.catalogue.shapley(), ip.rules.Replicator(), "random", 1, runs=3, seed=4)
    assert found["start"] == [pytest.approx(own[:, 0].mean(axis=0)) for own in run.strategies]
