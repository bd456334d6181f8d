import sys
import time

import pytest

import interplay as ip
from interplay.evaluation.command import Command, CommandError

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs sh")


def script(body):
    return f"sh -c '{body}' match {{a}} --against={{b}}"


def test_names_are_single_arguments_and_never_interpreted(tmp_path):
    a, b = "two words; $(echo no) {b}", 'it\'s "\\1" *'
    assert Command(script(f'printf "%s|" "$@" > {tmp_path}/seen; echo 1'))(a, b) == 1
    assert (tmp_path / "seen").read_text() == f"{a}|--against={b}|"


def test_the_score_is_the_last_line_that_is_not_blank():
    assert (
        Command(script(r'seq 100000; printf "\377 50%%\r 0.25 \r\n\n"; echo 1 >&2'))("", "") == 0.25
    )


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("echo 1; echo no GPU >&2; exit 3", "Exit status 3. no GPU"),
        ("echo 1; kill -9 $$", "signal 9"),
        ("echo 1; echo done", "'done'"),
        ("cat", "printed nothing"),
    ],
)
def test_failures_say_what_happened(body, message):
    with pytest.raises(CommandError, match=message):
        Command(script(body))("a", "b")


def test_a_timeout_kills_the_programs_children_too(tmp_path):
    with pytest.raises(CommandError, match=r"within 0\.1 s"):
        Command(script(f"(sleep 0.4; touch {tmp_path}/alive) & wait"), 0.1)("a", "b")
    time.sleep(0.5)
    assert not (tmp_path / "alive").exists()


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("", "must hold"),
        ("x {a}", "must hold"),
        ("x '{a} {b}", "split"),
        ("x {a} {b} | y", "shell"),
    ],
)
def test_a_command_that_cannot_work_is_refused(template, message):
    with pytest.raises(ip.InputError, match=message):
        Command(template)
