"""The places of a residual that differ most from good tires: dark and bright ones, in each band."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import BESIDE, Floats, wrapped
from linesvc.vision.surface.residual import BANDS
from linesvc.vision.surface.spread import tightened

Places = NDArray[np.intp]
"""(n, 3): a row and a column in a band, and -1 for dark or 1 for bright."""

SIDES = (-1, 1)
LEVELS_PER_SPREAD = 8
SIDE_PX = 32
"""The side of the patch that describes a candidate, in pixels of its band."""
CELL_PX = 4
"""Evidence is summed in cells of so many pixels of a band."""

_MOST_SEARCHED = (36, 24, 8, 4)  # By band.
_NEIGHBOR_PX = 30  # In the strip.
_SOFTNESS = 0.22  # In scores. Four equal candidates count as one that scores 0.3 more.
_POOLING = cv2.getGaussianKernel(9, 1.7, cv2.CV_32F)  # In cells.
_APART = np.ones((7, 9), np.uint8)  # In cells. So wide a neighborhood has one peak.
_FAINT = 11.0  # Less evidence is not worth a score. Each band gets one all the same.
_HALO = 0.7
_USUAL = 1.2  # In spreads. Beyond this a pixel is evidence,
_SURE = 4.0  # and beyond this no more so, for a long faint line must outweigh a bold speck.
_DEVIATIONS = (np.arange(256) - 128) / LEVELS_PER_SPREAD
_EVIDENCE = {
    side: (255 * np.interp(side * _DEVIATIONS, (_USUAL, _SURE), (0, 1)) ** 1.5).astype(np.uint8)
    for side in SIDES
}
_SHARPNESS = np.interp(np.arange(256) / LEVELS_PER_SPREAD, (4.5, 10), (0, 255)).astype(np.uint8)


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
        dark, bright = (_pooled(cv2.LUT(self.deviations, _EVIDENCE[side])) for side in SIDES)
        return np.array([dark - _HALO * np.minimum(bright, dark), bright])

    @cached_property
    def sharpness(self) -> Floats:
        """(rows, columns): by cell, how much around it is a sharp step. A film has none."""
        steps = cv2.morphologyEx(wrapped(self.deviations, 1), cv2.MORPH_GRADIENT, BESIDE)[:, 1:-1]
        return _pooled(cv2.LUT(steps, _SHARPNESS))

    def places(self, most: int | None) -> Places:
        """Every peak of the dark and of the bright evidence, or the `most` highest of each."""
        found, columns = [], self.evidence.shape[2]
        for side, evidence in zip(SIDES, self.evidence, strict=True):
            highest = (evidence >= cv2.dilate(evidence, _APART)) & (evidence > _FAINT)
            highest.flat[evidence.argmax()] |= side < 0
            peaks = np.flatnonzero(highest)
            peaks = peaks[np.argsort(-evidence.flat[peaks])[:most]].tolist()
            found += [place_at(peak // columns, peak % columns, side) for peak in peaks]
        return np.minimum(found, (len(self.deviations) - 1, self.deviations.shape[1] - 1, 1))


def _pooled(cells: cv2.typing.MatLike) -> Floats:
    for _ in range(2):
        cells = cv2.resize(cells, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    reach = len(_POOLING) // 2
    ring = wrapped(cells, reach)
    pooled = cv2.sepFilter2D(ring, cv2.CV_32F, _POOLING, _POOLING, borderType=cv2.BORDER_CONSTANT)
    return np.asarray(pooled[:, reach:-reach])


def measured(bands: Sequence[Floats], spreads: Sequence[Floats], mold_is_known: bool) -> list[Band]:
    """Only a known mold leaves a residual that is calm enough to go by."""
    if mold_is_known:
        spreads = [*map(tightened, spreads, bands, range(BANDS))]
    return [Band.of(*pair) for pair in zip(bands, spreads, strict=True)]


def candidates(bands: Sequence[Band], mold_is_known: bool) -> list[Places]:
    """All of them. Only the plain search, to which every letter is one, keeps to the boldest."""
    return [
        band.places(None if mold_is_known else most)
        for band, most in zip(bands, _MOST_SEARCHED, strict=True)
    ]


def together(scores: Floats, places: Sequence[Places]) -> Floats:
    """The scores (n,) of all bands' places, each raised by those of its weaker neighbors.

    A field of cracks or a broken lip is doubtful in many places at once, and a vent hair in one.
    It is a soft maximum, so sound neighbors add next to nothing.
    """
    spots = np.concatenate(
        [(own[:, 0] + 1j * own[:, 1]) * 2 ** (index % BANDS) for index, own in enumerate(places)]
    )
    leads = scores[:, None] - scores
    counted = (abs(spots - spots[:, None]) < _NEIGHBOR_PX) & (leads >= 0)
    shares = np.exp(-abs(leads) / _SOFTNESS) * counted
    return np.asarray(scores + _SOFTNESS * np.log(shares.sum(axis=1)), np.float32)


def place_at(row: int, column: int, side: int) -> tuple[int, int, int]:
    """In the middle of a cell."""
    return row * CELL_PX + CELL_PX // 2, column * CELL_PX + CELL_PX // 2, side
