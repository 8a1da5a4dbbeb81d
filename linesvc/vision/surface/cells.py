"""HOG and LBP histograms for every cell of a strip, counted in one pass.

Overlapping tiles are sums of these cells, so no pixel is visited twice.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.pictures import Pixels
from linesvc.vision.surface.compiled import compiled
from linesvc.vision.surface.strip import PLAIN, Strip
from linesvc.vision.surface.svm import Floats
from linesvc.vision.surface.unwrap import CELL_PX

PAD_PX = 72  # More than a traced line can stray from its cell.
RING = ((0, 3), (2, 2), (3, 0), (2, -2), (0, -3), (-2, -2), (-3, 0), (-2, 2))  # Down, right.

# The limits between bins, in steps of the strip.
SLOPES = (6, 11, 19, 32)
DEPTHS = (4, 7, 11, 17, 26, 40)
TONES = tuple(PLAIN + step for step in (-48, -32, -21, -13, -7, -2))
HIGHLIGHTS = tuple(PLAIN + step for step in (-3, 4, 11, 22, 42))

HOG_BINS = 2 * len(SLOPES) * 8  # On dark rubber or not, by slope, by orientation.
_TONE = HOG_BINS  # LBP: the center against plain rubber, by the depth of its valley.
_PATTERN = _TONE + 7 * 7  # The shape of the ring's brighter part, by depth.
_HIGHLIGHT = _PATTERN + 6 * 7  # The ring's brightest pixel, by depth: relief has a lit side.
BINS = _HIGHLIGHT + 6 * 6
DARK = PLAIN - 4
_STEEPEST = 63
_FLAT = 255


@dataclass(frozen=True)
class Cells:
    """`counts` is (rows, columns, BINS). The pictures have a border of `PAD_PX`.

    `darkness` says how much each pixel looks like the floor of a crack.
    """

    counts: NDArray[np.uint8]
    pixels: Pixels
    darkness: Pixels

    def around(self, corners: NDArray[np.intp], side: int) -> Floats:
        """Root histograms of tiles of `side` cells, centered on corners given as row, column."""
        return np.asarray(_tiles(self.counts, corners, side))

    def weigh_tiles(self, weights: Floats) -> Floats:
        """`around(corner, 2) @ weights` at every cell's top left corner: (rows, columns)."""
        return np.asarray(_weigh_tiles(self.counts, weights))


def count_cells(strip: Strip) -> Cells:
    pixels = np.full(np.add(strip.pixels.shape, 2 * PAD_PX), PLAIN, np.uint8)
    rows = pixels[PAD_PX:-PAD_PX]
    cv2.copyMakeBorder(strip.pixels, 0, 0, PAD_PX, PAD_PX, cv2.BORDER_WRAP, dst=rows)
    darkness = np.zeros_like(pixels)
    counts = np.zeros((*np.floor_divide(strip.pixels.shape, CELL_PX), BINS), np.uint8)
    _count(pixels, darkness, counts)
    return Cells(counts, pixels, darkness)


def pattern_class(code: int) -> int:
    """Tell a pit, the end of a line, an edge, lines of three widths, and a junction apart."""
    bits = [code >> i & 1 for i in range(8)]
    arcs = sum(bits[i] > bits[i - 1] for i in range(8))
    if sum(bits) >= 7:
        return 8 - sum(bits)
    return 2 if arcs < 2 else 6 if arcs > 2 else min(9 - sum(bits), 5)


def _gradient_bins() -> Pixels:
    down, right = np.mgrid[-_STEEPEST : _STEEPEST + 1, -_STEEPEST : _STEEPEST + 1]
    slope = np.digitize(np.hypot(down, right), SLOPES)
    orientation = np.rint(np.arctan2(down, right) * 8 / np.pi) % 8
    return np.where(slope > 0, (slope - 1) * 8 + orientation, _FLAT).astype(np.uint8)


_GRADIENT_BINS = _gradient_bins()
_PATTERN_CLASSES = np.array([pattern_class(code) for code in range(256)], np.uint8)
_DEPTH_BINS, _TONE_BINS, _HIGHLIGHT_BINS = (
    np.digitize(np.arange(256), limits).astype(np.uint8) for limits in (DEPTHS, TONES, HIGHLIGHTS)
)


@compiled
def _count(pixels: Pixels, darkness: Pixels, counts: Pixels) -> None:
    """Count every second pixel, as on a chessboard, which also lets a count fit in a byte."""
    width = pixels.shape[1] - 6
    bank = np.empty(width, np.uint8)
    for y in range(PAD_PX, pixels.shape[0] - PAD_PX):
        up3, up2, row, down2, down3 = (
            pixels[y - 3], pixels[y - 2], pixels[y], pixels[y + 2], pixels[y + 3]
        )  # fmt: skip
        dark = darkness[y]
        # A valley is as deep as its lower bank, across the direction in which that is highest.
        for x in range(width):
            straight = max(min(row[x], row[x + 6]), min(up3[x + 3], down3[x + 3]))
            slanted = max(min(up2[x + 1], down2[x + 5]), min(up2[x + 5], down2[x + 1]))
            bank[x] = max(straight, slanted)
        for x in range(width):
            floor, high = np.int16(row[x + 3]), np.int16(bank[x])
            # The gap between two bright letters counts half, and a gaping crack has no banks.
            valley = max(high - floor, 0) + max(min(high, PLAIN + 4) - floor, 0)
            dark[x + 3] = (valley + max(PLAIN - 24 - floor, 0)) >> 1
        for x in range(PAD_PX + y % 2, pixels.shape[1] - PAD_PX, 2):
            cell = counts[(y - PAD_PX) // CELL_PX, (x - PAD_PX) // CELL_PX]
            center = np.int64(row[x])
            down = min(max(np.int64(pixels[y + 1, x]) - pixels[y - 1, x], -_STEEPEST), _STEEPEST)
            right = min(max(np.int64(row[x + 1]) - row[x - 1], -_STEEPEST), _STEEPEST)
            gradient = _GRADIENT_BINS[down + _STEEPEST, right + _STEEPEST]
            if gradient != _FLAT:
                cell[gradient + (center < DARK) * (HOG_BINS // 2)] += 1
            depth = _DEPTH_BINS[max(bank[x - 3] - center, 0)]
            cell[_TONE + depth * 7 + _TONE_BINS[center]] += 1
            if depth:
                halfway = (bank[x - 3] + center) >> 1
                code = brightest = 0
                for bit in range(8):
                    neighbor = pixels[y + RING[bit][0], x + RING[bit][1]]
                    code |= (neighbor > halfway) << bit
                    brightest = max(brightest, neighbor)
                cell[_PATTERN + (depth - 1) * 7 + _PATTERN_CLASSES[code]] += 1
                cell[_HIGHLIGHT + (depth - 1) * 6 + _HIGHLIGHT_BINS[brightest]] += 1


@compiled
def _tiles(counts: Pixels, corners: NDArray[np.intp], side: int) -> Floats:
    rows, columns, _ = counts.shape
    sums = np.zeros((len(corners), BINS), np.float32)
    for i in range(len(corners)):
        top, left = corners[i, 0] - side // 2, corners[i, 1] - side // 2
        for row in range(max(top, 0), min(top + side, rows)):
            for column in range(left, left + side):
                cell = counts[row, column % columns]
                for b in range(BINS):
                    sums[i, b] += cell[b]
        for b in range(BINS):
            sums[i, b] = np.sqrt(sums[i, b])
    return sums


@compiled
def _weigh_tiles(counts: Pixels, weights: Floats) -> Floats:
    rows, columns, _ = counts.shape
    scores = np.empty((rows, columns), np.float32)
    nothing = np.zeros((columns, BINS), np.uint8)
    for row in range(rows):
        above, below = counts[row - 1] if row else nothing, counts[row]
        for column in range(columns):
            a, b, c, d = above[column - 1], above[column], below[column - 1], below[column]
            score = np.float32(0)
            for i in range(BINS):
                score += weights[i] * np.sqrt(np.float32(np.int32(a[i] + b[i] + c[i] + d[i])))
            scores[row, column] = score
    return scores
