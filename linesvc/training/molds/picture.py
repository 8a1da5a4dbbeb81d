"""Shows what was learned of a mold, as the ring that people know."""

import math

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import median
from linesvc.vision.surface.mold import Mold

_SIDE_PX = 1200
_FULLY_ORANGE = 70  # In levels of a spread, over the usual: six times as much.
_BACKGROUND = 24
_TEXT = (235, 235, 235)
_VARYING = (255, 150, 0)


def draw_mold(mold: Mold) -> Pixels:
    """Its mean relief, in orange where its good tires differ and the check is lenient."""
    look = mold.brightness
    mean = look.appearance.mean
    gray = cv2.addWeighted(mean, 2.2, mean, 0, 110 - 2.2 * median(mean))
    spreads = cv2.resize(look.spreads[0].usual, mean.shape[::-1]).astype(np.float32)
    doubt = (
        0.6
        * ((spreads - median(look.spreads[0].usual)) / _FULLY_ORANGE).clip(0, 1)[..., None] ** 1.5
    )
    strip = (gray[..., None] * (1 - doubt) + doubt * _VARYING).astype(np.uint8)
    width_mm, around_mm = mold.size_mm
    outer_mm = around_mm / math.tau + width_mm / 2
    y, x = (np.indices((_SIDE_PX, _SIDE_PX), np.float32) / _SIDE_PX - 0.5) * 2.06 * outer_mm
    radius_mm, bearing = cv2.cartToPolar(x, y)
    row = (radius_mm - (outer_mm - width_mm)) * (len(strip) / width_mm)
    column = bearing * ((strip.shape[1] - 1) / math.tau)
    ring = cv2.remap(strip, column, row, cv2.INTER_LINEAR, borderValue=(_BACKGROUND,) * 3)
    lines = (
        f"Mold {mold.name}",
        f"{mold.tires} tires, {2 * outer_mm:.0f} mm across",
        "Orange: varies",
    )
    for number, line in enumerate(lines):
        corner = (_SIDE_PX // 2 - 190, _SIDE_PX // 2 + 50 * (number - 1))
        cv2.putText(ring, line, corner, cv2.FONT_HERSHEY_SIMPLEX, 1, _TEXT, 1, cv2.LINE_AA)
    return np.asarray(ring)
