"""A camera as GenICam sees it: named features, and a stream of frames."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from linesvc.domain.faults import CAMERA_LINK_DOWN, CAMERA_SETUP, FaultError
from linesvc.domain.frame import Frame

Value = bool | int | float | str

_BYTES_PER_PIXEL = {
    **dict.fromkeys(("BayerRG8", "BayerGR8", "BayerGB8", "BayerBG8"), 1),
    "RGB8": 3,
    "RGBa8": 4,
}


@dataclass(frozen=True)
class Shot:
    """One delivery. `frame` is None if part was lost; `ticks` is the camera's own time, if any."""

    frame: Frame | None
    ticks: int | None


class Device(Protocol):
    """Each call raises `FaultError`: CAMERA_SETUP if refused, CAMERA_LINK_DOWN if unanswered."""

    def connect(self) -> None: ...

    def identity(self) -> str:
        """Vendor, model and serial number."""

    def has(self, feature: str) -> bool: ...

    def get(self, feature: str) -> Value:
        """Ask the camera itself, never a cache."""

    def set(self, feature: str, value: Value) -> None: ...

    def maximum(self, feature: str) -> int: ...

    def execute(self, feature: str) -> None: ...

    def start(self) -> None:
        """Begin a new stream, which holds no frame exposed before this call."""

    def fetch(self) -> Shot | None:
        """The oldest delivery, without waiting for one. Its pixels belong to the caller."""

    def disconnect(self) -> None:
        """Never raises."""


def no_such_camera(serial: str | None, found: list[str]) -> FaultError:
    advice = (
        f"set camera.serial to one of: {', '.join(found)}" if found else "none was found at all"
    )
    return FaultError(CAMERA_LINK_DOWN, f"no camera has serial {serial}; {advice}")


def unpack(data: memoryview, pixel_format: str, width: int, height: int, padding: int) -> Frame:
    """Copy a frame out of a buffer in which `padding` bytes follow each row."""
    depth = _BYTES_PER_PIXEL.get(pixel_format)
    if depth is None:
        raise FaultError(CAMERA_SETUP, f"it sent a picture in the format {pixel_format}")
    stride = width * depth + padding
    if len(data) < stride * height:
        raise FaultError(CAMERA_SETUP, f"{len(data)} bytes cannot hold {width} x {height} pixels")
    rows = np.frombuffer(data, np.uint8, stride * height).reshape(height, stride)
    pixels = rows[:, : width * depth]
    if depth == 1:
        return Frame(pixels.copy(), pixel_format)
    return Frame(pixels.reshape(height, width, depth)[..., :3].copy())
