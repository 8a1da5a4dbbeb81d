"""The places of a residual that differ most from good tires: dark and bright ones, in each band."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Floats
from linesvc.vision.surface.residual import Spreads

Places = NDArray[np.intp]
"""(n, 3): a row and a column in a band, and -1 for dark or 1 for bright."""

LEVELS_PER_SPREAD = 8
CELL_PX = 4
"""Evidence is summed in cells of so many pixels of a band."""

_SCORED = ((10, 5), (4, 5), (2, 2), (2, 2))  # By band: how many dark places, and bright ones.
_POOLED_CELLS = 11
_APART_CELLS = 5
_SAME_THING = 0.5  # What hangs together with a peak, and is no more than this share lower.
_FAINT = 12.0  # Less evidence is not worth a score. Each band gets one all the same.
_CUT_WIDTH = np.ones((9, 1), np.uint8)
_CUT_STEPS = 30  # 40% darker than the mold.
_CUT_LENGTH = np.ones((1, 31), np.uint8)  # 19 mm.
_CUT_MARGIN_PX = 2
_HALO = 0.7
_QUIET_STEPS = 2.5  # Where good tires vary more than this, as on white letters, a step counts less.
_USUAL = 1.2  # In spreads. Beyond this a pixel is evidence,
_SURE = 4.0  # and beyond this no more so, for a long faint line must outweigh a bold speck.
_DEVIATIONS = (np.arange(256) - 128) / LEVELS_PER_SPREAD
_EVIDENCE = {
    side: (255 * np.interp(side * _DEVIATIONS, (_USUAL, _SURE), (0, 1)) ** 1.5).astype(np.uint8)
    for side in (-1, 1)
}


@dataclass(frozen=True, eq=False)
class Band:
    """One band of a residual, twice (rows, columns), with 128 for no difference.

    `steps` counts in steps of the strip, and `deviations` in `LEVELS_PER_SPREAD`.
    """

    steps: Pixels
    deviations: Pixels

    @classmethod
    def of(cls, band: Floats, spread: Floats) -> "Band":
        gains = cv2.resize(LEVELS_PER_SPREAD / spread, band.shape[::-1])
        step_gains = np.minimum(gains * (_QUIET_STEPS / LEVELS_PER_SPREAD), 1)
        return cls(_as_levels(band * step_gains), _as_levels(band * gains))

    def evidence(self) -> dict[int, Floats]:
        """By cell: how much around it is darker (-1) or brighter (1) than on good tires.

        Around a glint a band is dark. That is little evidence of its own.
        """
        dark, bright = self._pooled(-1), self._pooled(1)
        return {-1: np.asarray(dark - _HALO * np.minimum(bright, dark), np.float32), 1: bright}

    def _pooled(self, side: int) -> Floats:
        cells = cv2.LUT(self.deviations, _EVIDENCE[side])
        for _ in range(2):
            cells = cv2.resize(cells, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        reach = _POOLED_CELLS // 2
        ring = np.hstack([cells[:, -reach:], cells, cells[:, :reach]], dtype=np.float32)
        pooled = cv2.GaussianBlur(ring, (_POOLED_CELLS,) * 2, 0, borderType=cv2.BORDER_CONSTANT)
        return np.ascontiguousarray(pooled[:, reach:-reach], np.float32)

    def places(self, counts: tuple[int, int]) -> Places:
        """The peaks of the dark and of the bright evidence. One long glint takes only one turn."""
        found: list[tuple[int, int, int]] = []
        for (side, evidence), count in zip(self.evidence().items(), counts, strict=True):
            for _ in range(count):
                _, peak, _, (column, row) = cv2.minMaxLoc(evidence)
                if peak < _FAINT and found:
                    break
                found.append(place_at(row, column, side))
                flags = 8 | cv2.FLOODFILL_FIXED_RANGE
                cv2.floodFill(evidence, None, (column, row), -1, _SAME_THING * peak, 0, flags)
                cv2.circle(evidence, (column, row), _APART_CELLS, -1, cv2.FILLED)
        return np.array(found)


def measured(bands: Sequence[Floats], spreads: Spreads) -> list[Band]:
    return [Band.of(*pair) for pair in zip(bands, spreads, strict=True)]


def candidates(bands: Sequence[Band]) -> list[Places]:
    return [*map(Band.places, bands, _SCORED)]


def ring_cut(strip: Pixels, mean: Pixels, residual: Floats) -> tuple[int, int] | None:
    """The row and column of a deep, dark line along the ring, if there is one.

    Ribs, their shadows and the tire's edges all run that way, so textures tell too little here.
    Its depth is measured against the mold's mean, since beside a rib the modes take some of it off.
    """
    change = cv2.addWeighted(strip, 1, mean, -1, 128)
    depth = cv2.morphologyEx(change, cv2.MORPH_BLACKHAT, _CUT_WIDTH)
    dark = (depth > _CUT_STEPS) & (residual < -_CUT_STEPS / 2)
    inside = dark[_CUT_MARGIN_PX:-_CUT_MARGIN_PX].view(np.uint8)
    along = cv2.erode(cv2.dilate(inside, np.ones((3, 1), np.uint8)), _CUT_LENGTH, borderValue=0)
    _, found, _, (column, row) = cv2.minMaxLoc(along)
    return (row + _CUT_MARGIN_PX, column) if found else None


def place_at(row: int, column: int, side: int) -> tuple[int, int, int]:
    """In the middle of a cell."""
    return row * CELL_PX + CELL_PX // 2, column * CELL_PX + CELL_PX // 2, side


def _as_levels(values: Floats) -> Pixels:
    return np.asarray(cv2.add(values, 128, dtype=cv2.CV_8U))
