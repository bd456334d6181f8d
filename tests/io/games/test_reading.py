import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import interplay as ip

A, B = np.array([[3, 0, 2], [5, 1, 4]]), np.array([[1, 5, 7], [0, 2, 6]])


@pytest.mark.parametrize(
    "sources",
    [
        ["3,1 0,5 2,7; 5,0 1,2 4,6"],
        ["3, 1  0, 5  2, 7\n5, 0  1, 2  4, 6;"],
        ["(3;1),(0;5),(2;7); (5;0),(1;2),(4;6)"],
        ["[[(3, 1), (0, 5), (2, 7)], [(5, 0), (1, 2), (4, 6)]]"],
        [str([A.tolist(), B.tolist()])],
        [str(A.astype(str).tolist()), '[["1", "5", "14/2"], [0, 2, 6]]'],
        ["3 0 2; 5 1 4", "1,5,7; 0,2,6"],
        ["[3 0 2; 5 1 4]", str(B)],
    ],
)
def test_typed_matrices(sources):
    assert np.array_equal(ip.read_game(*sources).payoffs, [A, B])


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("0 -1; 1 0", {}, "--zero-sum or --symmetric"),
        ("1 2; 3", {}, "Row 2 has 1 cell"),
        ("[[1, 2], [3, [4]]]", {}, "rectangular"),
        ("[[1, 2], [3, 4]", {}, "brackets"),
        ("2,1 0,0; 0,0 1,2", {"symmetric": True}, "not symmetric"),
        ("1 2; 3 4", {"symmetric": True, "zero_sum": True}, "not zero-sum"),
        ("stag-hunt", {"sheet": 1}, "workbook"),
        ("staghunt", {}, "no such file.*'stag-hunt'"),
        ("2 by 2.nfg", {}, "No such file"),
    ],
)
def test_mistakes(source, options, message):
    with pytest.raises(ip.InputError, match=message):
        ip.read_game(source, **options)


@settings(max_examples=150)
@given(st.text("[[]]() ,;1-2./", max_size=14), st.sampled_from(["1 ", "[[1", "(1,"]))
def test_any_typed_text_is_a_game_or_a_clear_error(text, start):
    try:
        game = ip.read_game(start + text, zero_sum=True)
    except ip.InputError:
        return
    assert not game.payoffs.sum(axis=0).any()


def test_catalogue_names_give_way_to_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert ip.read_game("Hawk_Dove:2.5,6").payoffs[0, 0, 1] == 2.5
    assert ip.read_game("chicken", symmetric=True).one_population
    (tmp_path / "chicken").write_text("(7, 8)")
    assert ip.read_game("chicken").payoffs.ravel().tolist() == [7, 8]


def test_arrays(tmp_path):
    npy, npz = tmp_path / "g.npy", tmp_path / "g.npz"
    for tensor in (np.stack([A, B]), np.stack([B, A]).T):
        np.save(npy, tensor)
        expected = [A, B] if len(tensor) == 2 else [B.T, A.T]
        assert np.array_equal(ip.read_game(npy).payoffs, expected)
    np.save(npy, A.astype(np.uint8))
    assert np.array_equal(ip.read_game(npy, zero_sum=True).payoffs, [A, -A])
    np.savez(npz, B=B, A=A + 2**60)
    assert ip.read_game(npz).exact_payoffs.tolist() == [(A + 2**60).tolist(), B.tolist()]
    np.savez(npz, payoffs=np.eye(2), names=["x", "y"])
    assert ip.read_game(npz, symmetric=True).actions == (("x", "y"),) * 2


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": A, "y": B}, "'A' and 'B'"),
        ({"payoffs": np.zeros((3, 3, 3))}, "shape"),
        ({"payoffs": np.float64(1)}, "shape"),
        ({"A": A, "B": B.T}, "2×3 and 3×2"),
        ({"A": A, "B": B, "names": ["x"]}, "1 names"),
        ({"A": A, "B": B * np.nan}, "finite"),
        ({"payoffs": [A, B], "exact": ["1"] * 12}, "disagree"),
        ({"payoffs": np.array([{}])}, "never unpickled"),
        ({"payoffs": np.zeros((2, 2, 2), "datetime64[s]")}, "holds datetime64"),
    ],
)
def test_faulty_archives(tmp_path, arrays, message):
    np.savez(tmp_path / "g.npz", **arrays)
    with pytest.raises(ip.InputError, match=message):
        ip.read_game(tmp_path / "g.npz")


def test_one_number_is_a_matrix():
    assert ip.read_game("5", "-1/2").payoffs.tolist() == [[[5]], [[-0.5]]]


@pytest.mark.parametrize("name", ["g.npy", "g.npz"])
def test_damaged_arrays_are_never_another_game(tmp_path, name):
    path, rng = tmp_path / name, np.random.default_rng(0)
    (np.save if name == "g.npy" else np.savez_compressed)(path, np.asfortranarray([A, B]))
    whole = path.read_bytes()
    for place in rng.integers(0, len(whole), 30):
        path.write_bytes(whole[: max(place, 1)])
        with pytest.raises(ip.InputError, match="damaged"):
            ip.read_game(path)
    # Only an npz has a checksum, so an npy is damaged in its header alone.
    for place in rng.integers(0, 10 if name == "g.npy" else len(whole), 60):
        path.write_bytes(whole[:place] + rng.bytes(1) + whole[place + 1 :])
        with contextlib.suppress(ip.InputError):
            assert np.array_equal(ip.read_game(path).payoffs, [A, B])


@pytest.mark.parametrize("suffix", [".nfg", ".csv", ".npz"])
def test_a_name_with_quotes_or_wildcards_is_just_a_name(tmp_path, monkeypatch, suffix):
    monkeypatch.chdir(tmp_path)
    names = [f"{name}{suffix}" for name in ("g1", "g[1]", "1, 2; it's {a}")]
    for number, name in enumerate(names):
        ip.write_game(ip.Game([A + number, B]), name)
    assert [ip.read_game(name).payoffs[0, 0, 1] for name in names] == [0, 1, 2]
