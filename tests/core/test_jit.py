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


def test_a_file_that_holds_another_signature_is_compiled_again(tmp_path):
    """Two processes that compile at once can leave the index pointing at each other's code."""
    (tmp_path / "caller.py").write_text(
        "from interplay.core.jit import kernel\n@kernel\ndef doubled(x):\n    return 2 * x\n"
        "print(doubled(3), doubled(0.25), sum(doubled.stats.cache_hits.values()))"
    )
    assert run(tmp_path) == ["6", "0.5", "0"]
    for_integers, for_floats = sorted(tmp_path.glob("__pycache__/*.nbc"))
    for_integers.write_bytes(for_floats.read_bytes())
    assert run(tmp_path) == ["6", "0.5", "1"]
    assert run(tmp_path) == ["6", "0.5", "2"]


def test_kernels_run_when_the_disk_is_full(tmp_path):
    (tmp_path / "callee.py").write_text(CALLEE.format(1))
    no_room = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))\n"
    (tmp_path / "caller.py").write_text(CALLER.replace("print(", no_room + "print("))
    assert run(tmp_path) == ["2", "0"]
    assert not list(tmp_path.glob("__pycache__/*"))
