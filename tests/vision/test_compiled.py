import os
import shutil
import subprocess
import sys
from pathlib import Path

import linesvc

KERNEL = """
from linesvc.vision.compiled import fast_kernel
from linesvc.vision.limits import LIMIT

@fast_kernel
def limit():
    return LIMIT
"""
ASK = "from linesvc.vision.probe import limit; print(limit(), len(limit.stats.cache_hits))"


def test_an_upgrade_of_another_file_does_not_leave_stale_machine_code(tmp_path):
    package = tmp_path / "linesvc"
    shutil.copytree(Path(linesvc.__file__).parent, package, ignore=shutil.ignore_patterns("__pyc*"))
    (package / "vision/probe.py").write_text(KERNEL)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def value_and_cache_hits(limit):
        (package / "vision/limits.py").write_text(f"LIMIT = {limit}")
        command = [sys.executable, "-B", "-c", ASK]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert [value_and_cache_hits(limit) for limit in (1, 1, 2)] == [
        ["1", "0"],
        ["1", "1"],
        ["2", "0"],
    ]
