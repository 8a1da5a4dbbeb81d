"""Tells a Bayer mosaic, which cameras' viewers save as a gray picture, from a true gray one."""

import cv2
import numpy as np

from linesvc.domain.frame import Pixels

# A mark of 12 pixels holds a patch of 3 x 3 Bayer cells, in which its color stands out boldly.
_PATCH_CELLS = np.ones((3, 3), np.uint8)
_BOLD_LEVELS = 20
# A tint over the whole picture shows even when it is faint.
_FAINT_LEVELS = 1.0


def is_mosaic(rgb: Pixels) -> bool:
    """Whether it is gray, and the same pixel of each 2 x 2 cell stands out from its neighbors.

    That must hold both across and down, which no edge or stripe of a real scene does.
    """
    sample = rgb[::7, ::7]
    if min(rgb.shape[:2]) < 16 or (sample != sample[..., :1]).any():
        return False
    gray = rgb[..., 0].astype(np.int16)
    middle = gray[1:-1, 1:-1]
    across = middle - (gray[1:-1, :-2] + gray[1:-1, 2:]) / np.float32(2)
    down = middle - (gray[:-2, 1:-1] + gray[2:, 1:-1]) / np.float32(2)
    for row, column, sign in np.ndindex(2, 2, 2):
        ridges = [(-1) ** sign * each[row::2, column::2] for each in (across, down)]
        patches = cv2.erode(np.minimum(*ridges), _PATCH_CELLS, borderValue=(0,))
        if patches.max() > _BOLD_LEVELS or min(each.mean() for each in ridges) > _FAINT_LEVELS:
            return True
    return False
