"""Prepares the sidewall for scoring: ribs and shading taken out, marks and labels masked."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.findings import Mark, Tire
from linesvc.domain.frame import Pixels
from linesvc.vision.compiled import fast_kernel
from linesvc.vision.surface.shading import (
    BLOCK_PX,
    LOG,
    blank,
    hide_disk,
    plain_rubber,
    segment_means,
    subtract,
)
from linesvc.vision.surface.unwrap import SEGMENT_PX, Grid, unwrap

_TOO_DARK = 6
_SEGMENT_BLOCKS = SEGMENT_PX // BLOCK_PX
_MARK_RADIUS_SHARE = 0.6  # Of `size_mm`; a square's corners reach 0.71 and the margin the rest.


@dataclass(frozen=True)
class Strip:
    """`pixels` is the logarithm of brightness against the plain rubber of the same row.

    A crack therefore looks the same in any light. `masked` has one value for each block of
    `BLOCK_PX` pixels a side; under it the pixels are `PLAIN`.
    """

    pixels: Pixels
    masked: NDArray[np.bool_]


def sidewall_strip(rgb: Pixels, tire: Tire, marks: Sequence[Mark]) -> Strip:
    grid = Grid.of(tire)
    gray = unwrap(rgb, grid)
    x, y = grid.blocks_in_picture(BLOCK_PX)
    hidden = (x < 0) | (y < 0) | (x > rgb.shape[1] - 1) | (y > rgb.shape[0] - 1)
    for mark in marks:
        hide_disk(hidden, x, y, mark.x, mark.y, _MARK_RADIUS_SHARE * mark.size_mm / tire.mm_per_px)
    return flatten(gray, hidden)


def flatten(gray: Pixels, hidden: NDArray[np.bool_]) -> Strip:
    """Make a `Strip` of an unwrapped sidewall, of which the `hidden` blocks are not rubber."""
    masked: Pixels = np.asarray(cv2.dilate(_too_bright(gray) | hidden, _square(3)))
    pixels: Pixels = np.asarray(cv2.GaussianBlur(cv2.LUT(gray, LOG), (3, 3), 0))
    plain = plain_rubber(segment_means(pixels, masked))
    dark = plain[BLOCK_PX // 2 :: BLOCK_PX] < LOG[_TOO_DARK]
    subtract(pixels, plain)
    left_out = (masked > 0) | dark.repeat(_SEGMENT_BLOCKS, axis=1)
    blank(pixels, left_out)
    return Strip(pixels, left_out)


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
