"""HOG and LBP histograms for every cell of a strip, counted in one pass.

Overlapping tiles are sums of these cells, so no pixel is visited twice.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.compiled import fast_kernel
from linesvc.vision.surface.format1.strip import Strip
from linesvc.vision.surface.shading import PLAIN
from linesvc.vision.surface.svm import Floats
from linesvc.vision.surface.tracing import PAD_PX
from linesvc.vision.surface.unwrap import CELL_PX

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
_FLAT = HOG_BINS // 2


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
        return _tiles(self.counts, np.ascontiguousarray(corners), side)

    def weigh_tiles(self, weights: Floats) -> Floats:
        """`around(corner, 2) @ weights` at every cell's top left corner: (rows, columns)."""
        return _weigh_tiles(self.counts, weights.reshape(BINS))  # The kernel checks no bounds.


def count_cells(strip: Strip) -> Cells:
    pixels = np.full(np.add(strip.pixels.shape, 2 * PAD_PX), PLAIN, np.uint8)
    rows = pixels[PAD_PX:-PAD_PX]
    cv2.copyMakeBorder(strip.pixels, 0, 0, PAD_PX, PAD_PX, cv2.BORDER_WRAP, dst=rows)
    darkness = np.zeros_like(pixels)
    counts = np.zeros((*np.floor_divide(strip.pixels.shape, CELL_PX), BINS), np.uint8)
    _count(pixels, darkness, counts)
    darkness[:, :PAD_PX] = darkness[:, -2 * PAD_PX : -PAD_PX]
    darkness[:, -PAD_PX:] = darkness[:, PAD_PX : 2 * PAD_PX]
    return Cells(counts, pixels, darkness)


def pattern_class(code: int) -> int:
    """Tell a pit, the end of a line, an edge, lines of three widths, and a junction apart."""
    bits = [code >> i & 1 for i in range(8)]
    arcs = sum(bits[i] > bits[i - 1] for i in range(8))
    if sum(bits) >= 7:
        return 8 - sum(bits)
    return 2 if arcs < 2 else 6 if arcs > 2 else min(9 - sum(bits), 5)


def _gradient_bins() -> Pixels:
    """By the differences downward and to the right, each from -64 to 63."""
    down, right = np.mgrid[-64:64, -64:64]
    slope = np.digitize(np.hypot(down, right), SLOPES)
    orientation = np.rint(np.arctan2(down, right) * 8 / np.pi) % 8
    return np.where(slope > 0, (slope - 1) * 8 + orientation, _FLAT).astype(np.uint8).ravel()


_GRADIENT_BINS = _gradient_bins()
_PATTERN_CLASSES = np.array([pattern_class(code) for code in range(256)], np.uint8)
_DEPTH_BINS, _TONE_BINS, _HIGHLIGHT_BINS = (
    np.digitize(np.arange(256), limits).astype(np.uint8) for limits in (DEPTHS, TONES, HIGHLIGHTS)
)


@fast_kernel
def _count(pixels: Pixels, darkness: Pixels, counts: Pixels) -> None:
    """Count every second pixel, as on a chessboard, which also lets a count fit in a byte.

    Whatever can be done for a whole row at once is, and the counting loops do not branch.
    """
    width = pixels.shape[1] - 2 * PAD_PX
    planes = np.empty((3, width), np.uint8)
    depths, codes, highlights = planes[0], planes[1], planes[2]
    gradients, valleys = np.empty(width, np.uint16), np.empty(width, np.uint32)
    for y in range(PAD_PX, len(pixels) - PAD_PX):
        _measure_row(pixels, y, depths, codes, highlights, gradients, darkness[y][PAD_PX:])
        row, cells, found = pixels[y][PAD_PX:], counts[(y - PAD_PX) // CELL_PX], np.uint64(0)
        for pair in range(width // 2):
            x = np.uint64(2 * pair + (y & 1))
            cell = x // np.uint64(CELL_PX)
            gradient = _GRADIENT_BINS[gradients[x]]
            cells[cell, np.uint8(gradient % _FLAT + (row[x] < DARK) * _FLAT)] += gradient != _FLAT
            cells[cell, np.uint8(_TONE + _DEPTH_BINS[depths[x]] * 7 + _TONE_BINS[row[x]])] += 1
            valleys[found] = x
            found += np.uint64(depths[x] >= DEPTHS[0])
        for x in valleys[:found]:
            cell, depth = x // np.uint64(CELL_PX), _DEPTH_BINS[depths[x]] - 1
            cells[cell, np.uint8(_PATTERN + depth * 7 + _PATTERN_CLASSES[codes[x]])] += 1
            cells[cell, np.uint8(_HIGHLIGHT + depth * 6 + _HIGHLIGHT_BINS[highlights[x]])] += 1


@fast_kernel
def _measure_row(
    pixels: Pixels,
    y: int,
    depths: Pixels,
    codes: Pixels,
    highlights: Pixels,
    gradients: NDArray[np.uint16],
    darkness: Pixels,
) -> None:
    """Look at a ring of eight neighbors, 3 pixels from each center, named as on a compass."""
    at = PAD_PX
    row = pixels[y][at:]
    e, w, n, s = pixels[y][at + 3 :], pixels[y][at - 3 :], pixels[y - 3][at:], pixels[y + 3][at:]
    ne, nw = pixels[y - 2][at + 2 :], pixels[y - 2][at - 2 :]
    se, sw = pixels[y + 2][at + 2 :], pixels[y + 2][at - 2 :]
    for x in range(len(depths)):
        # A valley is as deep as its lower bank, across the direction in which that is highest.
        bank = max(min(e[x], w[x]), min(n[x], s[x]), min(ne[x], sw[x]), min(nw[x], se[x]), row[x])
        depths[x] = bank - row[x]
    for x in range(len(depths)):
        highlights[x] = max(e[x], se[x], s[x], sw[x], w[x], nw[x], n[x], ne[x])
    for x in range(len(depths)):
        half = np.uint8(row[x] + (depths[x] >> 1))
        code = (e[x] > half) | (se[x] > half) << 1 | (s[x] > half) << 2 | (sw[x] > half) << 3
        code |= (w[x] > half) << 4 | (nw[x] > half) << 5 | (n[x] > half) << 6 | (ne[x] > half) << 7
        codes[x] = code
    for x in range(len(depths)):
        # The gap between two bright letters counts half, and a gaping crack has no banks.
        below_plain = min(depths[x], np.uint8(PLAIN + 4 - min(row[x], np.uint8(PLAIN + 4))))
        gaping = np.uint8(PLAIN - 24 - min(row[x], np.uint8(PLAIN - 24)))
        darkness[x] = (depths[x] + below_plain + gaping) >> 1
    above, below = pixels[y - 1][at:], pixels[y + 1][at:]
    before, after = pixels[y][at - 1 :], pixels[y][at + 1 :]
    for x in range(len(depths)):
        down = min(max(np.int16(64 + below[x] - above[x]), np.int16(0)), np.int16(127))
        right = min(max(np.int16(64 + after[x] - before[x]), np.int16(0)), np.int16(127))
        gradients[x] = down * 128 + right


@fast_kernel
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


@fast_kernel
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
