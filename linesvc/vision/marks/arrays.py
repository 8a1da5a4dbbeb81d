"""The array types of this package, their morphology and their indices."""

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.vision.compiled import fast_kernel

Plane = NDArray[np.float32]
Mask = NDArray[np.bool_]

_DISCS = {side: cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side)) for side in (3, 5)}


def dilated(mask: Mask, side: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), _DISCS[side]).view(np.bool_)


@fast_kernel
def within(place: float, size: int) -> np.uint32:
    """The nearest index that exists. It is unsigned, so that using it needs no check."""
    return np.uint32(min(max(place, 0.0), size - 1.0))
