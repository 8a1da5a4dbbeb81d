"""Keeps two programs from working in one folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout


@contextmanager
def exclusive(path: Path, refusal: Exception, patience_s: float = 0) -> Iterator[None]:
    """Hold a lock file, or raise `refusal`. The system drops it however the process ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path, timeout=patience_s, mode=0o666)  # Root's must not shut the service out.
    try:
        lock.acquire()
    except Timeout:
        raise refusal from None
    try:
        yield
    finally:
        lock.release()
