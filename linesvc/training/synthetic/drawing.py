"""Small fields of coverage, from 0 to 1, at the strip's scale. Lengths are in millimeters."""

import string

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from linesvc.vision.arrays import Floats
from linesvc.vision.strip import STRIP_MM_PER_PX

Path = NDArray[np.float64]
"""Points (n, 2), as x and y."""

_FINE = 4  # Shapes are drawn this many times too large, for widths between whole pixels.
_MARGIN_MM = 3


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def wander(rng: Generator, length_mm: float, heading: float, jaggedness: float) -> Path:
    """A line through the origin, from ruler-straight at a jaggedness of 0 to torn at 1."""
    steps = max(round(length_mm), 2)
    leg = np.cumsum(rng.random(steps) < 1 / log_uniform(rng, 1, 10))
    zigzag = rng.normal(0, rng.uniform(0.1, 0.7), steps + 1)
    bend = np.cumsum(rng.normal(0, rng.uniform(0, 0.4), steps + 1)) * np.sqrt(6 / (leg[-1] + 6))
    angle = heading + (zigzag + bend)[leg] * jaggedness
    path = np.cumsum(np.stack([np.cos(angle), np.sin(angle)], axis=1), axis=0) * length_mm / steps
    return np.asarray(path - path.mean(axis=0))


def strokes(paths: list[Path], width_mm: float, taper: float = 0) -> Floats:
    fine, points = _canvas(paths, width_mm)
    if not taper:
        cv2.polylines(
            fine, points, False, 255, max(round(width_mm / STRIP_MM_PER_PX * _FINE - 1), 1)
        )
        return _shrunk(fine)
    for path in points:
        along = np.linspace(0.05, 0.95, len(path) - 1)
        widths = width_mm / STRIP_MM_PER_PX * _FINE * np.sin(np.pi * along) ** taper
        for start, end, width in zip(path.tolist(), path[1:].tolist(), widths, strict=False):
            cv2.line(fine, start, end, 255, max(round(width - 1), 1))
    return _shrunk(fine)


def lump(rng: Generator, size_mm: float) -> Floats:
    """Anything between a disk, a shard and a rag."""
    count = int(rng.choice((4, 5, 7, 14, 30)))
    angles = (np.arange(count) + rng.uniform(-0.25, 0.25, count)) * 2 * np.pi / count
    corners = size_mm / 2 * np.exp(1j * angles + rng.normal(0, rng.uniform(0, 0.15), count))
    squeeze = rng.uniform(min(max(9 / size_mm, 0.3), 1), 1)
    return _turned_polygon(rng, corners.real + 1j * squeeze * corners.imag)


def rectangle(rng: Generator, width_mm: float, length_mm: float) -> Floats:
    return _turned_polygon(rng, np.array([0, width_mm, width_mm + 1j * length_mm, 1j * length_mm]))


def _turned_polygon(rng: Generator, corners: NDArray[np.complex128]) -> Floats:
    corners = corners * np.exp(2j * np.pi * rng.random())
    fine, points = _canvas([np.column_stack([corners.real, corners.imag])], 0)
    cv2.fillPoly(fine, points, 255)
    return _shrunk(fine)


def lettering(rng: Generator, count: int | np.integer, height_mm: float, weight: float) -> Floats:
    """Capitals and digits, upside down as they lie in a strip."""
    text = "".join(rng.choice(list(string.ascii_uppercase + string.digits), count))
    height_px = 48
    font, stroke = ImageFont.load_default(1.4 * height_px), round(weight * height_px)
    left, top, right, bottom = (int(side) for side in font.getbbox(text, stroke_width=stroke))
    image = Image.new("L", (right - left, bottom - top))
    ImageDraw.Draw(image).text((-left, -top), text, 255, font, stroke_width=stroke)
    zoom = height_mm / STRIP_MM_PER_PX / height_px
    size = [
        max(round(side), 2)
        for side in (image.width * zoom * rng.uniform(0.7, 1.5), image.height * zoom)
    ]
    small = cv2.resize(np.asarray(image)[::-1], size, interpolation=cv2.INTER_AREA)
    return np.pad(small / np.float32(255), 6).astype(np.float32)


def grain(rng: Generator, shape: tuple[int, ...], size_mm: float) -> Floats:
    """Smooth noise with a deviation near 1."""
    cells = [int(side * STRIP_MM_PER_PX / size_mm) + 2 for side in shape]
    noise = rng.standard_normal(cells, np.float32)
    return np.asarray(cv2.resize(noise, shape[::-1], interpolation=cv2.INTER_CUBIC), np.float32)


def ramp(shape: tuple[int, ...], heading: float) -> Floats:
    """The distance from the middle of a field, in one direction."""
    y, x = (np.indices(shape) - np.subtract(shape, 1)[:, None, None] / 2) * STRIP_MM_PER_PX
    return np.asarray(x * np.cos(heading) + y * np.sin(heading), np.float32)


def stripes(rng: Generator, shape: tuple[int, ...], pitch_mm: float) -> Floats:
    """From -1 to 1."""
    return np.asarray(np.sin(2 * np.pi * ramp(shape, rng.uniform(0, np.pi)) / pitch_mm))


def fading(shape: tuple[int, ...]) -> Floats:
    """1 in the middle of a field, and 0 at its edges."""
    down, along = (np.hanning(side) * 3 for side in shape)
    return np.asarray(np.outer(down.clip(0, 1), along.clip(0, 1)), np.float32)


def embossed(rng: Generator, height: Floats) -> Floats:
    """How a relief changes the light, from about -1 to 1, when it is lit from some side."""
    smooth = cv2.GaussianBlur(height, (0, 0), rng.uniform(0.5, 1.6))
    right, down = (cv2.Sobel(smooth, -1, x, 1 - x) for x in (1, 0))
    slope, heading = np.hypot(right, down), rng.uniform(0, 2 * np.pi)
    lit = right * np.cos(heading) + down * np.sin(heading) - rng.uniform(-0.3, 0.6) * slope
    return np.asarray(lit / (abs(lit).max() + 1e-6), np.float32)


def _canvas(
    paths: list[Path], width_mm: float
) -> tuple[NDArray[np.uint8], list[NDArray[np.int32]]]:
    points = np.concatenate(paths)
    corner = points.min(axis=0) - _MARGIN_MM - width_mm / 2
    size_px = np.ceil((points.max(axis=0) + _MARGIN_MM + width_mm / 2 - corner) / STRIP_MM_PER_PX)
    fine = np.zeros(size_px[::-1].astype(int) * _FINE, np.uint8)
    return fine, [
        np.rint((path - corner) / STRIP_MM_PER_PX * _FINE).astype(np.int32) for path in paths
    ]


def _shrunk(fine: NDArray[np.uint8]) -> Floats:
    small = cv2.resize(fine, None, fx=1 / _FINE, fy=1 / _FINE, interpolation=cv2.INTER_AREA)
    return np.asarray(small / np.float32(255), np.float32)
