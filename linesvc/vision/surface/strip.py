"""Prepares the sidewall for scoring: ribs and shading taken out, marks and labels masked."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.findings import Mark, Tire
from linesvc.domain.frame import Pixels
from linesvc.vision.compiled import fast_kernel
from linesvc.vision.surface.svm import Floats
from linesvc.vision.surface.unwrap import SEGMENT_PX, Grid, unwrap

PLAIN = 128
STEPS_PER_E = 60  # Steps of the strip for a factor of e in brightness: one step is 1.7%.
BLOCK_PX = 4

_NOISE_FLOOR = 4  # Added to gray, so that the logarithm does not blow up noise in the dark.
_LOG = np.rint(STEPS_PER_E * np.log1p(np.arange(256) / _NOISE_FLOOR)).astype(np.uint8)
_TOO_DARK = 6
_SEGMENT_BLOCKS = SEGMENT_PX // BLOCK_PX
# Plain rubber is the sixth darkest of 13 segments of 16 mm. A crack along a rib would have to fill
# six to vanish; and below the median, what is left of lettering and glare is seldom dark.
_WINDOW_SEGMENTS = 13
_PLAIN_RANK = 5
_MARK_RADIUS_SHARE = 0.6  # Of `size_mm`; a square's corners reach 0.71 and the margin the rest.


@dataclass(frozen=True)
class Strip:
    """`pixels` is the logarithm of brightness against the plain rubber of the same row.

    A crack therefore looks the same in any light. `masked` has one value for each block of
    `BLOCK_PX` pixels a side; under it the pixels are `PLAIN`.
    """

    pixels: Pixels
    masked: NDArray[np.bool_]


def sidewall_strip(rgb: Pixels, tire: Tire, marks: Sequence[Mark]) -> tuple[Strip, Grid]:
    grid = Grid.of(tire)
    gray = unwrap(rgb, grid)
    x, y = grid.blocks_in_picture(BLOCK_PX)
    hidden = (x < 0) | (y < 0) | (x > rgb.shape[1] - 1) | (y > rgb.shape[0] - 1)
    for mark in marks:
        _hide_disk(hidden, x, y, mark.x, mark.y, _MARK_RADIUS_SHARE * mark.size_mm / tire.mm_per_px)
    return flatten(gray, hidden), grid


def flatten(gray: Pixels, hidden: NDArray[np.bool_]) -> Strip:
    """Make a `Strip` of an unwrapped sidewall, of which the `hidden` blocks are not rubber."""
    masked: Pixels = np.asarray(cv2.dilate(_too_bright(gray) | hidden, _square(3)))
    pixels: Pixels = np.asarray(cv2.GaussianBlur(cv2.LUT(gray, _LOG), (3, 3), 0))
    plain = plain_rubber(_segment_means(pixels, masked))
    dark = plain[BLOCK_PX // 2 :: BLOCK_PX] < _LOG[_TOO_DARK]
    _subtract(pixels, np.concatenate([plain[:, -1:], plain, plain[:, :1]], axis=1))
    return masked_strip(pixels, (masked > 0) | dark.repeat(_SEGMENT_BLOCKS, axis=1))


def masked_strip(pixels: Pixels, masked: NDArray[np.bool_]) -> Strip:
    """Blank the masked blocks, in place."""
    rows, columns = np.divmod(np.flatnonzero(masked), masked.shape[1])
    pixels.reshape(len(masked), BLOCK_PX, -1, BLOCK_PX)[rows, :, columns] = PLAIN
    return Strip(pixels, masked)


def plain_rubber(segments: Pixels) -> Pixels:
    """What is usual around each segment of a row. Ribs are in it and cracks are not."""
    count, reach = segments.shape[1], _WINDOW_SEGMENTS // 2
    wrapped = segments.T[np.arange(-reach, count + reach) % count]
    window = [wrapped[shift : shift + count] for shift in range(_WINDOW_SEGMENTS)]
    # Part of a bubble sort on whole arrays, ten times faster than `np.partition` on so few values.
    for done in range(_PLAIN_RANK + 1):
        for i in reversed(range(done, _WINDOW_SEGMENTS - 1)):
            a, b = window[i : i + 2]
            window[i : i + 2] = np.minimum(a, b), np.maximum(a, b)
    return np.ascontiguousarray(window[_PLAIN_RANK].T)


def _too_bright(gray: Pixels) -> Pixels:
    """1 for each block of label, paint or glare, and of the dark print between them."""
    means, peaks = _block_means_and_peaks(gray)
    rubber = int(np.searchsorted(np.bincount(means.flat[::7]).cumsum(), 0.3 * means.size / 7))
    limit = min(max(3 * rubber, rubber + 70), (rubber + 255) // 2)
    # A barcode is only half white on average, but a stray speck of white is no label.
    near_solid = cv2.dilate((means > limit).view(np.uint8), _square(11)) > 0
    bright = (near_solid & (peaks > limit)).view(np.uint8)
    return np.asarray(cv2.morphologyEx(bright, cv2.MORPH_CLOSE, _square(5)))


def _square(side: int) -> Pixels:
    return np.ones((side, side), np.uint8)


@fast_kernel
def _hide_disk(
    hidden: NDArray[np.bool_], x: Floats, y: Floats, center_x: float, center_y: float, radius: float
) -> None:
    for row in range(len(hidden)):
        for i in range(hidden.shape[1]):
            hidden[row, i] |= (x[row, i] - center_x) ** 2 + (y[row, i] - center_y) ** 2 < radius**2


@fast_kernel
def _block_means_and_peaks(gray: Pixels) -> tuple[Pixels, Pixels]:
    rows, columns = gray.shape[0] // BLOCK_PX, gray.shape[1] // BLOCK_PX
    means, peaks = np.empty((rows, columns), np.uint8), np.empty((rows, columns), np.uint8)
    sums, tops = np.empty(gray.shape[1], np.uint16), np.empty(gray.shape[1], np.uint8)
    for row in range(rows):
        a, b, c, d = gray[4 * row], gray[4 * row + 1], gray[4 * row + 2], gray[4 * row + 3]
        for x in range(len(sums)):
            sums[x], tops[x] = a[x] + b[x] + c[x] + d[x], max(a[x], b[x], c[x], d[x])
        for i in range(columns):
            means[row, i] = (sums[4 * i] + sums[4 * i + 1] + sums[4 * i + 2] + sums[4 * i + 3]) >> 4
            peaks[row, i] = max(tops[4 * i], tops[4 * i + 1], tops[4 * i + 2], tops[4 * i + 3])
    return means, peaks


@fast_kernel
def _segment_means(pixels: Pixels, masked: Pixels) -> Pixels:
    """Each row's mean by segment. One that touches the mask takes its nearest clear neighbor's."""
    count = pixels.shape[1] // SEGMENT_PX
    means = np.empty((len(pixels), count), np.uint8)
    blocks = masked.view(np.uint64)  # One word for the eight blocks of a segment.
    for row in range(len(pixels)):
        for column in range(count):
            source, tries = column, 0
            while blocks[row // BLOCK_PX, source] and tries < count:
                tries += 1
                source = (column + (tries + 1) // 2 * (1 if tries % 2 else -1)) % count
            segment, total = pixels[row][source * SEGMENT_PX :], SEGMENT_PX // 2
            for x in range(SEGMENT_PX):
                total += segment[x]
            means[row, column] = total // SEGMENT_PX
    return means


@fast_kernel
def _subtract(pixels: Pixels, plain: Pixels) -> None:
    """Take `plain` off in place, linear between segments. It has one more of them at each end."""
    half = SEGMENT_PX // 2
    level = np.empty((plain.shape[1] - 1, SEGMENT_PX), np.int16)
    along = level.reshape(-1)[half:]
    for row in range(len(pixels)):
        for column in range(len(level)):
            left = np.int16(plain[row, column])
            rise = np.int16(plain[row, column + 1]) - left
            for x in range(SEGMENT_PX):
                level[column, x] = left - PLAIN + (np.int16(rise * x + half) // SEGMENT_PX)
        line = pixels[row]
        for x in range(len(line)):
            line[x] = min(max(np.int16(line[x] - along[x]), 0), 255)
