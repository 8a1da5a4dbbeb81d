"""Keeps two programs from driving one station."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from linesvc.domain.errors import InputError


@contextmanager
def only_copy(data_dir: Path) -> Iterator[None]:
    """The operating system drops this lock however the process ends."""
    data_dir.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(data_dir / "service.lock", timeout=0):
            yield
    except Timeout:
        raise InputError(f"linesvc is already running on {data_dir}; stop that one first") from None
