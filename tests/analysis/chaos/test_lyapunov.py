import json
import runpy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.special import softmax

import interplay as ip
from interplay import rules
from interplay.analysis.chaos.verdict import FINDINGS, findings
from tests.networks import from_scores, random_edges, random_strategies
from tests.support import ROOT

REPLICATOR = rules.Replicator()
PENNIES = [[1, -1], [-1, 1]]


def sato(tie, unit=1.0):
    return ip.Game.zero_sum(unit * np.array([[tie, -1, 1], [1, tie, -1], [-1, 1, tie]]))


def sato_start(k):
    paper = 0.01 * np.asarray(k)
    return [np.stack([0.5 + 0 * paper, paper, 0.5 - paper], axis=-1), [0.5, 0.25, 0.25]]


def test_sato_spectrum_is_chaotic_and_paired():
    found = ip.lyapunov_spectrum(sato(0.5), REPLICATOR, sato_start(1), time=1e4)
    assert 0.02 < found.exponents[0] < 0.08
    assert found.exponents == pytest.approx(np.array([1, 0, 0, -1]) * found.exponents[0], abs=0.002)
    assert abs(found.exponents.sum()) < 1e-9
    assert (found.verdict, found.dimension) == ("chaotic", 4)
    assert 0 < found.error[0] < found.exponents[0] / 2
    assert np.array_equal(found.running[-1], found.exponents)
    assert json.loads(json.dumps(found.to_dict()))["verdict"] == "chaotic"


def test_sato_table():
    grid = {"tie": [0, 0.25, 0.5], "k": [1, 2, 3, 4, 5]}
    found = ip.chaos_map(sato, REPLICATOR, sato_start, grid, time=1e4)
    regular = np.array([[1, 1, 1, 1, 1], [0, 0, 0, 1, 1], [0, 0, 0, 0, 1]], bool)
    assert (found.values[regular] < 0.002).all()
    assert (found.error[regular] > found.values[regular] / 2).all()
    assert (found.verdict[regular] == "regular").all()
    # The others may linger near regular orbits for long.
    assert (found.values[~regular] > 0.002).all()
    assert (found.values < 0.08).all()
    assert "regular" not in found.verdict[~regular]
    assert (found.verdict[2, :2] == "chaotic").all()


def test_symmetry_removes_chaos():
    edges, start = [(i, j) for i in range(3) for j in range(3, 6)], from_scores(3, -2, 1, 4, 0, -1)
    uneven, even = (
        ip.lyapunov_spectrum(
            ip.NetworkGame.zero_sum(edges, PENNIES, weights=W), rules.FTRL(), start, 5000, count=1
        )
        for W in ([2, 1, 1, 1, 2, 1, 1, 1, 3], 1)
    )
    assert 0.01 < uneven.exponents[0] < 0.05
    assert even.exponents[0] == pytest.approx(0.0011, abs=0.0003)
    assert (uneven.verdict, even.verdict) == ("chaotic", "regular")


def test_growth_matches_the_variational_equation():
    rng = np.random.default_rng(3)
    (A, B), start = rng.normal(size=(2, 3, 3)), random_strategies(rng, [3, 3])
    centre = np.kron(np.eye(2), np.eye(3) - 1 / 3)
    M = np.block([[0 * A, A], [B.T, 0 * A]])

    def field(_, state):
        x = softmax(state[:6].reshape(2, 3), axis=1).ravel()
        slope = np.diag(x) - np.outer(x, x) * np.kron(np.eye(2), np.ones((3, 3)))
        return np.append(M @ x, M @ slope @ state[6:].reshape(6, 4))

    frame = np.linalg.qr(centre @ np.random.default_rng(0).normal(size=(4, 6)).T).Q
    end = solve_ivp(field, (0, 8), np.append(np.log(start), frame), rtol=1e-11, atol=1e-11).y[:, -1]
    stretches = np.linalg.qr(centre @ end[6:].reshape(6, 4)).R.diagonal()
    found = ip.lyapunov_spectrum(ip.Game([A, B]), REPLICATOR, start, 8)
    assert found.exponents == pytest.approx(np.sort(np.log(abs(stretches)))[::-1] / 8, abs=1e-7)


@settings(max_examples=20)
@given(st.integers(0, 2**32))
def test_exponents_of_any_network_sum_to_zero(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(2, 5, rng.integers(2, 6))
    edges = random_edges(rng, len(sizes))
    A, B = ([rng.normal(size=sizes[pair]) for pair in edges] for _ in "AB")
    regularisers = rng.choice(["entropy", "euclidean", "tsallis"], len(sizes))
    rates = rng.uniform(0.5, 2, len(sizes))
    game = ip.NetworkGame(edges, A, B, regularisers=regularisers, rates=rates)
    found = ip.lyapunov_spectrum(game, rules.FTRL(), random_strategies(rng, sizes), 20)
    assert len(found.exponents) == (sizes - 1).sum()
    assert (np.diff(found.exponents) <= 0).all()
    assert abs(found.exponents.sum()) < 1e-5 < found.exponents[0]


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_units_scale_the_exponents_and_not_the_verdict(unit):
    found = ip.lyapunov_spectrum(
        sato(0.5, unit), REPLICATOR, sato_start([1, 5]), 2000 / unit, count=1
    )
    assert found.verdict.tolist() == ["chaotic", "regular"]
    plain = ip.lyapunov_spectrum(sato(0.5), REPLICATOR, sato_start(5), 2000, count=1)
    assert found.exponents[1] / unit == pytest.approx(plain.exponents, rel=1e-4)


@pytest.mark.parametrize(
    ("game", "rule", "start", "exponents"),
    [
        (ip.catalogue.hawk_dove(), REPLICATOR, [0.9, 0.1], [-0.5]),
        # The Jacobian at the centre has the eigenvalues −1 ± i.
        (ip.Game.zero_sum(PENNIES), rules.Logit(), [[0.9, 0.1], [0.5, 0.5]], [-1, -1]),
        (ip.Game.zero_sum(PENNIES), rules.BoltzmannQ(0.5), [[0.9, 0.1], [0.5, 0.5]], [-0.5] * 2),
        # Each value relaxes as often as it is played, and their level is a freedom too.
        (
            ip.Game.symmetric(np.zeros((2, 2))),
            rules.BoltzmannQ(frequency_adjusted=False),
            [0.9, 0.1],
            [-0.5, -0.5],
        ),
        # At the boundary of the shares: the worse action is left at the rate of its lag.
        (ip.Game.symmetric([[2, 2], [0, 0]]), rules.Smith(), [0.5, 0.5], [-2]),
    ],
)
def test_a_sink_gives_its_eigenvalues(game, rule, start, exponents):
    found = ip.lyapunov_spectrum(game, rule, start, 300, transient=60)
    assert found.exponents == pytest.approx(exponents, abs=0.005)
    assert found.verdict == "regular"


def test_an_unstable_rest_point_is_not_chaos():
    found = ip.lyapunov_spectrum(ip.Game([np.eye(3)] * 2), REPLICATOR, None, 2000)
    assert found.exponents == pytest.approx(np.array([1, 1, -1, -1]) / 3, abs=0.005)
    assert (found.verdict, found.reason) == ("regular", "Play is at rest.")


def test_a_face_has_its_own_exponents():
    A = np.array([[1, -1, 5], [-1, 1, 5], [7, 7, 7]])
    found = ip.lyapunov_spectrum(
        ip.Game.zero_sum(A), REPLICATOR, [[0.8, 0.2, 0], [0.5, 0.5, 0]], 500
    )
    assert found.dimension == 2
    assert found.exponents[0] == pytest.approx(-found.exponents[1])
    assert 0 < found.exponents[0] < 2 * np.log(500) / 500


def test_runs_and_leading_exponents_do_not_depend_on_their_company():
    game, ks = sato(0.5), np.linspace(1, 20, 70)
    together = ip.lyapunov_spectrum(game, REPLICATOR, sato_start(ks), 100, count=2)
    alone = ip.lyapunov_spectrum(game, REPLICATOR, sato_start(ks[66]), 100, count=2)
    assert np.array_equal(together.running[66], alone.running)
    every = ip.lyapunov_spectrum(game, REPLICATOR, sato_start(1), 100)
    assert together.exponents[0, 0] == pytest.approx(every.exponents[0], abs=1e-6)
    assert alone.verdict == "undecided"
    assert "70 runs" in repr(together)


def test_chaos_that_stops_is_undecided_unless_play_then_contracts():
    t = np.linspace(0, 1, 256)
    growth = np.array([100 * t, np.minimum(100 * t, 30), np.minimum(100 * t, 130 - 400 * t)])
    found = findings(growth, np.ones_like(growth), 3000.0, np.full(3, 4))
    assert [FINDINGS[k][0] for k in found] == ["chaotic", "undecided", "regular"]


def test_a_map_agrees_with_single_runs_on_any_executor():
    def start(k):
        return None if k > 50 else sato_start(k)

    grid, reports = {"k": [1, 99, 9], "rate": [1, 2]}, []
    with ThreadPoolExecutor(2) as pool:
        options = {"time": 60, "executor": pool, "progress": lambda *both: reports.append(both)}
        found = ip.chaos_map(sato(0.5), rules.Replicator, start, grid, **options)
    alone = ip.lyapunov_spectrum(sato(0.5), rules.Replicator(2), start(9), 60, count=1, rtol=1e-8)
    assert (found.values[2, 1], found.error[2, 1]) == (alone.exponents[0], alone.error[0])
    assert found.to_dict()["values"][1] == [None, None]
    assert found.verdict[1].tolist() == ["", ""]
    assert reports[-1] == (6, 6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rule": rules.FictitiousPlay()}, "FictitiousPlay is not a differential equation"),
        ({"time": 0}, "time must be a positive"),
        ({"time": [1, 2]}, "time must be a positive"),
        ({"transient": -1}, "transient must be"),
        ({"count": 5}, "There are 4 exponents"),
        ({"start": [[1, 0, 0], [0, 1, 0]]}, "pure profile"),
        ({"game": ip.NetworkGame.layered(2, 500, PENNIES)}, "Give count="),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(ip.InputError, match=message):
        ip.lyapunov_spectrum(**{"game": sato(0), "rule": REPLICATOR} | options)


def test_mistakes_in_a_map():
    with pytest.raises(ip.InputError, match="Nothing takes the parameter 'j'"):
        ip.chaos_map(sato, REPLICATOR, "random", {"tie": [0], "j": [1]})
    with pytest.raises(ip.InputError, match="function for game"):
        ip.chaos_map(sato, REPLICATOR, sato_start, {"k": [1]})
    with pytest.raises(ip.InputError, match="The map was at k=70"):
        ip.chaos_map(sato(0), REPLICATOR, sato_start, {"k": [1, 70]})


@pytest.mark.parametrize(
    ("script", "first", "last"),
    [("chaos_to_order", "chaotic", "regular"), ("sato_sections", " 0 of 10", "of 10 orbits")],
)
def test_examples(script, first, last, tmp_path, monkeypatch, capsys):
    from matplotlib import pyplot

    monkeypatch.chdir(tmp_path)
    runpy.run_path(ROOT / "examples" / f"{script}.py", run_name="__main__")
    pyplot.close("all")
    lines = capsys.readouterr().out.splitlines()[-3:]
    assert first in lines[0]
    assert last in lines[2]
    assert first not in lines[2]
    assert (tmp_path / f"{script}.png").stat().st_size > 10_000
