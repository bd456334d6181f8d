import numpy as np
import pytest

import interplay as ip


@pytest.mark.parametrize(
    ("game", "expected"),
    [
        (ip.catalogue.disc(), (2, 2)),
        (np.diag([5, 3, 1, 1]) * 1e-30, (4, 2)),
        (np.zeros((3, 2)), (0, 0)),
    ],
)
def test_rank_and_k(game, expected):
    found = ip.game_rank(game)
    assert (found.rank, found.k) == expected
    assert f"k = {found.effective_rank}" in repr(found)


def test_bad_input_is_explained():
    with pytest.raises(ip.InputError, match="two-player"):
        ip.game_rank(ip.catalogue.public_goods())
    with pytest.raises(ip.InputError, match="share"):
        ip.game_rank(np.eye(2), share=80)


@pytest.mark.parametrize("unit", [1e-200, 1.0, 1e200])
@pytest.mark.parametrize(("rank", "faint"), [(0, 0), (5, 0), (5, 1e-10), (16, 0), (130, 0)])
def test_a_sketch_of_a_large_matrix_misses_nothing(rank, faint, unit):
    rng = np.random.default_rng(rank)
    matrix = rng.standard_normal((150, rank)) @ rng.standard_normal((rank, 130))
    matrix = unit * (matrix + faint * np.eye(150, 130))
    found, values = ip.game_rank(matrix), np.linalg.svdvals(matrix)
    assert found.rank == np.linalg.matrix_rank(matrix)
    assert np.allclose(found.singular_values, values, rtol=0, atol=1e-13 * values[0])


def test_the_rank_survives_a_singular_value_that_overflows():
    assert ip.game_rank(np.full((3, 3), 1e308)).rank == 1
