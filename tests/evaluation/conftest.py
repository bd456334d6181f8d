import pytest

from interplay.ranking import shares


@pytest.fixture(autouse=True)
def few_draws(monkeypatch):
    """The intervals are most of a small leaderboard's cost, and are tested with `rank`."""
    monkeypatch.setattr(shares, "DRAWS", (15, 15))
