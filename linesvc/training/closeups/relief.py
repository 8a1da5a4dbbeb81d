"""The relief in a plant's own close-ups, as something to lay on its sidewalls in training."""

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.training.synthetic.decal import Decal
from linesvc.training.synthetic.drawing import fading
from linesvc.vision.strip import LOG

_SIDE_PX = 168  # A close-up is taken to show about 100 mm.
_SHADING_PX = 10


def as_decal(rgb: Pixels, defective: bool) -> Decal:
    gray = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    size = np.multiply(gray.shape[::-1], _SIDE_PX / max(gray.shape)).clip(16).astype(int).tolist()
    log = LOG[cv2.resize(gray, size, interpolation=cv2.INTER_AREA)].astype(np.float32)
    relief = cv2.GaussianBlur(log, (0, 0), 0.6) - cv2.GaussianBlur(log, (0, 0), _SHADING_PX)
    steps = np.asarray(relief * fading(log.shape), np.float32)
    return Decal(steps, harmless=not defective)
