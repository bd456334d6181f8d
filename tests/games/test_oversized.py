import io
import zipfile
from functools import partial

import numpy as np
import pytest
from numpy.lib import format as npy

import interplay as ip
from tests.guards import refuses_under_cap

HUGE = np.broadcast_to(1.0, (100_000, 100_000))
EVEN = np.full(30_000, 1 / 30_000)
CALLS = {
    "Game": lambda: ip.Game([HUGE, HUGE]),
    "zero_sum": lambda: ip.Game.zero_sum(HUGE),
    "network": lambda: ip.NetworkGame.zero_sum([[0, 1]], HUGE),
    "agents": lambda: ip.NetworkGame.zero_sum([[0, 10**12]], np.eye(2)),
    "layers": lambda: ip.NetworkGame.layered(10**6, 10**6, np.eye(2)),
    "design": lambda: ip.design_game([EVEN, EVEN]),
    "random": lambda: ip.catalogue.random_game([10**6] * 2),
    "players": lambda: ip.catalogue.random_game([1] * 100),
    "vectors": lambda: ip.VectorGame(HUGE[..., None]),
    "regrets": lambda: ip.VectorGame.regrets(np.zeros((20_000, 1))),
    "faces": lambda: ip.approachable(np.ones((1, 1, 100_000)), ip.targets.Orthant()),
    "rounds": lambda: ip.approach(np.ones((1, 1, 1)), ip.targets.Orthant(), rounds=10**10),
    "hull": lambda: ip.targets.Polytope.hull(np.eye(3000)),
    "wide hull": lambda: ip.targets.Polytope.hull(np.eye(2, 100_000)),
    "Jacobian": lambda: ip.QuadraticGame(HUGE),
    "pairs": lambda: ip.decoupling(ip.QuadraticGame({(20_000, 0): 1})),
    "learner": lambda: ip.OnlineLearner(10**10),
    "boosting": lambda: ip.boosting.adaboost(HUGE),
} | {
    name: partial(ip.read_game, name)
    for name in [
        "blotto:100,50",
        "blotto:64,1e308",
        "public-goods:40",
        "elo-game:1e6",
        "travellers-dilemma:0,1e12",
    ]
}


@pytest.mark.parametrize("name", CALLS)
def test_calls(name):
    refuses_under_cap(CALLS[name], "past the limit")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.nfg", lambda: 'NFG 1 R "" { "A" "B" } { 1000000 1000000 } 1 2'),
        ("g.json", lambda: '{"kind":"network","layers":2,"width":1e12,"A":[[1]],"B":[[1]]}'),
        ("wide.csv", lambda: "1," * 20_100_000),
        ("ragged.csv", lambda: "1,2\n" * 5000 + "1," * 5000),
    ],
)
def test_texts(tmp_path, name, text):
    (tmp_path / name).write_text(text())
    refuses_under_cap(partial(ip.read_game, tmp_path / name), "past the limit")


@pytest.mark.parametrize(
    ("dtype", "shape"),
    [("<f8", (10**6, 10**6)), ("|i1", (10**5, 10**4)), ("<U0", (10**8,)), ("<U100000", (10**6,))],
)
def test_headers_of_arrays(tmp_path, dtype, shape):
    header = io.BytesIO()
    npy.write_array_header_1_0(header, {"descr": dtype, "fortran_order": False, "shape": shape})
    (tmp_path / "g.npy").write_bytes(header.getvalue())
    with zipfile.ZipFile(tmp_path / "g.npz", "w") as archive:
        for key in ("payoffs", "trajectory_format", "rules", "times", "strategies"):
            archive.writestr(f"{key}.npy", header.getvalue())
    for read, name in (
        (ip.read_game, "g.npy"),
        (ip.read_game, "g.npz"),
        (ip.read_trajectory, "g.npz"),
    ):
        refuses_under_cap(partial(read, tmp_path / name), "past the limit")
