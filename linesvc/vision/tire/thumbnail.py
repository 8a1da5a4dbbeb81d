"""A small copy of the picture, on which the tire is searched for."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.compiled import kernel
from linesvc.vision.tire.outline import Outline

Plane = NDArray[np.float32]

# Edges are measured as ratios, since black rubber on a dark belt has little else to show.
# The pedestal keeps the noise of the darkest pixels from looking like edges.
PEDESTAL = 12.0
LOG_LEVEL = np.log(np.arange(256, dtype=np.float32) + PEDESTAL)

_PIXELS = 60_000
_SURROUNDINGS = 1.6  # In radii.
_WIDEST_GAP = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))


@dataclass(frozen=True)
class Thumbnail:
    """`level` is the logarithm of green; `slope` (height, width, 2) its gradient.

    One of its pixels is `step_px` of the picture's, and the first begins at `corner_px`.
    """

    level: Plane
    slope: Plane
    step_px: int
    corner_px: tuple[int, int]

    def blurred(self) -> "Thumbnail":
        """Ribs and grain fade, and a faint or ragged shoulder becomes one edge."""
        slope = cv2.GaussianBlur(self.slope, (0, 0), 1.5) * np.float32(1.5)
        return replace(self, slope=np.asarray(slope))

    def filled(self) -> "Thumbnail":
        """The dark gaps between rollers, and the grooves of the tread, are filled in."""
        level = np.asarray(cv2.morphologyEx(self.level, cv2.MORPH_CLOSE, _WIDEST_GAP), np.float32)
        return replace(self, level=level, slope=_slope(level))

    def enlarged(self, outline: Outline) -> Outline:
        """The same outline in the picture's pixels."""
        full = outline * self.step_px
        full[:2] += np.add(self.corner_px, (self.step_px - 1) / 2)
        return full


def make_thumbnail(rgb: Pixels, around: Outline | None = None) -> Thumbnail:
    """Of the whole picture, or of the surroundings of an outline in it."""
    left = top = 0
    if around is not None:
        left, top = np.maximum(around[:2] - _SURROUNDINGS * around[2], 0).astype(int).tolist()
        right, bottom = (around[:2] + _SURROUNDINGS * around[2]).astype(int).tolist()
        rgb = np.ascontiguousarray(rgb[top:bottom, left:right])
    step_px = max(round(math.sqrt(rgb.shape[0] * rgb.shape[1] / _PIXELS)), 1)
    level = np.asarray(cv2.LUT(_shrink(rgb, step_px), LOG_LEVEL), np.float32)
    return Thumbnail(level, _slope(level), step_px, (left, top))


def _slope(level: Plane) -> Plane:
    smooth = cv2.GaussianBlur(level, (3, 3), 0.6)
    slopes = [cv2.Scharr(smooth, cv2.CV_32F, dx, 1 - dx, scale=1 / 32) for dx in (1, 0)]
    return np.asarray(cv2.merge(slopes), np.float32)


@kernel
def _shrink(rgb: Pixels, step: int) -> Pixels:
    """Four pixels of each block, no two in one row or column, so that edges come out smooth."""
    small = np.empty((rgb.shape[0] // step, rgb.shape[1] // step), np.uint8)
    a, b = step // 8, 3 * step // 8
    c, d = step - 1 - b, step - 1 - a
    for row in range(small.shape[0]):
        top = row * step
        first, second, third, fourth = rgb[top + a], rgb[top + b], rgb[top + c], rgb[top + d]
        for column in range(small.shape[1]):
            left = column * step
            total = first[np.uint32(left + b), 1] + second[np.uint32(left + d), 1]
            total += third[np.uint32(left + a), 1] + fourth[np.uint32(left + c), 1]
            small[row, column] = (total + 2) >> 2
    return small
