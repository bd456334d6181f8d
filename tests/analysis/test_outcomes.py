import json

import numpy as np
import pytest

import interplay as ip
from interplay import catalogue, rules

RPS = catalogue.rock_paper_scissors
START = [0.5, 0.3, 0.2]


@pytest.mark.parametrize(
    ("game", "rule", "start", "length", "play", "average"),
    [
        (RPS(2), rules.Replicator(), START, {"times": 200}, "equilibrium", "equilibrium"),
        (RPS(1.1), rules.Replicator(), START, {"times": 150}, "approaching", "equilibrium"),
        (RPS(), rules.Replicator(), START, {"times": 500}, "cycles", "equilibrium"),
        (RPS(0.5), rules.Replicator(), START, {"times": 1_000}, "boundary", "cycles"),
        (RPS(), rules.Replicator(), START, {"times": 1}, "moving", "moving"),
        (RPS(), rules.Replicator(), [0, 0.5, 0.5], {"times": 50}, "rest", "rest"),
        (catalogue.prisoners_dilemma(), rules.Logit(), None, {"times": 50}, "rest", "rest"),
        (
            catalogue.prisoners_dilemma(),
            rules.Replicator(),
            [1, 1e-80],
            {"times": 50},
            "moving",
            "moving",
        ),
        (
            catalogue.shapley(),
            rules.FictitiousPlay(),
            "random",
            {"steps": 10**4},
            "cycles",
            "cycles",
        ),
        (
            catalogue.stag_hunt(),
            rules.FictitiousPlay(),
            None,
            {"steps": 500},
            "equilibrium",
            "equilibrium",
        ),
    ],
)
def test_runs_get_the_kind_that_theory_gives(game, rule, start, length, play, average):
    run = ip.simulate(game, rule, start, **length, save=201, seed=0)
    assert [ip.outcomes(run, average=mean).outcomes[0].kind for mean in (False, True)] == [
        play,
        average,
    ]


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_basins_have_their_volumes_in_any_units(unit):
    found = ip.basins(
        ip.Game.symmetric(np.array([[4, 0], [3, 3]]) * unit + 5 * unit, ["stag", "hare"])
    )
    assert [each.place for each in found.outcomes[:2]] == ["(hare)", "(stag)"]
    assert found.outcomes[0].share == pytest.approx(0.75, abs=0.02)
    assert np.array_equal(found.labels == 1, found.starts[0][:, 0] > 0.75)
    assert json.dumps(found.to_dict())


def test_the_triangle_is_covered_evenly():
    found = ip.basins(ip.Game.symmetric(np.diag([1, 2, 3])), rules.BestResponse(), runs=2_500)
    assert found.starts[0].mean(axis=0) == pytest.approx(1 / 3)
    # The third action is best in a quadrilateral with the corner (6, 3, 2) / 11.
    assert found.outcomes[0].share == pytest.approx(6 / 11 * 3 / 5 + 3 / 11 * 3 / 4, abs=0.01)


def test_too_few_saved_times_are_refused():
    with pytest.raises(ip.InputError, match="9 saved times"):
        ip.outcomes(ip.simulate(RPS(), rules.Replicator(), times=[1]))


def test_ends_on_a_continuum_are_grouped_with_their_neighbours():
    found = ip.basins(ip.Game.symmetric(np.zeros((3, 3))), runs=10_000)
    places = np.array([each.strategies[0] for each in found.outcomes])
    assert np.abs(places[found.labels] - found.starts[0]).max() < 0.02
    assert sum(each.share for each in found.outcomes) == pytest.approx(1)
