"""Compiles the C shim that makes a `.cti` file of our Python producer."""

import hashlib
import platform
import shutil
import subprocess
import tempfile
from pathlib import Path

from linesvc.files.cache import cache_folder

_SOURCE = Path(__file__).with_name("shim.c")


def genicam_available() -> bool:
    """Whether the simulated camera can be reached through GenTL on this machine."""
    try:
        build_shim()
    except OSError:
        return False
    return True


def build_shim() -> Path:
    """The compiled shim, from the user's cache if it is there. Raises `OSError`."""
    digest = hashlib.sha256(_SOURCE.read_bytes()).hexdigest()[:12]
    target = cache_folder() / f"camera-{platform.machine()}-{digest}.cti"
    if target.is_file():
        return target
    compiler = next(filter(None, map(shutil.which, ("cc", "gcc", "clang"))), None)
    if compiler is None:
        raise OSError("the simulated GenTL camera needs a C compiler")
    target.parent.mkdir(parents=True, exist_ok=True)
    # Built aside and then moved, so that a second process never loads half a file.
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        built = Path(scratch, target.name)
        command = [compiler, "-shared", "-fPIC", "-O1", "-o", str(built), str(_SOURCE)]
        result = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if result.returncode != 0:
            raise OSError(f"{compiler} cannot build the GenTL shim: {result.stderr.strip()}")
        built.replace(target)
    return target
