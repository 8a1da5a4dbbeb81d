"""Measures what runs along the ring: a cut by its depth, and a band by its length.

The classifier sees one patch at a time. There a cut looks like a shadow, and a band like film.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Floats, wrapped

_WIDEST = np.ones((7, 1), np.uint8)
_ALONG_PX = (9, 1)  # Averaged, or noise would break a long cut into short ones.
_SHORTEST = np.ones((1, 19), np.uint8)  # With that, 18 mm.
_LEFT_SHARE = 0.5  # So much of its depth is left in the residual. Of a rib's shadow, less is.
_MARGIN_PX = 2
_CELL_PX = (4, 16)
_BEAD_CELLS = 3
_SHORTEST_BAND = np.ones((1, 23), np.uint8)  # In cells: 290 mm, which is longer than any film.
_LEAST_STEPS = (25, 8)  # A cut is a third darker than the mold, and a band differs by an eighth.
_BOLDER_THAN_SHOWN = 1.3


class Line(NamedTuple):
    """How bold it is, and the rest as a `Suspect` has it."""

    steps: float
    band: int
    row: int
    column: int
    side: int


def boldest_lines(strip: Pixels, mean: Pixels, residual: Floats) -> tuple[Line, Line]:
    """A cut and a band, however faint. All three are (rows, columns)."""
    return _deepest_cut(strip, mean, residual), _boldest_band(residual)


def harmless_steps(good: Sequence[tuple[Line, Line]]) -> tuple[float, float]:
    """How bold each may be on a mold whose good tires showed these. One of them may be damaged."""
    steps = np.sort([[line.steps for line in lines] for lines in good], axis=0)[-2]
    cut, band = np.maximum(_BOLDER_THAN_SHOWN * steps, _LEAST_STEPS).tolist()
    return cut, band


def too_bold(lines: Sequence[Line], harmless: Sequence[float]) -> list[Line]:
    return [line for line, most in zip(lines, harmless, strict=True) if line.steps > most]


def _deepest_cut(strip: Pixels, mean: Pixels, residual: Floats) -> Line:
    """Against the mold's `mean`, since beside a rib the modes take some of its depth off.

    A glint that the mold has and this tire lacks is no cut, so its height does not count.
    """
    # Carried on beyond the edges, the liner is no line.
    change = cv2.blur(cv2.addWeighted(strip, 1, mean, -1, 128), _ALONG_PX)
    wider = cv2.copyMakeBorder(change, len(_WIDEST), len(_WIDEST), 0, 0, cv2.BORDER_REPLICATE)
    depth = cv2.morphologyEx(wider, cv2.MORPH_BLACKHAT, _WIDEST)[len(_WIDEST) : -len(_WIDEST)]
    depth = cv2.subtract(depth, cv2.morphologyEx(mean, cv2.MORPH_TOPHAT, _WIDEST))
    left = cv2.multiply(cv2.blur(residual, _ALONG_PX), -1 / _LEFT_SHARE, dtype=cv2.CV_8U)
    inside = cv2.min(depth, left)[_MARGIN_PX:-_MARGIN_PX]
    along = cv2.erode(cv2.dilate(inside, np.ones((2, 1), np.uint8)), _SHORTEST, borderValue=0)
    _, steps, _, (column, row) = cv2.minMaxLoc(along)
    return Line(steps, 0, row + _MARGIN_PX, column, -1)


def _boldest_band(residual: Floats) -> Line:
    """At the very edges the ground may show, so they are left out."""
    (down, along), seam = _CELL_PX, _SHORTEST_BAND.size
    cells = cv2.resize(residual[down:-down], None, None, 1 / along, 1 / down, cv2.INTER_AREA)
    ring = wrapped(np.asarray(cells), seam)
    pale, dark = (cv2.erode(each, _SHORTEST_BAND)[:, seam:-seam] for each in (ring, -ring))
    pale[:_BEAD_CELLS] = 0  # The bead may shine with soap.
    _, steps, _, (column, row) = cv2.minMaxLoc(cv2.max(pale, dark))
    side = 1 if cells[row, column] > 0 else -1
    return Line(steps, 1, round((row + 1.5) * down), round((column + 0.5) * along), side)
