"""Paints made-up cracks into good rubber, so that a line with no cracked tires can train.

Nobody knows what this line's cracks will look like, so every trait is drawn from a wide range.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.surface.strip import BLOCK_PX, PLAIN, STEPS_PER_E, Strip, masked_strip
from linesvc.vision.surface.svm import Floats
from linesvc.vision.surface.unwrap import CELL_PX, STRIP_MM_PER_PX

Path = NDArray[np.float64]
"""Points (n, 2) as x and y in the strip, about one pixel apart."""

_SLOT_CELLS = 12  # So far apart that a tile seldom sees two cracks.
_FINE = 4  # Lines are drawn this many times too large, for widths between whole pixels.
_MARGIN_PX = 8


def paint_cracks(strip: Strip, rng: np.random.Generator) -> tuple[Strip, list[Path]]:
    """A copy with cracks all around, and the part of each crack that is in view."""
    canvas = strip.pixels.astype(np.float32)
    cracks = []
    for place in _places(canvas, rng):
        path = _wander(rng, _log_uniform(rng, 17, 60))
        path += place - path.mean(axis=0)
        path[:, 1] -= min(path[:, 1].min(), 0) + max(path[:, 1].max() - len(canvas) + 1, 0)
        _paint_crack(canvas, path, rng)
        seen = _in_view(path, strip)
        if len(seen) * STRIP_MM_PER_PX >= 14:
            cracks.append(seen)
    return masked_strip(_as_pixels(canvas), strip.masked), cracks


def paint_harmless(strip: Strip, rng: np.random.Generator) -> Strip:
    """A copy with larger and deeper relief, and with specks, hairs and chalk.

    A hundred tires show only some of what the next thousand will.
    """
    rows, columns = strip.pixels.shape
    wider, taller = rng.uniform(0.9, 1.3), rng.uniform(1, 1.3)
    top, left = rng.uniform(0, rows * (taller - 1)), rng.uniform(0, columns)
    zoom = np.array([[wider, 0, -left], [0, taller, -top]])
    zoomed = cv2.warpAffine(strip.pixels, zoom, (columns, rows), borderMode=cv2.BORDER_WRAP)
    gain = np.float32(rng.uniform(1, 1.6))
    canvas = PLAIN + (np.asarray(zoomed, np.float32) - PLAIN) * gain
    for _ in range(12):
        dark = rng.random() < 0.7
        path = _wander(rng, rng.uniform(1, 7) if dark else rng.uniform(5, 50))
        path += rng.uniform(0, canvas.shape[::-1]) - path.mean(axis=0)
        widths_mm = np.full(len(path), _log_uniform(rng, 0.6, 3))
        area, cover = _draw(canvas, [(path, widths_mm)], rng.uniform(0.7, 1.1))
        area += STEPS_PER_E * np.log1p(cover * rng.uniform(*((-0.8, -0.2) if dark else (0.3, 2))))
    _paint_edge_streak(canvas, rng)
    return Strip(_as_pixels(canvas), np.zeros_like(strip.masked))


def _paint_edge_streak(canvas: Floats, rng: np.random.Generator) -> None:
    """What is left of the tire's edge where it strays a little from the fitted ellipse."""
    length = min(int(rng.uniform(70, 200) / STRIP_MM_PER_PX), canvas.shape[1])
    along = np.linspace(-1, 1, length)
    middle = rng.uniform(0, 8) + rng.normal(0, 1) * along
    across = (np.arange(CELL_PX)[:, None] - middle) / rng.uniform(0.9, 2.2)
    streak = _log_uniform(rng, 10, 70) * (1 - along**2) * np.exp(-(across**2) / 2)
    left = rng.integers(canvas.shape[1] - length + 1)
    canvas[:: rng.choice([1, -1])][:CELL_PX, left : left + length] -= streak


def _as_pixels(canvas: Floats) -> Pixels:
    return np.asarray(cv2.convertScaleAbs(np.maximum(canvas, 0)))


def _places(canvas: Floats, rng: np.random.Generator) -> Iterator[NDArray[np.float64]]:
    """An x and y in each slot of the strip, more often than not on lettering or other relief.

    The sound examples all come from there. If cracks did not, letters would vouch for any line.
    """
    size = (canvas.shape[1] // CELL_PX, canvas.shape[0] // CELL_PX)
    slopes = np.abs(cv2.Laplacian(canvas, -1, ksize=5))
    busy = cv2.resize(slopes, size, interpolation=cv2.INTER_AREA).astype(float) ** 6 + 1
    for left in range(rng.integers(4, _SLOT_CELLS), size[0] - _SLOT_CELLS // 2, _SLOT_CELLS):
        odds = busy[:, left : left + 3] ** (rng.random() < 0.7)
        row, column = divmod(rng.choice(odds.size, p=odds.ravel() / odds.sum()), odds.shape[1])
        yield (np.array([left + column, row]) + rng.uniform(-0.5, 1.5, 2)) * CELL_PX


def _wander(rng: np.random.Generator, length_mm: float) -> Path:
    """A line anywhere between ruler-straight, curved and jagged."""
    steps = round(length_mm / STRIP_MM_PER_PX)
    along_ribs = rng.random() < 0.2
    heading = rng.normal(0, 0.08) if along_ribs else rng.uniform(0, np.pi)
    leg = np.cumsum(rng.random(steps) < 1 / _log_uniform(rng, 2, 25))
    zigzag = rng.normal(0, rng.uniform(0, 0.7), steps + 1)
    bend = np.cumsum(rng.normal(0, rng.uniform(0, 0.4), steps + 1)) * np.sqrt(6 / (leg[-1] + 6))
    angle = heading + (zigzag + bend)[leg] * rng.choice([0.15, 0.6, 1, 1])
    return np.cumsum(np.stack([np.cos(angle), np.sin(angle)], axis=1), axis=0)


def _paint_crack(canvas: Floats, path: Path, rng: np.random.Generator) -> None:
    gaping = rng.random() < 0.15
    width_mm = _log_uniform(rng, 1.6, 20) if gaping else _log_uniform(rng, 0.6, 1.6)
    faintest = 0.5 if gaping else 0.22 / min(width_mm, 1)
    darkening = faintest + (0.95 - faintest) * rng.random() ** (0.6 if gaping else 1.4)
    along = np.linspace(0, 1, len(path))
    taper = np.sin(np.pi * (0.03 + 0.94 * along)) ** rng.choice([0, 0, 0.3, 0.7])
    swell = np.exp(np.interp(along, np.linspace(0, 1, 8), rng.normal(0, rng.uniform(0, 0.3), 8)))
    lines = [(path, width_mm * taper * swell)]
    for _ in range(rng.choice([0, 0, 0, 1, 2])):
        branch = _wander(rng, rng.uniform(3, 12)) * rng.choice([-1, 1]) + rng.choice(path)
        lines.append((branch, width_mm * np.linspace(0.8, 0.3, len(branch))))
    if rng.random() < 0.08:  # Aged rubber cracks in swarms, which must not pass for lettering.
        for _ in range(rng.integers(2, 8)):
            other = path[: rng.integers(len(path) // 3, len(path))] + rng.normal(0, 14, 2)
            other += _wander(rng, len(other) * STRIP_MM_PER_PX) * rng.uniform(0, 0.5)
            lines.append((other, np.full(len(other), min(width_mm, 1.2))))
    area, cover = _draw(canvas, lines, rng.uniform(0.2, 0.85))
    # A crack either dims whatever it crosses or has a floor of its own.
    if rng.random() < 0.4:
        area -= cover * (area - PLAIN)
    change = np.log1p(-darkening * cover)
    if rng.random() < 0.3:  # One lip catches the light.
        side = rng.normal(size=2)
        side *= (width_mm / STRIP_MM_PER_PX / 2 + rng.uniform(0.5, 1.5)) / np.hypot(*side)
        lip = cv2.warpAffine(cover, np.column_stack([np.eye(2), side]), cover.shape[::-1])
        change += rng.uniform(0.1, 0.7) * darkening * lip * (1 - cover)
    change += cover * rng.normal(0, rng.uniform(0, 0.25) * darkening, cover.shape)
    area += STEPS_PER_E * cv2.GaussianBlur(change, (3, 3), 0)


def _draw(
    canvas: Floats, lines: list[tuple[Path, NDArray[np.float64]]], blur_px: float
) -> tuple[Floats, Floats]:
    """A view of the canvas around lines of given widths in mm, and how much of it they cover."""
    points = np.concatenate([path for path, _ in lines])
    margin_px = _MARGIN_PX + int(max(widths.max() for _, widths in lines) / STRIP_MM_PER_PX / 2)
    left, top = np.maximum(points.min(axis=0).astype(int) - margin_px, 0)
    right, bottom = points.max(axis=0).astype(int) + margin_px
    area = canvas[top:bottom, left:right]
    fine = np.zeros(np.multiply(area.shape, _FINE), np.uint8)
    for path, widths_mm in lines:
        ends = np.rint((path - (left, top)) * _FINE).astype(int).tolist()
        widths = np.rint(widths_mm / STRIP_MM_PER_PX * _FINE - 1).clip(1).astype(int).tolist()
        for start, end, width in zip(ends, ends[1:], widths, strict=False):
            cv2.line(fine, start, end, 255, width)
    cover = cv2.resize(fine, area.shape[::-1], interpolation=cv2.INTER_AREA) / np.float32(255)
    return area, np.asarray(cv2.GaussianBlur(cover, (5, 5), blur_px))


def _in_view(path: Path, strip: Strip) -> Path:
    path = path[((path >= 0) & (path < strip.pixels.shape[::-1])).all(axis=1)]
    column, row = (path // BLOCK_PX).astype(int).T
    return np.asarray(path[~strip.masked[row, column]])


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
