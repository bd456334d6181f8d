import os
import subprocess
import sys

CALLEE = "from interplay.core.jit import kernel\n@kernel\ndef value():\n    return {}\n"
CALLER = """
from callee import value
from interplay.core.jit import kernel
@kernel
def doubled():
    return 2 * value()
print(doubled(), sum(doubled.stats.cache_hits.values()))
"""


def run(folder, **environment):
    inherited = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-B", "-c", "import caller"]
    return subprocess.check_output(
        command, cwd=folder, env=inherited | environment, text=True
    ).split()


def test_the_cache_is_reused_until_a_callee_changes(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "callee.py").write_text(CALLEE.format(1))
    assert run(tmp_path) == ["2", "0"]
    assert run(tmp_path) == ["2", "1"]
    (tmp_path / "callee.py").write_text(CALLEE.format(21))
    assert run(tmp_path) == ["42", "0"]


def test_kernels_run_with_nowhere_to_cache(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "callee.py").write_text(CALLEE.format(1))
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # a file in the folder's place stops even root
    assert run(tmp_path, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == ["2", "0"]
