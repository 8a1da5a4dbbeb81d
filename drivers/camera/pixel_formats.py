"""The 8-bit color formats of GenICam (PFNC), and how each becomes a frame."""

import cv2
import numpy as np

from linesvc.domain.faults import CAMERA_SETUP, FaultError
from linesvc.domain.frame import DEMOSAIC, Frame

# Bytes a pixel, and the way to RGB. In order of preference: a mosaic is the quickest to send.
_LAYOUTS: dict[str, tuple[int, int | None]] = {
    **dict.fromkeys(DEMOSAIC, (1, None)),
    "RGB8": (3, None),
    "BGR8": (3, cv2.COLOR_BGR2RGB),
    "RGBa8": (4, cv2.COLOR_RGBA2RGB),
    "BGRa8": (4, cv2.COLOR_BGRA2RGB),
}
COLOR_FORMATS = tuple(_LAYOUTS)


def standard_name(pixel_format: str) -> str:
    """GigE Vision 1 said RGB8Packed and BGRA8Packed for what is now RGB8 and BGRa8."""
    return pixel_format.replace("8Packed", "8").replace("A8", "a8")


def frame_format(pixel_format: str) -> str:
    """The `pixel_format` of the frames that `unpack` makes of it."""
    return pixel_format if pixel_format in DEMOSAIC else "RGB8"


def unpack(data: memoryview, pixel_format: str, width: int, height: int, padding: int) -> Frame:
    """Copy a frame out of a buffer in which `padding` bytes follow each row."""
    if standard_name(pixel_format) not in _LAYOUTS:
        raise FaultError(CAMERA_SETUP, f"it sent a picture in the format {pixel_format}")
    depth, to_rgb = _LAYOUTS[standard_name(pixel_format)]
    stride = width * depth + padding
    if len(data) < stride * height:
        raise FaultError(CAMERA_SETUP, f"{len(data)} bytes cannot hold {width} x {height} pixels")
    rows = np.frombuffer(data, np.uint8, stride * height).reshape(height, stride)
    pixels = rows[:, : width * depth]
    if depth == 1:
        return Frame(pixels.copy(), pixel_format)
    pixels = pixels.reshape(height, width, depth)
    return Frame(pixels.copy() if to_rgb is None else np.asarray(cv2.cvtColor(pixels, to_rgb)))
