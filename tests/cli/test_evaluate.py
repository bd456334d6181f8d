import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import interplay as ip

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs sh")

RUN = ["evaluate", "agents.txt", "--play", "sh match.sh {a} {b}", "--method", "uniform"]
# Matches return at once until ten are in the log, and then hang while the file `hang` exists.
HANGING = """
if [ -e hang ] && [ $(wc -l < log.csv) -gt 10 ]; then echo $$ >> hanging; exec sleep 60; fi
echo >> played; echo 0.75
"""


@pytest.fixture(autouse=True)
def league(tmp_path):
    (tmp_path / "agents.txt").write_text("x\ny\nz\n")
    (tmp_path / "match.sh").write_text("echo 1")


def lines(name):
    return Path(name).read_text().splitlines() if Path(name).exists() else []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_agents_are_read_as_people_save_them(interplay, encoding):
    Path("agents.txt").write_bytes("Zoë\r\n\r\n 007 \r\nZoë\r\na, b\r\n=1+1".encode(encoding))
    status, output, errors = interplay(*RUN, "--budget", 6, "--log", "log.csv", "--json")
    assert (status, "spells 'Zoë'" in errors) == (0, encoding == "cp1252")
    names = sorted(agent["name"] for agent in json.loads(output)["agents"])
    assert names == list(ip.read_matches("log.csv").names) == ["007", "=1+1", "Zoë", "a, b"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--play", "no-such-program {a} {b}"], "not found"),
        (["--play", "sh missing.sh {a} {b}"], "Every match failed"),
        (["--log", "agents.txt"], "not a journal"),
        (["--log", "nowhere/log.csv"], "Cannot write"),
        (["--timeout", "0"], "positive"),
        (["--rank", "2"], "does not take 'rank'"),
    ],
)
def test_mistakes_are_one_clear_line(interplay, arguments, message):
    status, output, errors = interplay(*RUN, *arguments)
    assert (status, output) == (2, "")
    assert message in errors.splitlines()[-1]
    assert lines("agents.txt") == ["x", "y", "z"]


def test_results_outlive_an_outage_even_without_a_log(interplay, monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    Path("match.sh").write_text("echo >> played; [ $(wc -l < played) -le 5 ] && echo 1")
    status, _, errors = interplay(*RUN, "--budget", 500)
    assert status == 2
    assert ip.read_matches(errors.partition("add --log ")[2].splitlines()[0]).total == 5


@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT", "SIGTERM"])
def test_a_run_that_is_killed_loses_only_the_matches_in_flight(interplay, name):
    Path("match.sh").write_text(HANGING)
    Path("hang").touch()
    arguments = [*RUN, "--budget", "30", "--workers", "2", "--log", "log.csv"]
    run = subprocess.Popen(
        [sys.executable, "-m", "interplay", *arguments],
        stderr=subprocess.PIPE,
        text=True,
        # A shell has its background jobs ignore Ctrl-C, and the tests may be one.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        while len(lines("hanging")) < 2:
            assert run.poll() is None
            time.sleep(0.02)
        assert "Another run" in interplay(*arguments)[2]
        run.send_signal(getattr(signal, name))
        errors = run.communicate(timeout=20)[1]
    finally:
        run.kill()
    if name == "SIGKILL":
        for pid in lines("hanging"):
            os.kill(int(pid), signal.SIGKILL)
    else:
        assert (run.returncode, errors) == (
            130,
            "Stopped. The same command resumes from log.csv.\n",
        )
        states = subprocess.run(["ps", "-o", "stat=", *lines("hanging")], capture_output=True)
        assert b"S" not in states.stdout
    assert ip.read_matches("log.csv").total == len(lines("played"))
    Path("hang").unlink()
    assert interplay(*arguments)[0] == 0
    assert ip.read_matches("log.csv").total == len(lines("played")) == 30
