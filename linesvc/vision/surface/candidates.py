"""The places of a residual that differ most from good tires: dark and bright ones, in each band."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Floats

Places = NDArray[np.intp]
"""(n, 3): a row and a column in a band, and -1 for dark or 1 for bright."""

SIDES = (-1, 1)
LEVELS_PER_SPREAD = 8
SIDE_PX = 32
"""The side of the patch that describes a candidate, in pixels of its band."""
CELL_PX = 4
"""Evidence is summed in cells of so many pixels of a band."""

# By band: the most dark places, and bright ones. Good tires seldom have half as many.
_SCORED = ((48, 24), (24, 24), (8, 8), (4, 4))
_POOLING = cv2.getGaussianKernel(9, 1.7, cv2.CV_32F)  # In cells.
_APART = np.ones((7, 9), np.uint8)  # In cells. So wide a neighborhood has one peak.
_FAINT = 7.0  # Less evidence is not worth a score. Each band gets one all the same.
_HALO = 0.7
_USUAL = 1.2  # In spreads. Beyond this a pixel is evidence,
_SURE = 4.0  # and beyond this no more so, for a long faint line must outweigh a bold speck.
_DEVIATIONS = (np.arange(256) - 128) / LEVELS_PER_SPREAD
_EVIDENCE = {
    side: (255 * np.interp(side * _DEVIATIONS, (_USUAL, _SURE), (0, 1)) ** 1.5).astype(np.uint8)
    for side in SIDES
}


@dataclass(frozen=True, eq=False)
class Band:
    """One band of a residual, measured in the `spread` of good tires, at half its resolution.

    `deviations` (rows, columns) has 128 for no difference, and counts in `LEVELS_PER_SPREAD`.
    """

    deviations: Pixels
    spread: Floats

    @classmethod
    def of(cls, band: Floats, spread: Floats) -> "Band":
        gains = cv2.resize(LEVELS_PER_SPREAD / spread, band.shape[::-1])
        signed = np.asarray(cv2.multiply(band, gains, dtype=cv2.CV_8S))
        return cls(signed.view(np.uint8) ^ np.uint8(128), spread)

    @cached_property
    def evidence(self) -> Floats:
        """(dark and bright, rows, columns): by cell, how much around it differs from good tires.

        Around a glint a band is dark. That is little evidence of its own.
        """
        dark, bright = self._pooled(-1), self._pooled(1)
        return np.array([dark - _HALO * np.minimum(bright, dark), bright])

    def _pooled(self, side: int) -> Floats:
        cells = cv2.LUT(self.deviations, _EVIDENCE[side])
        for _ in range(2):
            cells = cv2.resize(cells, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        reach = len(_POOLING) // 2
        ring = cv2.copyMakeBorder(cells, 0, 0, reach, reach, cv2.BORDER_WRAP)
        pooled = cv2.sepFilter2D(
            ring, cv2.CV_32F, _POOLING, _POOLING, borderType=cv2.BORDER_CONSTANT
        )
        return np.asarray(pooled[:, reach:-reach])

    def places(self, most: tuple[int, int]) -> Places:
        """Every peak of the dark and of the bright evidence, up to so `most` of each."""
        found, columns = [], self.evidence.shape[2]
        for side, evidence, count in zip(SIDES, self.evidence, most, strict=True):
            highest = (evidence >= cv2.dilate(evidence, _APART)) & (evidence > _FAINT)
            highest.flat[evidence.argmax()] |= side < 0
            peaks = np.flatnonzero(highest)
            peaks = peaks[np.argsort(-evidence.flat[peaks])[:count]].tolist()
            found += [place_at(peak // columns, peak % columns, side) for peak in peaks]
        return np.array(found)


def measured(bands: Sequence[Floats], spreads: Sequence[Floats]) -> list[Band]:
    return [Band.of(*pair) for pair in zip(bands, spreads, strict=True)]


def candidates(bands: Sequence[Band]) -> list[Places]:
    return [*map(Band.places, bands, _SCORED)]


def is_crowded(condemned: Iterable[tuple[int, int]]) -> bool:
    """Given each one's band and side: whether they took all turns, so that more may be wrong."""
    counts = Counter(condemned)
    return any(
        counts[band, side] >= most
        for band, by_side in enumerate(_SCORED)
        for side, most in zip(SIDES, by_side, strict=True)
    )


def place_at(row: int, column: int, side: int) -> tuple[int, int, int]:
    """In the middle of a cell."""
    return row * CELL_PX + CELL_PX // 2, column * CELL_PX + CELL_PX // 2, side
