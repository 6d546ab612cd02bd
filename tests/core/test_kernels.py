import os
import subprocess
import sys

import pytest

MODULE = "from retint.core.kernels import kernel\n@kernel\ndef double(x):\n    return 2 * x\n"


def run(folder, before="", **environment):
    (folder / "loop.py").exists() or (folder / "loop.py").write_text(MODULE)
    script = f"{before}\nimport loop\nprint(loop.double(21), sum(loop.double.stats.cache_hits.values()))"
    kept = {name: text for name, text in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    done = subprocess.run([sys.executable, "-c", script], cwd=folder, env=kept | environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().strip()


@pytest.mark.skipif(os.name != "posix", reason="moves the home folder")
def test_a_kernel_runs_where_nothing_can_be_written(tmp_path):
    (blocked := tmp_path / "__pycache__").touch()  # a file in the way stops root too
    assert run(tmp_path, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == "42 0"


@pytest.mark.skipif(os.name != "posix", reason="simulates a full disk with a limit on file size")
def test_a_full_disk_or_a_cut_cache_costs_only_compiling(tmp_path):
    assert run(tmp_path, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))") == "42 0"
    [index] = tmp_path.glob("__pycache__/*.nbi")
    index.write_bytes(index.read_bytes()[:40])
    assert [run(tmp_path), run(tmp_path)] == ["42 0", "42 1"]


def test_a_cached_kernel_allocates_and_raises_without_the_compiler(tmp_path):
    (tmp_path / "loop.py").write_text(
        "import numpy\nfrom retint.core.kernels import kernel\n@kernel\ndef double(x):\n"
        "    return 2 * numpy.ones(x).sum()\n"
    )
    assert run(tmp_path) == "42.0 0"
    checks = (
        "import contextlib, sys, loop\nwith contextlib.suppress(ValueError): loop.double(-1); sys.exit(1)\n"
        "assert 'numba.cpython.heapq' not in sys.modules"
    )
    assert run(tmp_path, checks) == "42.0 1"
