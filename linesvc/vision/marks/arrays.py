"""The array types of this package, and the discs that their morphology uses."""

import cv2
import numpy as np
from numpy.typing import NDArray

Plane = NDArray[np.float32]
Mask = NDArray[np.bool_]

DISCS = {side: cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side)) for side in (3, 5, 7)}


def dilated(mask: Mask, side: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), DISCS[side]).view(np.bool_)
