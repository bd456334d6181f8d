"""Inputs that several test modules share."""

import json
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
# Third-party match logs and games. Their licences keep them out of the repository.
DATA = ROOT.parent / "shared" / "data"

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="../shared/data is absent")


def data_files(pattern):
    """Files under DATA as pytest parameters; none where it is absent."""
    return [pytest.param(path, id=path.name) for path in sorted(DATA.glob(pattern))]


def hard_cases(kind):
    """Small inputs that trip up numerical code, with exact answers, as pytest parameters."""
    cases = json.loads((ROOT / "tests" / "hard_cases.json").read_text(encoding="utf-8"))
    return [pytest.param(case, id=case["id"]) for case in cases if case["kind"] == kind]
