"""Splits an ink map into pieces, and proposes the places on each that could hold a mark."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.vision.arrays import BESIDE, Floats, Mask
from linesvc.vision.marks.ink import CELL_MM

_SMALLEST_MM2 = 11.0  # Two thirds of a dot of 5 mm. Smaller pieces are specks.
_LARGEST_DOT_MM = 25.0
_SIZE_STEP = 1.45
_SURROUND = 1.75  # The side of a place's surround, over its own.
_STANDS_ALONE = 0.13  # The share of a place that is inked, less that of its surround.
_LARGE_DOT = 0.4  # What is larger than a stamp must be a solid dot, and gives this much.
_APART = 0.7  # Of a place's size. Marks that touch are farther apart.
_MARK_REACH = 0.62  # Of a mark's size. A square's corners reach 0.71, and the margin the rest.
_MARGIN_MM = 2.0


@dataclass(frozen=True, eq=False)
class Piece:
    """Ink that hangs together, in a box of cells that `index` cuts from an ink map.

    `left` (rows, columns) is what is not accounted for yet, and `places_px` (rows, columns) is
    where each cell lies in the picture, as x + iy.
    """

    index: tuple[NDArray[np.intp], ...]
    left: Mask
    places_px: NDArray[np.complex64]
    mm_per_px: float

    @property
    def is_speck(self) -> bool:
        return bool(np.count_nonzero(self.left) * CELL_MM**2 < _SMALLEST_MM2)

    def points(self, grown: bool = False) -> Floats:
        """(n, 2): the x and y of what is left, and if `grown`, of the cells beside it."""
        cells = cv2.dilate(self.left.view(np.uint8), BESIDE) > 0 if grown else self.left
        return self.places_px[cells].view(np.float32).reshape(-1, 2)

    def under_mark(self, x: float, y: float, size_mm: float) -> Mask:
        return np.asarray(abs(self._offsets_mm(x, y)) < _MARK_REACH * size_mm + _MARGIN_MM)

    def under_rectangle(self, corners: Floats) -> Mask:
        (x, y), sides_px, angle_deg = cv2.minAreaRect(corners)
        offsets = self._offsets_mm(x, y) * np.exp(-1j * math.radians(angle_deg))
        reach = np.multiply(sides_px, self.mm_per_px / 2) + _MARGIN_MM
        return np.asarray((abs(offsets.real) < reach[0]) & (abs(offsets.imag) < reach[1]))

    def places(self, stamp_mm: float) -> Iterator[tuple[int, int, float]]:
        """The x, y and size at which a center-surround filter answers most, one after another.

        What the caller takes off `left` meanwhile no longer counts.
        """
        steps = math.ceil(math.log(max(_LARGEST_DOT_MM / 1.15 / stamp_mm, 1), _SIZE_STEP))
        sizes_mm = [stamp_mm * _SIZE_STEP**step for step in range(steps + 1)]
        least = (_STANDS_ALONE, *[_LARGE_DOT] * steps)
        untried = np.ones(self.left.shape, np.uint8)
        answers: dict[float, Floats] = {}
        while not self.is_speck:
            answers = answers or {size: _center_surround(self.left, size) for size in sizes_mm}
            peaks = [(*cv2.minMaxLoc(each, untried)[1::2], size) for size, each in answers.items()]
            worth = [peak for peak, low in zip(peaks, least, strict=True) if peak[0] > low]
            if not worth:
                return
            _, (column, row), size_mm = max(worth)
            place, inked = complex(self.places_px[row, column]), np.count_nonzero(self.left)
            yield round(place.real), round(place.imag), size_mm
            if np.count_nonzero(self.left) < inked:
                answers = {}
            else:
                cv2.circle(untried, (column, row), round(_APART * size_mm / CELL_MM), 0, cv2.FILLED)

    def _offsets_mm(self, x: float, y: float) -> NDArray[np.complex64]:
        return np.asarray((self.places_px - complex(x, y)) * self.mm_per_px)


def pieces_of(inked: Mask, maps: Floats, mm_per_px: float) -> Iterator[Piece]:
    """`maps` (2, rows, columns) has each cell's x and y. A piece's box has room for a worn mark."""
    margin = round(0.4 * _LARGEST_DOT_MM / CELL_MM)
    rows, columns = inked.shape
    # Cut the ring open where it has least ink, so that the seam splits nothing.
    by_column = cv2.reduce(inked.view(np.uint8), 0, cv2.REDUCE_SUM, None, cv2.CV_32F)
    seam = int(cv2.blur(by_column, (9, 1))[0, 4:-4].argmin()) + 4
    opened = np.roll(inked.view(np.uint8), -seam, axis=1)
    joined = cv2.dilate(opened, BESIDE)  # Pieces with no wider a gap between them are one.
    for contour in cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(contour)
        if (width - 2) * (height - 2) * CELL_MM**2 < _SMALLEST_MM2:
            continue
        own_rows = np.arange(max(top - margin, 0), min(top + height + margin, rows))[:, None]
        own_columns = np.arange(left - margin, left + width + margin)
        own = np.zeros((len(own_rows), len(own_columns)), np.uint8)
        cv2.drawContours(own, [contour], 0, 1, cv2.FILLED, offset=(margin - left, -own_rows[0, 0]))
        index = own_rows, (own_columns + seam) % columns
        places_px = (maps[0][index] + 1j * maps[1][index]).astype(np.complex64)
        yield Piece(index, own.view(np.bool_) & inked[index], places_px, mm_per_px)


def _center_surround(inked: Mask, size_mm: float) -> Floats:
    inner, outer = (int(each * size_mm / CELL_MM) | 1 for each in (0.9, _SURROUND))
    own, wide = (
        cv2.boxFilter(
            inked.view(np.uint8),
            cv2.CV_32F,
            (side, side),
            None,
            (-1, -1),
            False,
            cv2.BORDER_CONSTANT,
        )
        for side in (inner, outer)
    )
    return np.asarray(
        cv2.GaussianBlur(own / inner**2 - (wide - own) / (outer**2 - inner**2), (5, 5), 0)
    )
