"""Corrupt models and edge-case text under AddressSanitizer, which aborts on any out-of-bounds access."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


@pytest.mark.skipif(not os.environ.get("KUGIRI_TEST_CHECKED_BUILD"), reason="slow; set KUGIRI_TEST_CHECKED_BUILD=1")
def test_no_kernel_accesses_memory_out_of_bounds(tmp_path):
    compiler = shutil.which("gcc")
    runtime = compiler and subprocess.check_output([compiler, "-print-file-name=libasan.so"], text=True).strip()
    if not (runtime and Path(runtime).is_file()):
        pytest.skip("needs GCC's AddressSanitizer")
    shutil.copytree(ROOT / "src", tmp_path / "src", ignore=shutil.ignore_patterns("*.so", "*.kugiri"))
    shutil.copy(ROOT / "setup.py", tmp_path)
    (tmp_path / "setup.cfg").write_text("[options]\npackage_dir =\n    =src\n")
    build_command = [sys.executable, "setup.py", "-q", "build_ext", "--inplace"]
    subprocess.run(build_command, cwd=tmp_path, env=os.environ | {"KUGIRI_CHECKED": "1", "CC": compiler}, check=True)
    env = os.environ | {
        "LD_PRELOAD": runtime,
        "ASAN_OPTIONS": "detect_leaks=0",
        "PYTHONMALLOC": "malloc",
        "PYTHONPATH": os.pathsep.join([str(tmp_path / "src"), str(ROOT / "tests")]),
    }
    result = subprocess.run(
        [sys.executable, ROOT / "tests/support/model_fuzzer.py"], env=env, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr[-5000:]
    module_path, accepted_count, rejected_count = result.stdout.splitlines()
    assert module_path.startswith(str(tmp_path))
    assert min(int(accepted_count), int(rejected_count)) > 50
