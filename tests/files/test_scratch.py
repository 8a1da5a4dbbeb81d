import subprocess
import sys

from linesvc.files.scratch import scratch_folder

KILLED_JOB = """
import os, pathlib, sys
from linesvc.files.scratch import scratch_folder
with scratch_folder(pathlib.Path(sys.argv[1])) as folder:
    (folder / "litter").touch()
    os._exit(0)
"""


def test_the_next_job_clears_what_a_killed_one_left_and_spares_a_running_one(tmp_path):
    with scratch_folder(tmp_path) as running:
        (running / "work").touch()
        subprocess.run([sys.executable, "-c", KILLED_JOB, tmp_path], check=True)
        assert list(tmp_path.rglob("litter"))
        with scratch_folder(tmp_path):
            assert not list(tmp_path.rglob("litter"))
        assert (running / "work").exists()
    assert not list(tmp_path.iterdir())
