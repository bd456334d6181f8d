from fractions import Fraction

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import interplay as ip

AWKWARD = ["", " a ", "=1+1", "'", "3,1", "(", "Total", "payoffs", "a\\", "a \\ b", "%41", "1", "?"]
names = st.sampled_from(AWKWARD) | st.text("ab1 ,;\"'\\\n\té日#-()", max_size=4)
numbers = st.one_of(
    st.integers(-3, 3),
    st.integers(-(10**30), 10**30),
    st.fractions(-5, 5),
    st.floats(-1e300, 1e300),
    st.integers(-9, 9).map(lambda n: n * 0.1),
)


@st.composite
def games(draw):
    def distinct(count):
        return draw(st.lists(names, min_size=count, max_size=count, unique=True))

    shape = draw(st.lists(st.integers(1, 3), min_size=1, max_size=3) | st.just([3, 3]))
    size = len(shape) * int(np.prod(shape))
    entries = draw(st.sampled_from([numbers, st.floats(-1e300, 1e300), st.integers(0, 9)]))
    payoffs = np.array(draw(st.lists(entries, min_size=size, max_size=size)))
    payoffs = payoffs.reshape(-1, *shape)
    if shape == [3, 3] and draw(st.booleans()):
        return ip.Game.symmetric(payoffs[0], distinct(3), title=draw(names))
    actions = list(map(distinct, shape))
    return ip.Game(payoffs, actions, players=distinct(len(shape)), title=draw(names))


def contents(game):
    return game.exact_payoffs.tolist(), game.actions, game.players, game.title, game.one_population


@pytest.mark.parametrize(
    ("name", "outcomes"), [("g.nfg", False), ("g.nfg", True), ("g.npz", False), ("g.csv", False)]
)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(game=games())
def test_nothing_is_lost(tmp_path, name, outcomes, game):
    ip.write_game(game, tmp_path / name, outcomes=outcomes)
    assert contents(ip.read_game(tmp_path / name)) == contents(game)


def test_gambit_gets_fractions_and_labels_that_it_accepts(tmp_path):
    game = ip.Game([[[1 / 3, 0.1 + 0.2]], [[2, -1e-9]]], [['say "a"'], ["b\\", " c"]])
    ip.write_game(game, tmp_path / "g.nfg")
    assert (tmp_path / "g.nfg").read_text().splitlines()[1:] == [
        '{ { "say \\"a\\"" }',
        '  { "b%5C" "%20c" } }',
        '"Interplay: labels are percent-encoded."',
        "",
        "1/3 2",
        "0.3 -1e-09",
    ]


def test_a_spreadsheet_runs_no_name(tmp_path):
    ip.write_game(ip.Game.symmetric([[-1]], ["=1+1"], title="@x"), tmp_path / "g.csv")
    assert (tmp_path / "g.csv").read_text() == "'@x\none population,'=1+1\n'=1+1,\"(-1, -1)\"\n"


def test_a_failure_keeps_the_old_file(tmp_path):
    (path := tmp_path / "g.nfg").write_text("old")
    with pytest.raises(ip.InputError, match="characters"):
        ip.write_game(ip.Game([[Fraction(10**3000 + 1, 10**3000)]]), path)
    with pytest.raises(ip.InputError, match="end its name"):
        ip.write_game(ip.catalogue.chicken(), tmp_path / "g.xlsx")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", ["g.nfg", "g.csv"])
def test_awkward_names_beside_numbered_actions(tmp_path, name):
    game = ip.Game([[[1, 2]], [[3, 4]]], [[1], [1, 2]], players=["-éé日", ";;é"], title="é\n")
    ip.write_game(game, tmp_path / name)
    assert contents(ip.read_game(tmp_path / name)) == contents(game)
