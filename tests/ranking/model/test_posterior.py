import numpy as np
import pytest

from interplay.ranking.model import posterior
from interplay.ranking.win_rates import fit_win_rates
from tests.leagues import simulate_league


@pytest.mark.parametrize("band", [0, 1])
def test_factoring_in_blocks_changes_nothing(monkeypatch, band):
    rates = fit_win_rates(*simulate_league(np.random.default_rng(0), 30, matches=900, band=band))
    whole = posterior.strength_root(rates.factors, rates.evidence.graph)
    monkeypatch.setattr(posterior, "ROWS_AT_ONCE", 7)
    assert posterior.strength_root(rates.factors, rates.evidence.graph) == pytest.approx(whole)
