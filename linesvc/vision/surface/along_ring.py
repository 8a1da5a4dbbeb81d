"""Measures what runs along the ring: a cut by its depth, and a band by its length.

The classifier sees one patch at a time. There a cut looks like a shadow, and a band like film.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Floats, wrapped

_WIDEST = np.ones((7, 1), np.uint8)
_ALONG_PX = (9, 1)  # Averaged, or noise would break a long cut into short ones.
_SHORTEST = np.ones((1, 19), np.uint8)  # With that, 18 mm.
_LEFT_SHARE = 0.25  # Light and modes leave so much of a cut's depth, and less of a rib's shadow.
_MARGIN_PX = 2
_CELL_PX = (4, 16)
_BEAD_CELLS = 3
_SHORTEST_BAND = np.ones((1, 23), np.uint8)  # In cells: 290 mm, which is longer than any film.
_LEAST_BAND_STEPS = 8  # An eighth paler or darker.
_DEEPER_THAN_SHOWN = 16  # In steps: a quarter darker. A rib's shadow varies so much.
_BOLDER_THAN_SHOWN = 1.3
_SAME_RIB = np.ones((3, 1), np.uint8)


class Line(NamedTuple):
    """How bold it is, and the rest as a `Suspect` has it."""

    steps: float
    band: int
    row: int
    column: int
    side: int


class Lines(NamedTuple):
    """However faint: the depth and the column (rows,) of each row's deepest cut, and one band."""

    cut_steps: Pixels
    cut_columns: NDArray[np.intp]
    band: Line

    @classmethod
    def of(cls, strip: Pixels, mean: Pixels, residual: Floats) -> "Lines":
        """All three are (rows, columns)."""
        depths = _cut_depths(strip, mean, residual)
        return cls(depths.max(axis=1), depths.argmax(axis=1), _boldest_band(residual))

    def bolder_than(self, cut_steps: Floats, band_steps: float) -> list[Line]:
        row = int((self.cut_steps - cut_steps).argmax())
        cut = Line(float(self.cut_steps[row]), 0, row, int(self.cut_columns[row]), -1)
        limits = (cut, cut_steps[row]), (self.band, band_steps)
        return [line for line, most in limits if line.steps > most]


def harmless_steps(good: Sequence[Lines]) -> tuple[Floats, float]:
    """How bold a cut (rows,) and a band may be on a mold whose good tires showed these.

    One of the tires may be damaged. A rib's shadow excuses a dark line on its own rows alone.
    """
    shadows = np.sort([cv2.dilate(each.cut_steps[:, None], _SAME_RIB) for each in good], axis=0)
    band = sorted(each.band.steps for each in good)[-2]
    return (
        shadows[-2, :, 0] + np.float32(_DEEPER_THAN_SHOWN),
        max(_BOLDER_THAN_SHOWN * band, _LEAST_BAND_STEPS),
    )


def _cut_depths(strip: Pixels, mean: Pixels, residual: Floats) -> Pixels:
    """Against the mold's `mean`, since beside a rib the modes take some of its depth off."""
    # Carried on beyond the edges, the liner is no line.
    change = cv2.blur(cv2.addWeighted(strip, 1, mean, -1, 128), _ALONG_PX)
    wider = cv2.copyMakeBorder(change, len(_WIDEST), len(_WIDEST), 0, 0, cv2.BORDER_REPLICATE)
    depth = cv2.morphologyEx(wider, cv2.MORPH_BLACKHAT, _WIDEST)[len(_WIDEST) : -len(_WIDEST)]
    left = cv2.multiply(cv2.blur(residual, _ALONG_PX), -1 / _LEFT_SHARE, dtype=cv2.CV_8U)
    inside = cv2.min(depth, left)[_MARGIN_PX:-_MARGIN_PX]
    along = cv2.erode(cv2.dilate(inside, np.ones((2, 1), np.uint8)), _SHORTEST, borderValue=0)
    return np.pad(along, ((_MARGIN_PX, _MARGIN_PX), (0, 0)))


def _boldest_band(residual: Floats) -> Line:
    """At the very edges the ground may show, so they are left out."""
    (down, along), seam = _CELL_PX, _SHORTEST_BAND.size
    cells = cv2.resize(residual[down:-down], None, None, 1 / along, 1 / down, cv2.INTER_AREA)
    ring = wrapped(np.asarray(cells), seam)
    pale, dark = (cv2.erode(each, _SHORTEST_BAND)[:, seam:-seam] for each in (ring, -ring))
    # Soap shines on the bead in places. All around, that is the ground where the bead is gone.
    pale[:_BEAD_CELLS] = np.minimum(pale, np.median(cells, axis=1, keepdims=True))[:_BEAD_CELLS]
    _, steps, _, (column, row) = cv2.minMaxLoc(cv2.max(pale, dark))
    side = 1 if cells[row, column] > 0 else -1
    return Line(steps, 1, round((row + 1.5) * down), round((column + 0.5) * along), side)
