"""Keeps two programs from driving one station."""

from contextlib import AbstractContextManager
from pathlib import Path

from linesvc.domain.errors import InputError
from linesvc.files.lock import exclusive

_GLANCE_S = 0.05  # Another program's `is_running` has let go by then.


def only_copy(data_dir: Path, patience_s: float = 0) -> AbstractContextManager[None]:
    """The station's own lock, which also guards its records and versions."""
    refusal = InputError(f"linesvc is already running on {data_dir}; stop that one first")
    return exclusive(data_dir / "service.lock", refusal, patience_s)


def sole_use_of_devices(data_dir: Path, patience_s: float = 0) -> AbstractContextManager[None]:
    """The lock on the camera and the light. A station takes it after its own."""
    refusal = InputError(
        f"'linesvc setup' or 'linesvc check' is using the camera of {data_dir}; let it finish"
    )
    return exclusive(data_dir / "devices.lock", refusal, patience_s)


def refuse_if_running(data_dir: Path) -> None:
    with only_copy(data_dir, _GLANCE_S):
        pass


def is_running(data_dir: Path) -> bool:
    try:
        refuse_if_running(data_dir)
    except InputError:
        return True
    return False
