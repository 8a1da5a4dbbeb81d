"""What the descriptions of lines and of patches share. Each works on many profiles at once."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.surface.shading import PLAIN
from linesvc.vision.surface.svm import Floats
from linesvc.vision.surface.tracing import PAD_PX

Points = NDArray[np.complex64]
"""Places in the strip, as x + iy."""


def depths_at(pixels: Pixels, points: Points, signs: Floats) -> Floats:
    """How far the rubber at points (n, a, b) lies below plain, or above where its sign is -1.

    `pixels` has a border of `PAD_PX`.
    """
    places = (points + np.complex64(PAD_PX + PAD_PX * 1j)).view(np.float32)
    samples = cv2.remap(
        pixels, places.reshape(len(points), -1, 2), None, cv2.INTER_LINEAR, borderValue=PLAIN
    )
    return np.asarray((np.float32(PLAIN) - samples.reshape(points.shape)) * signs[:, None, None])


def quantiles(values: Floats, *shares: float) -> Floats:
    """Along the last axis, and without interpolation, which is slow."""
    return np.sort(values)[..., [int(share * values.shape[-1]) for share in shares]]


def compressed(steps: Floats) -> Floats:
    """Near linear for the steps of noise, and a square root beyond."""
    return np.asarray(np.copysign(np.sqrt(np.abs(steps) + 4) - 2, steps))


def as_rows(*measures: ArrayLike) -> Floats:
    """Measures of shape (n, ...) side by side."""
    arrays = map(np.asarray, measures)
    return np.hstack([each.reshape(len(each), -1) for each in arrays], dtype=np.float32)
