"""A tire's sidewall unwrapped at the camera's full detail, for a later complaint."""

import math

import cv2
import numpy as np

from linesvc.domain.findings import Tire
from linesvc.domain.frame import Pixels
from linesvc.records.evidence_overlay import brightened
from linesvc.vision.strip import Grid

_QUALITY = 80
_TWELVE_O_CLOCK = 0.75
_MOST_PX = 32_000  # OpenCV can remap no more.


def encode_sidewall(rgb: Pixels, tire: Tire) -> bytes:
    """A JPEG file, clockwise from the top of the frame, with the shoulder up so that text reads.

    It is as long as the shoulder, so no part of the sidewall has fewer pixels than in the frame.
    """
    across_px = tire.outer.semi_major_px - tire.bore.semi_major_px
    around_px = math.tau * tire.outer.semi_major_px
    rows, columns = (min(max(math.ceil(each), 1), _MOST_PX) for each in (across_px, around_px))
    x, y = Grid(tire, (rows, columns), _TWELVE_O_CLOCK).maps(1)
    strip = np.asarray(cv2.flip(cv2.remap(rgb, x, y, cv2.INTER_LINEAR), 0), np.uint8)
    bgr = cv2.cvtColor(brightened(strip), cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, _QUALITY))[1].tobytes()
