"""Check that oversized input is refused before anything is allocated for it."""

import sys
from pathlib import Path

import pytest

from interplay.core.errors import LimitError

ROOM_BYTES = 1 << 30


def refuses_under_cap(call, match):
    """`call` must raise a `LimitError` that matches, with no more than 1 GiB of further memory.

    Make its input beforehand: `numpy.broadcast_to` gives a huge array for nothing.
    """
    if sys.platform != "linux":
        pytest.skip("only Linux enforces a cap on memory")
    import resource

    status = Path("/proc/self/status").read_text()
    held = 1024 * int(status.split("VmData:")[1].split()[0])
    before = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (held + ROOM_BYTES, before[1]))
    try:
        with pytest.raises(LimitError, match=match):
            call()
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)
