"""The command as a process: Ctrl-C, broken outputs, and the safety of files."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import interplay as ip
from interplay.cli import pictures

posix = pytest.mark.skipif(sys.platform != "linux", reason="it needs signals and /dev/full")

# A verb that has begun to write, and is then in a call that no signal handler can cut short.
STUCK = """
import hashlib, tempfile, threading, numpy, interplay.cli.app, interplay.cli.main
from interplay.core.interrupts import interruptible
from interplay.core.progress import track
from interplay.io.output import whole_file

def run():
    with whole_file("old.txt") as scratch, tempfile.TemporaryDirectory(dir="."):
        scratch.write_text("half")
        with track(True, "Working"):
            square = numpy.ones((1500, 1500))
            threading.Timer(0.05, lambda: print(flush=True)).start()
            {call}

interplay.cli.app.run = run
interplay.cli.main.main()
"""


@posix
@pytest.mark.parametrize(
    "call",
    [
        "hashlib.pbkdf2_hmac('sha256', b'', b'', 2**31 - 1)",
        "interruptible(lambda: numpy.linalg.matrix_power(square / 1500, 2**9999), 1e20)",
    ],
    ids=["native code", "BLAS on a thread"],
)
def test_ctrl_c_leaves_nothing_behind(call, tmp_path):
    (tmp_path / "old.txt").write_text("old")
    screen, terminal = os.openpty()
    with subprocess.Popen(
        [sys.executable, "-c", STUCK.format(call=call)],
        cwd=tmp_path,
        env=os.environ | {"TERM": "xterm", "OPENBLAS_NUM_THREADS": "2"},
        stdout=subprocess.PIPE,
        stderr=terminal,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 130
        finally:
            process.kill()
    shown = os.read(screen, 1 << 16)
    os.close(screen), os.close(terminal)
    assert b"Traceback" not in shown
    assert shown.rindex(b"\x1b[?25h") > shown.rindex(b"\x1b[?25l")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("old.txt", "old")]


@posix
def test_a_closed_pipe_and_a_full_disk():
    def ending(output):
        command = [sys.executable, "-m", "interplay", "design", "1/2,1/2", "1/2,1/2"]
        done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True)
        os.close(output)
        return done.returncode, done.stderr

    reader, writer = os.pipe()
    os.close(reader)
    assert ending(writer) == (141, "")
    assert ending(os.open("/dev/full", os.O_WRONLY)) == (1, "Error: No space left on device.\n")


def test_what_a_profiler_registered_for_the_exit_still_runs():
    script = "import atexit, interplay.cli.main as m; atexit.register(print, 'saved'); m.main()"
    done = subprocess.run([sys.executable, "-c", script, "--help"], capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()[-1]) == (0, "saved")


def failing(error):
    def call(*_, **__):
        raise error

    return call


def test_running_out_of_memory_is_one_line(interplay, monkeypatch):
    monkeypatch.setattr(ip, "design_game", failing(MemoryError()))
    status, _, errors = interplay("design", "1,0", "1,0")
    assert (status, errors.count("\n")) == (1, 1)
    assert "Out of memory" in errors


def test_a_name_that_the_system_refuses_is_one_line(interplay):
    status, _, errors = interplay("design", "1,0", "1,0", "-o", "x" * 300 + ".nfg")
    assert (status, errors.count("\n")) == (2, 1)


@pytest.mark.parametrize("verb", ["solve", "simulate"])
def test_an_input_in_the_home_folder_is_not_overwritten(verb, interplay, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("game.csv").write_text("1,2\n3,0\n")
    status, _, errors = interplay(verb, "~/game.csv", "--zero-sum", "-o", "game.csv")
    assert (status, Path("game.csv").read_text()) == (2, "1,2\n3,0\n")
    assert "is the input" in errors


@posix
def test_two_outputs_cannot_be_one_file(interplay):
    Path("run.png").symlink_to("run.csv")
    status, _, errors = interplay("simulate", "chicken", "--out", "run.csv", "--plot", "run.png")
    assert status == 2
    assert "one file" in errors


@pytest.mark.parametrize(
    "step", [(pictures, "save"), (ip, "write_trajectory")], ids=["plot", "out"]
)
def test_if_one_output_fails_both_old_files_stay(step, interplay, monkeypatch, tmp_path):
    old = {"run.csv": "old", "run.png": "old"}
    for name, text in old.items():
        Path(name).write_text(text)
    monkeypatch.setattr(pictures, "save", lambda figure, stream, *_, **__: stream.write(b"new"))
    monkeypatch.setattr(*step, failing(OSError(28, "No space left on device")))
    assert interplay("simulate", "tug-of-war", "-o", "run.csv", "--plot", "run.png")[0] == 2
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == old


@posix
@pytest.mark.parametrize("name", ["-1 2.csv", 'it\'s "*" [1].csv'])
def test_a_file_name_is_only_a_name(name, interplay):
    assert interplay("solve", "-1 2; 0 1", "--zero-sum", "--out", name)[0] == 0
    assert os.listdir() == [name]  # noqa: PTH208
    assert interplay("solve", name)[0] == 0
