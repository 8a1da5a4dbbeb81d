"""A small copy of the picture, on which the tire is searched for."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from linesvc.pictures import Pixels
from linesvc.vision.tire.outline import Outline

Plane = NDArray[np.float32]

# Edges are measured as ratios, since black rubber on a dark belt has little else to show.
# The pedestal keeps the noise of the darkest pixels from looking like edges.
PEDESTAL = 12.0
LOG_LEVEL = np.log(np.arange(256, dtype=np.float32) + PEDESTAL)

_PIXELS = 60_000


@dataclass(frozen=True)
class Thumbnail:
    """`level` is the logarithm of green; `slope` (height, width, 2) its gradient.

    One of its pixels is `step_px` of the picture's.
    """

    level: Plane
    slope: Plane
    step_px: int

    def broad_slope(self) -> Plane:
        """The slope under more blur, which makes one edge of a notched shoulder."""
        return np.asarray(cv2.GaussianBlur(self.slope, (0, 0), 1.5) * np.float32(1.5))

    def enlarged(self, outline: Outline) -> Outline:
        """The same outline in the picture's pixels."""
        full = outline * self.step_px
        full[:2] += (self.step_px - 1) / 2
        return full


def make_thumbnail(rgb: Pixels) -> Thumbnail:
    step_px = max(round(math.sqrt(rgb.shape[0] * rgb.shape[1] / _PIXELS)), 1)
    level = np.asarray(cv2.LUT(_shrink(rgb, step_px), LOG_LEVEL), np.float32)
    smooth = cv2.GaussianBlur(level, (3, 3), 0.6)
    slopes = [cv2.Scharr(smooth, cv2.CV_32F, dx, 1 - dx, scale=1 / 32) for dx in (1, 0)]
    return Thumbnail(level, np.asarray(cv2.merge(slopes), np.float32), step_px)


@njit(cache=True)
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
