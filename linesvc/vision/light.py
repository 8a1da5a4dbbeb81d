"""Measures how a picture was lit, from a few thousand of its pixels."""

import math
import statistics

import cv2
import numpy as np

from linesvc.domain.findings import Ellipse, Light, Tire
from linesvc.domain.frame import Pixels
from linesvc.vision.ellipse import points_on

_SATURATED = 254
_CORNER_SHARE = 1 / 12
_CORNER_ROWS = 16
_BEARINGS = (np.arange(96) + 0.5) * math.tau / 96
_ACROSS = np.linspace(0.15, 0.85, 6)[:, None]


def measure_light(rgb: Pixels, tire: Tire | None) -> Light:
    """Rubber is measured by its brightest channel, the background by the mean of all three."""
    samples = sidewall_pixels(rgb, tire.outer, tire.bore) if tire else _everywhere(rgb)
    values = np.sort(np.maximum(np.maximum(samples[:, 0], samples[:, 1]), samples[:, 2]))
    return Light(
        rubber_level=int(values[len(values) // 2]) / 255,
        background_level=_background_level(rgb, tire),
        saturated_share=int(np.count_nonzero(values >= _SATURATED)) / len(values),
    )


def _background_level(rgb: Pixels, tire: Tire | None) -> float:
    """The conveyor in the picture's corners: the same spots for a tire of any size.

    A corner that the tire reaches is left out, and the median passes over one more that is
    shadowed or hidden by the next tire.
    """
    height, width = rgb.shape[:2]
    rows, columns = math.ceil(height * _CORNER_SHARE), math.ceil(width * _CORNER_SHARE)
    stride = max(rows // _CORNER_ROWS, 1)
    levels, clear = [], []
    for top in (0, height - rows):
        for left in (0, width - columns):
            corner = rgb[top : top + rows : stride, left : left + columns]
            levels.append(sum(cv2.mean(corner)) / 3 / 255)
            if tire is None or not _reaches(tire.outer, left, top, columns, rows):
                clear.append(levels[-1])
    return statistics.median(clear or levels)


def _reaches(outer: Ellipse, left: int, top: int, width: int, height: int) -> bool:
    across = max(left - outer.x, outer.x - left - width, 0)
    down = max(top - outer.y, outer.y - top - height, 0)
    return math.hypot(across, down) < outer.semi_major_px


def sidewall_pixels(rgb: Pixels, outer: Ellipse, bore: Ellipse) -> Pixels:
    """A few hundred pixels (n, 3), spread over the part of a ring that is in the picture."""
    start, end = points_on(bore, _BEARINGS)[:, None], points_on(outer, _BEARINGS)[:, None]
    x, y = (start + _ACROSS * (end - start)).astype(int)
    seen = (x >= 0) & (x < rgb.shape[1]) & (y >= 0) & (y < rgb.shape[0])
    return np.asarray(rgb[y[seen], x[seen]]) if seen.any() else _everywhere(rgb)


def _everywhere(rgb: Pixels) -> Pixels:
    stride = max(rgb.shape[:2]) // 80 + 1
    return rgb[::stride, ::stride].reshape(-1, 3)
