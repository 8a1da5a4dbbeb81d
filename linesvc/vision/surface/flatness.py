"""Finds a stretch that has lost its ribs and lettering.

Relief looks different in every light, so a residual allows much there. But no light makes it
vanish. So its power is held against the least that any good tire showed in the same place.
"""

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Floats, Mask

_CELL_PX = 4
_WINDOW = np.ones((5, 9), np.uint8)  # In cells: 16 by 29 mm.
_EDGE_ROWS = 5  # Of a halved strip. Beyond the edge lies the ground, which may look like anything.
_NOISE_POWER = 0.3
_LEAST_SHARE = 0.13  # Good tires keep a fifth or more.


def relief_power(strip: Pixels, edge_rows: int = _EDGE_ROWS) -> Floats:
    """(rows, columns) of cells: the mean square of the detail around each, in squared steps."""
    half = cv2.pyrDown(strip)  # Without hatching, which the least blur takes away.
    detail = cv2.absdiff(half, cv2.blur(half, (5, 5)))
    detail[:edge_rows] = detail[-edge_rows:] = 0
    cells = cv2.pyrDown(cv2.multiply(detail, detail, dtype=cv2.CV_32F))
    return np.asarray(cv2.blur(cells, _WINDOW.shape[::-1], borderType=cv2.BORDER_CONSTANT))


def flat_stretch(strip: Pixels, least_power: Floats, hidden: Mask) -> tuple[int, int] | None:
    """Its row and column in the strip. `hidden` has half the strip's resolution."""
    seen = cv2.dilate(hidden.view(np.uint8)[::2, ::2], _WINDOW) == 0
    # With more rows, since a rib that just counted for the mold may lie a little farther out.
    shares = (relief_power(strip, _EDGE_ROWS - 2) + _NOISE_POWER) / (least_power + 1e-3)
    share, _, (column, row), _ = cv2.minMaxLoc(shares, seen.view(np.uint8))
    return (row * _CELL_PX, column * _CELL_PX) if seen.any() and share < _LEAST_SHARE else None
