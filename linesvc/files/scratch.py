"""Folders for a job's temporary files, which not even a kill leaves behind for long."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from linesvc.domain.errors import InputError
from linesvc.files.lock import exclusive

_PREFIX = ".linesvc-scratch-"
_LOCK = ".in-use"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A new folder in `parent`, or among the system's temporary files.

    Its job holds a lock in it. Any other there whose lock is free is a dead job's, and is deleted.
    """
    parent = parent or Path(tempfile.gettempdir())
    parent.mkdir(parents=True, exist_ok=True)
    for other in parent.glob(f"{_PREFIX}*/"):
        with suppress(InputError, OSError):
            if (other / "files").exists():  # Else its job has yet to take the lock.
                with exclusive(other / _LOCK, InputError()):
                    shutil.rmtree(other / "files")
                shutil.rmtree(other)
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent) as name,
        exclusive(Path(name, _LOCK), InputError(f"{name}: in use")),
    ):
        (folder := Path(name, "files")).mkdir()
        yield folder
