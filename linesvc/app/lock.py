"""Keeps two programs from driving one station."""

from contextlib import AbstractContextManager
from pathlib import Path

from linesvc.domain.errors import InputError
from linesvc.files.lock import exclusive


def only_copy(data_dir: Path, patience_s: float = 0) -> AbstractContextManager[None]:
    refusal = InputError(f"linesvc is already running on {data_dir}; stop that one first")
    return exclusive(data_dir / "service.lock", refusal, patience_s)


def is_running(data_dir: Path) -> bool:
    try:
        with only_copy(data_dir):
            return False
    except InputError:
        return True
