import numpy as np
import pytest

from interplay import Game, InputError, SolverError, rules, simulate

CYCLE = Game.symmetric([[0, -2, 1], [1, 0, -2], [-2, 1, 0]])
START = [0.5, 0.3, 0.2]


class Imitation(rules.CustomFlow):
    rate: float = 1.0
    leak: float = 0.0
    root: float = 0.0

    @staticmethod
    def velocity(x, u, out, rate, leak, root):
        mean = 0.0
        for i in range(len(x)):
            mean += x[i] * u[i]
        for i in range(len(x)):
            out[i] = rate * x[i] * (u[i] - mean) + leak + 0 * np.sqrt(x[i] - root)


class Growth(rules.CustomGrowth):
    @staticmethod
    def growth(x, u, out):
        for i in range(len(x)):
            out[i] = u[i]


def test_a_users_rule_runs_beside_a_built_in_one():
    game = Game(np.random.default_rng(0).normal(size=(2, 3, 4)) - 10)
    options = {"start": "random", "times": 5, "runs": 70, "seed": 0}
    theirs = simulate(game, [Imitation(rate=2), rules.Smith()], **options)
    ours = simulate(game, [rules.Replicator(2), rules.Smith()], **options)
    assert np.abs(theirs.profiles - ours.profiles).max() < 1e-6


def test_growth_keeps_tiny_shares_and_faces():
    starts = [START, [0.5, 0.5, 0]]
    theirs, ours = (simulate(CYCLE, rule, starts, 300) for rule in (Growth(), rules.Replicator()))
    assert theirs.final[0] == pytest.approx(ours.final[0], rel=1e-6, abs=0)


def test_mistakes_at_run_time_are_named():
    with pytest.raises(InputError, match=r"Imitation\.velocity .* add up to zero"):
        simulate(CYCLE, Imitation(leak=0.1), START, 1)
    with pytest.raises(SolverError, match="not finite at the start"):
        simulate(CYCLE, Imitation(root=0.25), START, 1)
    with pytest.raises(SolverError, match="No step is accurate enough at time"):
        simulate(CYCLE, Imitation(root=0.1), START, 100)


def uses_python(x, u, out):
    out[0] = len(repr(object()))


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({}, r"needs the static method velocity\(x, u, out\)"),
        ({"velocity": lambda self, x, u, out: None}, "without self"),
        ({"velocity": staticmethod(uses_python)}, "uses_python does not compile"),
        ({"velocity": staticmethod(lambda x, u, out: 1.0)}, "return nothing"),
        ({"__annotations__": {"rate": float}, "rate": "fast"}, "rate of Mine must be a number"),
    ],
)
def test_a_rule_that_cannot_be_compiled_says_why(members, message):
    with pytest.raises(InputError, match=message):
        simulate(CYCLE, type("Mine", (rules.CustomFlow,), members)(), START, 1)


def test_a_rule_may_use_a_lazy_import(tmp_path, monkeypatch):
    (tmp_path / "unloaded_constants.py").write_text("RATE = 1.0")
    monkeypatch.syspath_prepend(tmp_path)
    script = {"__name__": "script"}
    exec("lazy from unloaded_constants import RATE\ndef growth(x, u, out): out[0] = RATE", script)
    rule = type("Lazy", (rules.CustomGrowth,), {"growth": staticmethod(script["growth"])})
    assert simulate(CYCLE, rule(), START, 1).final[0][0] == pytest.approx(np.e / (np.e + 1))
