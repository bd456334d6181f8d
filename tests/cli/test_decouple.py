import json
import shlex
from pathlib import Path

import numpy as np
import pytest

import interplay as ip
from tests.support import ROOT


@pytest.fixture
def decouple(interplay):
    def run(*arguments):
        status, output, errors = interplay("decouple", *arguments)
        assert status == 0, errors
        return json.loads(output) if "--json" in arguments else " ".join(output.split())

    return run


def test_each_verdict_has_its_reason(decouple):
    output = decouple(ROOT / "examples/diamond.json")
    assert "source never moves sink the paths cancel" in output
    assert "sink never moves source no path leads there" in output
    assert "source moves left it arrives at step 2 with gain 0.0002" in output
    assert "the verdicts are exact" in output


def test_the_example_in_the_help_works(decouple):
    example = decouple("--help").rpartition("Example: interplay decouple ")[2]
    assert "player 1 moves player 4 it arrives at step 3" in decouple(*shlex.split(example))


def test_json_follows_the_options(decouple):
    found = decouple("tug-of-war", "--json")
    assert np.argwhere(found["decoupled"]).tolist() == [[0, 3], [1, 2], [2, 1], [3, 0]]
    assert len(found["verdicts"][0]["disturbance"]) == 9
    found = decouple("tug-of-war", "--json", "--alternating", "--from", "1", "--step-size", "1/50")
    assert (found["step_size"], found["first_step"]) == ([0.02] * 4, [[1], [1], [1], [0]])


def test_many_pairs_are_counted_by_source(decouple):
    output = decouple("tug-of-war", "--coordinates", "--plot", "many.png")
    assert "player 1[0] 26 0 9 'player 4[0]', 'player 4[1]', 'player 4[2]' and 6 more" in output
    assert Path("many.png").stat().st_size


def test_the_picture_has_an_arrow_for_each_edge_and_cancellation():
    game = ip.QuadraticGame(ip.tug_of_war().jacobian, sizes=[9] * 4, players=["$a^$", *"bcd"])
    figure = ip.plot.game_graph(ip.decoupling(game))
    assert len(figure.axes[0].patches) == 8 + 4
    assert figure.axes[1].images[0].get_array()[3].tolist() == [2, 3, 3, 0]
    figure.draw_without_rendering()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["stag-hunt"], "for quadratic games"),
        (["tug-of-war", "--step-size", "1,1,-1,1"], "player 3"),
        (["tug-of-war", "--step-size", "1,1"], "each of the 4 players"),
        (["tug-of-war", "--step-size", "big"], "--step-size"),
        (["tug-of-war", "--from", "5"], "from 1 to 4"),
        (["tug-of-war", "--plot", "graph.doc"], "Cannot draw"),
    ],
)
def test_mistakes_are_named(interplay, arguments, message):
    status, output, errors = interplay("decouple", *arguments)
    assert (status, output) == (2, "")
    assert message in errors
