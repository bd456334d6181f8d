import os
import sys

import pytest
from hypothesis import HealthCheck, settings

from interplay.cli import app

os.environ["MPLBACKEND"] = "Agg"
# Parallel workers inherit this. With a pool of BLAS threads each, they would only contend.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# Seeded and quick. There is no deadline, because a first call may compile.
settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture
def interplay(monkeypatch, capsys, tmp_path):
    """Run the command in this process, in a scratch folder; returns (status, output, errors)."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["interplay", *map(str, arguments)])
        return app.run(), *capsys.readouterr()

    return run
