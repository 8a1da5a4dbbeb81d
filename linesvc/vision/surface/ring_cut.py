"""Finds a deep cut along the ring by its depth alone.

Ribs, their shadows, flash and the tire's edges all run that way, so textures tell too little here.
"""

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Floats

_WIDEST = np.ones((7, 1), np.uint8)
_ALONG_PX = (9, 1)  # Averaged, or noise would break a long cut into short ones.
_SHORTEST = np.ones((1, 19), np.uint8)  # With that, 18 mm.
_LEAST_STEPS = 25  # A third darker than the mold.
_LEAST_LEFT_STEPS = 16  # In the residual. The shadow of a rib leaves up to 14.
_MARGIN_PX = 2


def ring_cut(strip: Pixels, mean: Pixels, residual: Floats) -> tuple[int, int] | None:
    """Its row and column. All three are (rows, columns).

    Its depth is measured against the mold's `mean`, since beside a rib the modes take some off.
    A glint that the mold has and this tire lacks is no cut, so its height does not count.
    """
    # Carried on beyond the edges, the liner is no line.
    change = cv2.blur(cv2.addWeighted(strip, 1, mean, -1, 128), _ALONG_PX)
    wider = cv2.copyMakeBorder(change, len(_WIDEST), len(_WIDEST), 0, 0, cv2.BORDER_REPLICATE)
    depth = cv2.morphologyEx(wider, cv2.MORPH_BLACKHAT, _WIDEST)[len(_WIDEST) : -len(_WIDEST)]
    depth = cv2.subtract(depth, cv2.morphologyEx(mean, cv2.MORPH_TOPHAT, _WIDEST))
    dark = (depth > _LEAST_STEPS) & (cv2.blur(residual, _ALONG_PX) < -_LEAST_LEFT_STEPS)
    inside = dark[_MARGIN_PX:-_MARGIN_PX].view(np.uint8)
    along = cv2.erode(cv2.dilate(inside, np.ones((2, 1), np.uint8)), _SHORTEST, borderValue=0)
    _, found, _, (column, row) = cv2.minMaxLoc(along)
    return (row + _MARGIN_PX, column) if found else None
