import numpy as np
import pandas as pd
import pytest

import interplay as ip
from interplay.io import trajectories

GAME = ip.Game([[[1, 0, 2], [0, 1, "1/3"]], [[0, 1, 0], [2, 0, 1]]], [["=a", "é"], "xyz"])
STATISTICS = ["joint", "payoffs", "average_payoffs", "regret", "swap_regret", "nash_gap", "ce_gap"]


@pytest.fixture
def run():
    return ip.simulate(GAME, ip.rules.Replicator(), "random", 2, save=3, runs=2, seed=0)


def test_the_table_is_tidy(run, tmp_path):
    table = pd.DataFrame(ip.trajectory_table(run))
    row = table.query("run == 1 and time == 2 and action == 'y'").squeeze()
    assert (row.player, row.share, row.average) == (
        "player 2",
        run.final[1][1, 1],
        run.average[1][1, 2, 1],
    )
    ip.write_trajectory(run, tmp_path / "run.CSV")
    saved = pd.read_csv(tmp_path / "run.CSV")
    assert saved.share.tolist() == pytest.approx(table.share.tolist(), rel=1e-14)
    assert saved.action[:2].tolist() == ["'=a", "é"]


@pytest.mark.parametrize("rounds", [False, True])
def test_an_archive_restores_everything(run, rounds, tmp_path):
    run = (
        ip.simulate(ip.catalogue.hawk_dove(), ip.rules.FictitiousPlay(), steps=20)
        if rounds
        else run
    )
    ip.write_trajectory(run, tmp_path / "run.npz")
    ip.write_trajectory(ip.read_trajectory(tmp_path / "run.npz"), tmp_path / "again.npz")
    back = ip.read_trajectory(tmp_path / "again.npz")
    assert (repr(back), back.to_dict(), back.jumps) == (repr(run), run.to_dict(), rounds)
    assert np.array_equal(back.game.exact_payoffs, run.game.exact_payoffs)
    assert np.array_equal(back.states[-1], run.states[-1])
    for name in STATISTICS:
        assert getattr(back, name) == pytest.approx(getattr(run, name)), name


def test_format_one_stays_readable(tmp_path):
    halves = np.full((1, 2), 0.5)
    game = {"payoffs": np.array([np.eye(2)] * 2), "one_population": True}
    np.savez(
        tmp_path / "a.npz",
        trajectory_format=1,
        rules=["Old()"],
        times=[7],
        strategies=halves,
        average=halves,
        **game,
    )
    run = ip.read_trajectory(tmp_path / "a.npz")
    assert run.average[0].tolist() == [[0.5, 0.5]]
    assert repr(run).startswith("Old(): 1 run")


def test_format_one_of_a_network_and_of_gradient_play_stays_readable(tmp_path):
    def read(key, document, rules=1, **arrays):
        arrays |= {key: np.frombuffer(document, np.uint8), "rules": ["Old()"] * rules}
        np.savez(tmp_path / "a.npz", trajectory_format=1, times=[7], **arrays)
        return ip.read_trajectory(tmp_path / "a.npz")

    document = b"""{"kind": "network", "version": 1, "sizes": [2, 3, 2, 2], "edges": [[0, 2]],
        "A": [[1, 0], [0, 1]], "B": "zero-sum"}"""
    rows = [np.arange(9.0)]  # in the order in which version 1 stores shares
    run = read("network_game", document, 3, cohorts=[0, 2, 0, 1], strategies=rows, average=rows)
    assert [own[0].tolist() for own in run.average] == [[0, 2], [4, 5, 6], [1, 3], [7, 8]]
    document = b'{"kind": "quadratic", "version": 1, "sizes": [1, 1], "jacobian": [[1, 2], [0, 1]]}'
    details = {"step_sizes": [0.1, 0.2], "alternating": True, "diverged": False, "overflow": 0}
    run = read("quadratic_game", document, strategies=[[1.0, 2]], average=[[3.0, 4]], **details)
    assert (run.profiles.tolist(), run.alternating) == ([[1, 2]], True)


def test_an_interrupt_keeps_the_old_file(run, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    (path := tmp_path / "run.csv").write_text("old")
    monkeypatch.setattr(trajectories, "_spelt", interrupt)
    with pytest.raises(KeyboardInterrupt):
        ip.write_trajectory(run, path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_a_statistic_that_was_too_large_says_so(run, tmp_path, monkeypatch):
    monkeypatch.setattr(trajectories, "LARGE_STATISTIC", 0)
    ip.write_trajectory(run, tmp_path / "run.npz")
    ip.write_trajectory(ip.read_trajectory(tmp_path / "run.npz"), tmp_path / "again.npz")
    with pytest.raises(ip.InputError, match="too large"):
        _ = ip.read_trajectory(tmp_path / "again.npz").joint


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"trajectory_format": 2}, "Upgrade"),
        ({"times": [0.0]}, "damaged"),
        ({"strategies": np.array([None])}, "never unpickled"),
    ],
)
def test_faulty_archives_are_named(run, tmp_path, change, message):
    ip.write_trajectory(run, path := tmp_path / "run.npz")
    with np.load(path) as archive:
        arrays = dict(archive) | change
    np.savez(path, **arrays)
    with pytest.raises(ip.InputError, match=message):
        ip.read_trajectory(path)


def test_other_files_are_not_trajectories(tmp_path):
    ip.write_game(GAME, tmp_path / "game.npz")
    for name, message in [("game.npz", "holds no trajectory"), ("absent.npz", "no file")]:
        with pytest.raises(ip.InputError, match=message):
            ip.read_trajectory(tmp_path / name)
