"""Finds the GenTL producers, and the cameras that each of them lists."""

import ctypes
import os
from pathlib import Path
from typing import Any

from harvesters.core import Harvester

from drivers.camera.leniency import Complaints, cause_of
from linesvc.domain.faults import CAMERA_SETUP, FaultError

# Windows then looks for the producer's own DLLs beside it and on PATH, where makers put them.
_ALTERED_SEARCH_PATH = 8
_ENTRY_POINTS = ("GCInitLib", "GCGetInfo", "GCGetLastError", "TLOpen", "TLUpdateInterfaceList")
_USBFS_LIMIT = Path("/sys/module/usbcore/parameters/usbfs_memory_mb")


def find_producers(configured: Path | None) -> list[Path]:
    if configured is not None:
        if not configured.is_file():
            detail = f"no GenTL producer at {configured}; correct camera.producer"
            raise FaultError(CAMERA_SETUP, detail)
        return [configured]
    entries = os.environ.get("GENICAM_GENTL64_PATH", "").split(os.pathsep)
    folders = [Path(entry.strip('" ')) for entry in entries if entry]
    found = [path for folder in folders for path in sorted(folder.glob("*.[cC][tT][iI]"))]
    if not found:
        raise FaultError(
            CAMERA_SETUP,
            "no GenTL producer is on GENICAM_GENTL64_PATH; install the camera maker's, "
            "and set camera.producer to its .cti file",
        )
    return list(dict.fromkeys(found))


def load(producer: Path) -> None:
    """Load it ahead of the binding, which would neither find its DLLs nor say what is wrong."""
    try:
        library = ctypes.CDLL(str(producer.absolute()), winmode=_ALTERED_SEARCH_PATH)
        for name in _ENTRY_POINTS:  # The binding would call a missing one, and crash.
            getattr(library, name)
    except (OSError, AttributeError) as error:
        detail = f"{producer} cannot be loaded ({error}); install its 64-bit version again"
        raise FaultError(CAMERA_SETUP, detail) from None


def look_for_cameras(producer: Path, complaints: Complaints) -> Any:
    """A harvester with this producer alone, so that a broken one cannot hide the others."""
    load(producer)
    harvester = Harvester(logger=complaints)
    harvester.add_file(str(producer.absolute()))
    complaints.latest = None
    try:
        harvester.update()
    except Exception as error:
        complaints.latest = error
    if complaints.latest and not harvester._ifaces:
        cause = cause_of(complaints.latest)
        harvester.reset()
        raise FaultError(CAMERA_SETUP, f"{producer} cannot look for cameras ({cause})")
    return harvester


def usb_memory_remarks(buffer_bytes: int) -> list[str]:
    """Linux lends all USB transfers 16 MB by default, which is less than a few frames."""
    try:
        limit_mb = int(_USBFS_LIMIT.read_text())
    except (OSError, ValueError):
        return []
    if not 0 < limit_mb * 2**20 < buffer_bytes:
        return []
    return [
        f"Its buffers take {buffer_bytes / 1e6:.0f} MB, but usbfs_memory_mb is {limit_mb}: "
        "add usbcore.usbfs_memory_mb=1000 to the kernel's command line."
    ]
