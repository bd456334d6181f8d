import numpy as np
import pytest

from interplay.io.matches import read_matches


@pytest.fixture
def as_if_large(monkeypatch):
    """Make a call in the way of a large file: logs and the lines of tables are scanned."""

    def call(function, *arguments, **options):
        with monkeypatch.context() as patch:
            patch.setattr("interplay.io.logs.FEW_ROWS", 0)
            patch.setattr("interplay.io.rows.SCANNED_CELLS", 2)
            patch.setattr("interplay.io.grids.SCANNED_BYTES", 0)
            patch.setattr("interplay.io.grids.SCANNED_LENGTHS", range(1, 1000))
            return function(*arguments, **options)

    return call


@pytest.fixture
def read(tmp_path, as_if_large):
    """Save text or bytes as a file, and read it. Its size must make no difference."""

    def read(content, name="results.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        matches = read_matches(path, **options)
        if len(content) < 10_000:
            other = as_if_large(read_matches, path, **options)
            assert (other.names, other.notes) == (matches.names, matches.notes)
            for field in ("first", "second", "sided", "played", "score", "squares"):
                np.testing.assert_allclose(getattr(other, field), getattr(matches, field), 1e-13)
        return matches

    return read
