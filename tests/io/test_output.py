import os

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


def test_a_hard_link_to_the_input_is_the_input(tmp_path):
    (tmp_path / "log.csv").touch()
    (tmp_path / "link.csv").hardlink_to(tmp_path / "log.csv")
    with pytest.raises(ip.InputError, match="is the input"):
        check_output(tmp_path / "link.csv", [tmp_path / "log.csv"])


def test_a_replaced_file_keeps_its_permissions_and_its_link(tmp_path):
    (target := tmp_path / "private").touch(0o640)
    (link := tmp_path / "out.csv").symlink_to(target)
    with whole_file(link) as scratch:
        scratch.write_text("new")
        assert (scratch.suffix, scratch.stat().st_mode & 0o077) == (".csv", 0)
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o640)
    assert link.is_symlink()


def test_a_pipe_is_fed_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "out.csv")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as listener:
        with whole_file(pipe) as scratch:
            scratch.write_text("whole")
        assert listener.read() == "whole"
    assert pipe.is_fifo()


def test_a_link_to_standard_output(tmp_path, capfd):
    (link := tmp_path / "out.csv").symlink_to("/dev/stdout")
    with whole_file(link) as scratch:
        scratch.write_text("whole")
    assert capfd.readouterr().out == "whole"


def test_a_name_too_long_is_named(tmp_path):
    with pytest.raises(ip.InputError, match="Cannot write"):
        check_output(tmp_path / ("x" * 300))
