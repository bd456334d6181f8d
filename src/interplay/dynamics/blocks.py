"""Deal an ensemble out to threads in blocks, with progress and Ctrl-C."""

import contextlib
import os
import queue
import threading
import time
from collections.abc import Callable, Iterator

import numpy as np
lazy from threadpoolctl import threadpool_limits

from interplay.core.arrays import Floats
from interplay.core.progress import Progress, Report, track
from interplay.dynamics.crew import crew

MAX_LANES = 64
SLICE_SECONDS = 0.05
_BLOCK_NUMBERS = 1 << 22
_LONGEST_QUEUE = 500  # not a power of two, whose rows would all fall in one set of the cache
_LONG_SLICE = 2e8  # operations
_LINE_BYTES = 64

type Job = Callable[[slice], Iterator[float]]
"""Works on some runs, and after each slice of work yields the share of it that is done."""


def block_width(numbers_per_run: int, most: int = MAX_LANES) -> int:
    """How many runs go in a block. It ignores the number of threads, so that results do too."""
    return max(1, min(most, _BLOCK_NUMBERS // numbers_per_run))


def queue_length(runs: int, threads: int | None) -> int:
    """The `most` of `block_width` where results do not depend on it: two blocks for each thread."""
    return min(max(MAX_LANES, -(-runs // (2 * (threads or _cores())))), _LONGEST_QUEUE)


def blank_block(rows: int, lanes: int) -> Floats:
    """A block of zeros that begins on a cache line, so that no vector load straddles two."""
    room = np.zeros(rows * lanes + _LINE_BYTES // 8)
    first = -room.ctypes.data % _LINE_BYTES // 8
    return room[first : first + rows * lanes].reshape(rows, lanes)


def slices(cost: float) -> Iterator[int]:
    """How many iterations to ask of a kernel at each call, so that it returns every 50 ms or so.

    `cost` is a rough count of the operations in one iteration. The clock corrects it.
    """
    count = max(1, int(2e7 / cost))
    while True:
        began = time.perf_counter()
        yield count
        growth = SLICE_SECONDS / max(time.perf_counter() - began, 1e-6)
        if growth < 1 or count * cost < 1e9:  # a kernel that returned early says nothing of speed
            count = max(1, int(count * min(growth, 2)))


def run_blocks(
    job: Job,
    runs: int,
    width: int,
    *,
    threads: int | None,
    progress: Progress,
    blas: bool = False,
    cost: float = 0,
    crews: bool = False,
) -> None:
    """Run `job` on each block of `width` runs. An error or Ctrl-C stops them all within a slice.

    Args:
        job: It stores its own results, and should spend its time in kernels, which free the GIL.
        runs: How many runs there are.
        width: From `block_width`.
        threads: At most this many; None for one per core.
        progress: It is told how many runs are done, from the calling thread.
        blas: Whether the job calls BLAS, whose own threads would contend with these.
        cost: A rough count of the operations in one run's shortest slice. If a block's is long,
            Ctrl-C does not wait for it, so the job must write to nothing that the user holds.
        crews: Whether threads that get no block should join the `crew` of one that does.
    """
    blocks = [slice(first, min(first + width, runs)) for first in range(0, runs, width)]
    workers = min(threads or _cores(), len(blocks))
    crew_size = (threads or _cores()) // workers if crews else 1
    brief = cost * min(width, runs) < _LONG_SLICE
    with track(progress, "Simulating") as report, contextlib.ExitStack() as stack:
        if blas and len(blocks) > 1:
            stack.enter_context(threadpool_limits(1, "blas"))
        if workers > 1 or crew_size > 1 or not brief:
            _run_on_threads(job, blocks, workers, crew_size, report, brief)
        else:
            for block in blocks:
                for share in job(block):
                    report(block.start + share * (block.stop - block.start), runs)
        report(runs, runs)


def _run_on_threads(
    job: Job, blocks: list[slice], workers: int, crew_size: int, report: Report, brief: bool
) -> None:
    waiting, stop = blocks[::-1], threading.Event()
    done = [0.0] * workers
    endings: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()

    def take_blocks(worker: int) -> None:
        while not stop.is_set():  # a brief job may end without yielding
            try:
                block = waiting.pop()
            except IndexError:
                return
            before, size = done[worker], block.stop - block.start
            for share in job(block):
                if stop.is_set():
                    return
                done[worker] = before + share * size
            done[worker] = before + size

    def work(worker: int) -> None:
        try:
            with crew(crew_size):
                take_blocks(worker)
        except BaseException as error:
            endings.put(error)
        else:
            endings.put(None)

    # A pool's threads would be waited for at exit, and a script would outlast Ctrl-C by a slice.
    threads = [threading.Thread(target=work, args=[k], daemon=True) for k in range(workers)]
    try:
        for thread in threads:
            thread.start()
        while workers:
            with contextlib.suppress(queue.Empty):
                if (error := endings.get(timeout=2 * SLICE_SECONDS)) is not None:
                    raise error
                workers -= 1
            report(sum(done), blocks[-1].stop)
    finally:
        stop.set()
        for thread in threads:
            if brief and thread.is_alive():
                thread.join()


def _cores() -> int:
    return os.process_cpu_count() or 1
