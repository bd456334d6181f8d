"""A match that is played by running a program."""

import contextlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from typing import IO, Any, Self

from interplay.core.errors import InputError, InterplayError, quote

TAIL_BYTES = 1 << 16
SHELL_OPERATOR = re.compile(r"\|\|?|&&?|;|<|\d?>.*")


class CommandError(InterplayError):
    """A program failed to play its match."""


class Command:
    """``play(a, b)`` that runs a program and reads a's score from the last line that it prints.

    Leaving a ``with`` block kills the programs that are still running.

    Args:
        template: The command, with ``{a}`` and ``{b}`` for the names. It is split into arguments
            before they go in and no shell sees it, so a name is only ever text.
        timeout: Seconds after which the program is killed, with every process that it started.
    """

    def __init__(self, template: str, timeout: float | None = None) -> None:
        self._template, self._timeout = template, timeout
        self._arguments = _split(template)
        self._running: set[subprocess.Popen[bytes]] = set()
        self._stopped = False
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Command, (self._template, self._timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._stopped = True
            for process in self._running:
                _kill(process)

    def check_program(self) -> None:
        """Refuse a program that this machine lacks, rather than fail at every match."""
        program = self._arguments[0]
        if not re.search(r"\{[ab]\}", program) and shutil.which(program) is None:
            raise InputError(f"Cannot run {quote(program)}: it is not found, or not executable.")

    def __call__(self, a: str, b: str) -> float:
        """Play one match."""
        names = {"{a}": a, "{b}": b}
        arguments = [re.sub(r"\{[ab]\}", lambda key: names[key[0]], x) for x in self._arguments]
        # Files, because a pipe would stay open as long as anything that the program left running.
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            if status := self._run(arguments, output, errors):
                ending = f"Exit status {status}" if status > 0 else f"Killed by signal {-status}"
                raise CommandError(f"{ending}. {_last_line(errors)[:300]}".strip())
            line = _last_line(output)
        try:
            return float(line)
        except ValueError:
            found = f"Its last line was {quote(line[:80])}" if line else "It printed nothing"
            raise CommandError(f"{found}. Print a score from 0 to 1 last.") from None

    def _run(self, arguments: list[str], output: IO[bytes], errors: IO[bytes]) -> int:
        with self._lock:
            if self._stopped:
                raise CommandError("The run was stopped.")
            process = subprocess.Popen(
                arguments,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )
            self._running.add(process)
        try:
            return process.wait(self._timeout)
        except subprocess.TimeoutExpired:
            raise CommandError(f"No result within {self._timeout:g} s.") from None
        finally:
            with self._lock:
                _kill(process)
                self._running.remove(process)
            process.wait()


def _split(template: str) -> list[str]:
    try:
        arguments = shlex.split(template.replace("\\", "\\\\") if os.name == "nt" else template)
    except ValueError as error:
        raise InputError(f"The command cannot be split into arguments: {error}.") from None
    if not all(any(key in argument for argument in arguments) for key in ("{a}", "{b}")):
        raise InputError("The command must hold {a} and {b}, as in 'python match.py {a} {b}'.")
    unquoted = re.sub(r"\\.|'[^']*'|\"(\\.|[^\"\\])*\"", "_", template).split()
    if operator := next(filter(SHELL_OPERATOR.fullmatch, unquoted), None):
        raise InputError(
            f"No shell runs the command, so {quote(operator)} would be a plain argument. "
            "Put the steps in a script."
        )
    return arguments


def _kill(process: subprocess.Popen[bytes]) -> None:
    """End a program that is still running, and its descendants."""
    if process.returncode is not None:
        return
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):  # it has just ended
            os.killpg(process.pid, signal.SIGKILL)


def _last_line(file: IO[bytes]) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - TAIL_BYTES, 0))
    lines = file.read().decode("utf-8-sig", errors="replace").strip().splitlines()
    return lines[-1].strip() if lines else ""
