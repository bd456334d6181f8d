import pytest

import interplay as ip
from interplay.io.output import check_output, whole_file


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def write_half():
        with whole_file(target) as scratch:
            scratch.write_text("half")
            raise KeyboardInterrupt

    target = tmp_path / "out.txt"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_the_input_is_never_the_output(tmp_path):
    (tmp_path / "log.csv").touch()
    (tmp_path / "link.csv").symlink_to(tmp_path / "log.csv")
    with pytest.raises(ip.InputError, match="is the input"):
        check_output(tmp_path / "link.csv", [tmp_path / "log.csv"])
