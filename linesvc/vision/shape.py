"""The shape of a surface, from how its brightness changes with the side that the light is on."""

from collections.abc import Sequence

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Doubles, Floats, Mask

SLOPE_PX = 2
"""The slopes have one pixel for so many of the picture, each way."""

_OCTAVES = 4
_BRIDGE_PX = 129
_SHARPEST_BEND = 24  # In steps. What bends more is a glint or a shadow, and must not spread.
_STEPS_PER_RISE = 0.3  # With this, a millimeter of height is about 30 steps on a strip.


def slopes_of(logs: Sequence[Pixels], directions: Doubles) -> Pixels:
    """(x and y, rows, columns): how steeply the surface falls, with 128 for not at all.

    `logs` (rows, columns) are the shots' logarithms, and `directions` (shots, 2) are those of their
    lights from the middle of them all. Color is the same in every shot, and so drops out.
    """
    slopes = []
    for weights in np.linalg.pinv(directions).tolist():
        total = cv2.addWeighted(logs[0], weights[0], logs[1], weights[1], 128, dtype=cv2.CV_32F)
        for log, weight in zip(logs[2:], weights[2:], strict=True):
            total = cv2.scaleAdd(log.astype(np.float32), weight, total)
        slopes.append(cv2.add(total, 0, dtype=cv2.CV_8U))
    return np.array(slopes)


def height_of(falls_right: Floats, falls_down: Floats, hidden: Mask | None = None) -> Pixels:
    """(rows, columns) from two slopes of that shape: the height over the surroundings, plus 128.

    The slopes' divergence is the curvature. Blurring it at each octave and adding those up undoes
    the two derivatives, up to the breadth of a large blister. What is broader is the tire's pose.

    Ink and paper have no gloss, so their borders read as bends. What is `hidden` (half the
    resolution) is taken to bend as the rest of its row does.
    """
    bends = cv2.Sobel(falls_right, -1, 1, 0, ksize=1), cv2.Sobel(falls_down, -1, 0, 1, ksize=1)
    curvature = cv2.add(*bends).clip(-_SHARPEST_BEND, _SHARPEST_BEND)
    if hidden is not None:
        _bridge(np.asarray(curvature), hidden)
    octaves = [curvature]
    while len(octaves) < _OCTAVES:
        octaves.append(cv2.pyrDown(octaves[-1]))
    height = octaves.pop()
    for finer in reversed(octaves):
        height = cv2.scaleAdd(cv2.pyrUp(height, dstsize=finer.shape[::-1]), 4, finer)
    return np.asarray(cv2.addWeighted(height, _STEPS_PER_RISE / 2, height, 0, 128, dtype=cv2.CV_8U))


def _bridge(curvature: Floats, hidden: Mask) -> None:
    seen = cv2.resize((~hidden).view(np.uint8), curvature.shape[::-1]).astype(np.float32)
    total, weight = (cv2.blur(each, (_BRIDGE_PX, 1)) for each in (curvature * seen, seen))
    np.divide(total, weight + 1e-3, out=curvature, where=seen == 0)
