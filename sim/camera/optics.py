"""What a badly set lens or a colored light does to an RGGB mosaic."""

import cv2
import numpy as np

from linesvc.domain.frame import Pixels


def defocused(mosaic: Pixels, blur_px: float) -> Pixels:
    """`blur_px` is the deviation of the blur. Each color's pixels lie two apart."""
    blurred = np.empty_like(mosaic)
    for row, column in np.ndindex(2, 2):
        plane = np.s_[row::2, column::2]
        blurred[plane] = cv2.GaussianBlur(mosaic[plane], (0, 0), blur_px / 2)
    return blurred


def tinted(mosaic: Pixels, red: float, blue: float) -> Pixels:
    """With these gains on the two colors."""
    result = mosaic.copy()
    for plane, gain in ((np.s_[::2, ::2], red), (np.s_[1::2, 1::2], blue)):
        result[plane] = cv2.convertScaleAbs(mosaic[plane], alpha=gain)
    return result
