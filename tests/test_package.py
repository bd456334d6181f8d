import subprocess
import sys
import tomllib

import interplay as ip
from tests.support import ROOT


def test_every_public_name_resolves_and_is_documented():
    assert [name for name in ip.__all__ if not getattr(ip, name).__doc__] == []


def test_the_command_starts_without_heavy_libraries():
    code = "import sys, interplay.cli.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "numba", "duckdb", "matplotlib"} & set(loaded)


def test_the_lowest_versions_allowed_are_those_tested():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    floors = {
        need.replace(">=", "==").split(",")[0] for own in groups for need in own if ">" in need
    }
    assert floors <= set((ROOT / "constraints.txt").read_text().split())


def test_the_example_league_is_what_its_script_plays():
    script = ROOT / "examples" / "play_league.py"
    played = subprocess.check_output([sys.executable, script], text=True)
    assert played == ip.example_league().read_text()
