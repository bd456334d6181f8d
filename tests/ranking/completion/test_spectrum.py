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
