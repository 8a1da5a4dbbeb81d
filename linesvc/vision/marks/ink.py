"""Maps where a strip shows ink: color, or whiteness, that stands out from the rubber around it."""

from dataclasses import replace

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import BESIDE, Floats
from linesvc.vision.strip import STRIP_MM_PER_PX, Grid

CELL_MM = 1.2
"""The side of a cell of an ink map."""

COLORED, WHITE = 1, 2
"""The bits of an ink map."""

_COARSE_CELLS = 4
_WIDEST_INK = np.ones((7, 7), np.uint8)  # In coarse cells: wider than the largest dot.
_ALONG_THE_RING = _WIDEST_INK[:1]
_LEAST_CHROMA = 22  # In levels. A fifth of a usual ink has more, and a demosaic's noise less.
_CHROMA_PER_LEVEL = 0.3  # The edges of white things have colored fringes, up to this.
# By the level of the rubber. The first is a quarter of the way to white, or 28 levels more.
_LEAST_WHITE = np.interp(np.arange(256), (0, 128, 227), (60, 156, 255)).astype(np.uint8)
_BRIGHTEST_SHEEN = np.interp(np.arange(256), (0, 44, 184), (0, 155, 255)).astype(np.uint8)
_SURELY_WHITE = np.maximum(_LEAST_WHITE, _BRIGHTEST_SHEEN)


def cells_of(grid: Grid) -> Floats:
    """The x and y (2, rows, columns) in the picture of each cell of an ink map."""
    rows, columns = (8 * round(side * STRIP_MM_PER_PX / CELL_MM / 8) for side in grid.shape)
    return replace(grid, shape=(rows, columns)).maps(1)


def ink_map(colors: Pixels) -> Pixels:
    """(rows, columns) of `COLORED`, `WHITE` or 0, for a strip (rows, columns, 3) of cells."""
    soft = cv2.GaussianBlur(colors, (3, 3), 0.6)
    coarse = cv2.medianBlur(cv2.resize(soft, None, fx=1 / _COARSE_CELLS, fy=1 / _COARSE_CELLS), 3)
    size, gray = colors.shape[1::-1], cv2.cvtColor(coarse, cv2.COLOR_RGB2GRAY)
    # Ink may be darker than pale rubber, so color is held against the usual, not the darkest.
    usual = cv2.resize(cv2.medianBlur(coarse, len(_WIDEST_INK) + 2), size)
    red, green, blue = cv2.split(cv2.addWeighted(soft, 0.5, usual, -0.5, 128))
    spread = cv2.max(cv2.max(red, green), blue) - cv2.min(cv2.min(red, green), blue)
    chroma = cv2.add(spread, spread)
    rubber = cv2.resize(cv2.morphologyEx(gray, cv2.MORPH_OPEN, _WIDEST_INK), size)
    red, green, blue = cv2.split(soft)
    level = cv2.max(cv2.max(red, green), blue)
    high = cv2.subtract(level, rubber)
    fringe = cv2.convertScaleAbs(cv2.dilate(high, BESIDE), alpha=_CHROMA_PER_LEVEL)
    colored = (chroma > _LEAST_CHROMA) & (chroma > fringe)
    # Sheen runs along the ring. Taken for ink, it would swallow a mark or a stamp that lies in it.
    sheen = cv2.resize(cv2.morphologyEx(gray, cv2.MORPH_OPEN, _ALONG_THE_RING), size)
    white = level > cv2.min(cv2.LUT(sheen, _LEAST_WHITE), cv2.LUT(rubber, _SURELY_WHITE))
    return np.asarray(colored.view(np.uint8) * COLORED + (white & ~colored).view(np.uint8) * WHITE)


def may_be_sheen(level: float, rubber: float) -> bool:
    """Sheen on lettering can look like a label or a stamp, but paper and paint are brighter."""
    return bool(level < _BRIGHTEST_SHEEN[round(rubber)])
