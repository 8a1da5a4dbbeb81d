"""How much good tires differ from their mold, place by place."""

from dataclasses import dataclass

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Floats

GLINT_CELLS = (4, 32)
"""Zones from bead to shoulder, and sectors around the picture."""

_SURROUNDS = (21, 11)  # By band, in cells of its spread: about 34 mm.
_DEVIATION_PER_MEAN = 1.4  # Normal noise has 1.25 times its mean magnitude.
_CALMEST_STEPS = 1.2
_LEVELS_PER_E = 20
_VARIANCES = np.exp((np.arange(256, dtype=np.float32) - 80) / _LEVELS_PER_E)


@dataclass(frozen=True, eq=False)
class Spread:
    """The variance of one band, in squared steps.

    `usual` and the power of the mold's `relief` are (rows, columns) at half the band's resolution,
    as `levels_of` gives them. Relief differs most where it passes through a lamp's glint, and a few
    tires cannot show each letter there. So `glint` (`GLINT_CELLS`) is the share of its power by
    which any relief differed in each part of the picture.
    """

    usual: Pixels
    relief: Pixels
    glint: Floats

    def deviation(self, turn: float) -> Floats:
        """(rows, columns), in steps, for a tire that lies at this turn."""
        rows, columns = self.usual.shape
        ring = cv2.resize(np.tile(self.glint, 3), (3 * columns, len(self.glint)))
        start = (round(turn * columns) + columns // 2) % columns + columns // 2
        glint = cv2.resize(ring[:, start : start + columns], (columns, rows))
        usual, relief = (cv2.LUT(each, _VARIANCES) for each in (self.usual, self.relief))
        return np.sqrt(usual + glint * relief, dtype=np.float32)


def tightened(spread: Floats, band: Floats, level: int) -> Floats:
    """The `spread` of one of the fine bands, where this tire is calmer than good tires may be.

    Bold relief is allowed much, in case a lamp catches it. Where none did, a crack needs to stand
    out only from what lies around it. The spread has half the band's resolution.
    """
    if level >= len(_SURROUNDS):
        return spread
    own = cv2.resize(abs(band), spread.shape[::-1], interpolation=cv2.INTER_AREA)
    shown, allowed = (cv2.blur(each * spread, (_SURROUNDS[level],) * 2) for each in (own, spread))
    calm = np.maximum(_DEVIATION_PER_MEAN * spread * shown / allowed, _CALMEST_STEPS)
    return np.asarray(np.minimum(spread, calm), np.float32)


def levels_of(variance: Floats) -> Pixels:
    """The logarithm, so that a byte holds it."""
    return np.asarray(np.rint(80 + _LEVELS_PER_E * np.log(variance + 1e-9)).clip(0, 255), np.uint8)
