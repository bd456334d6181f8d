"""The command as a process: how it starts, how Ctrl-C ends it, and how it exits.

This imports nothing slow, so that Ctrl-C is in hand from the first moment.
"""

import _thread
import atexit
import contextlib
import gc
import io
import os
import signal
import socket
import sys
import threading
import time
from typing import Any, NoReturn

INTERRUPTED = 128 + signal.SIGINT
# How long Ctrl-C waits for the verb to unwind, which it cannot do while in the compiler.
GRACE_SECONDS = 0.4
# Imports make this many objects and no garbage. Searching them for cycles is a tenth of a run.
UNCOLLECTED_OBJECTS = 500_000


def main() -> NoReturn:
    """Run the command, and end the process with its status."""
    process = _Process()
    try:
        # A tournament must stop its matches and say how to resume, however long that takes.
        process.start(impatient=sys.argv[1:2] != ["evaluate"])
        from interplay.cli.app import run

        process.status = run()
    except BaseException:
        if not process.interrupted:  # an import or a compiler may wrap it in an error of its own
            raise
    if process.interrupted or process.status == INTERRUPTED:
        process.abandon()
    sys.exit(process.status)


class _Process:
    """Owns Ctrl-C and the exit."""

    status = 1
    interrupted = False

    def start(self, impatient: bool) -> None:
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, self._interrupt)
            sys.unraisablehook = self._unraisable
            if impatient:
                threading.Thread(target=self._watch, args=_signal_sockets(), daemon=True).start()
        # The first to be registered is the last to run. An earlier one, a profiler's, must run too.
        if not atexit._ncallbacks():
            atexit.register(self._exit)
        gc.set_threshold(UNCOLLECTED_OBJECTS)
        if sys.stdout is None:  # it was closed
            sys.stdout = io.StringIO()
        elif isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a name's letters

    def abandon(self) -> None:
        """Remove scratch files and exit, from any thread and without waiting for the others."""
        self.interrupted, self.status = True, INTERRUPTED
        atexit._run_exitfuncs()
        self._exit()

    def _interrupt(self, *_: object) -> None:
        self.interrupted = True
        if self.status != INTERRUPTED:  # a second Ctrl-C must not cut the cleaning short
            raise KeyboardInterrupt

    def _unraisable(self, failure: Any) -> None:
        """An interrupt that lands in a destructor or in a callback of LLVM is lost. Repeat it."""
        if not self.interrupted:
            sys.__unraisablehook__(failure)
        elif issubclass(failure.exc_type, KeyboardInterrupt):
            threading.Timer(0.05, _thread.interrupt_main).start()

    def _watch(self, signals: socket.socket, _kept_open: socket.socket) -> None:
        while signal.SIGINT not in signals.recv(64):
            pass
        time.sleep(GRACE_SECONDS)
        if os.isatty(2):
            os.write(2, b"\r\x1b[2K\x1b[?25h")  # erase the progress bar, and show the cursor
        self.abandon()

    def _exit(self) -> None:
        """Skip the interpreter's teardown, in which BLAS would wait for a call that was left."""
        for stream in [] if self.interrupted else [sys.stdout, sys.stderr]:
            with contextlib.suppress(Exception):  # `run` has reported it
                stream.flush()
        os._exit(self.status)


def _signal_sockets() -> tuple[socket.socket, socket.socket]:
    """The first gets each signal's number at once. A handler would wait for native code to end."""
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.fileno())
    return reader, writer
