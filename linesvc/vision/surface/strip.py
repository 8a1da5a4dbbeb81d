"""Prepares the sidewall for scoring: ribs and shading taken out, marks and labels masked."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.findings import Mark, Tire
from linesvc.pictures import Pixels
from linesvc.vision.surface.compiled import compiled
from linesvc.vision.surface.unwrap import SEGMENT_PX, Grid, unwrap

PLAIN = 128
STEPS_PER_E = 60  # Steps of the strip for a factor of e in brightness: one step is 1.7%.
BLOCK_PX = 4

_NOISE_FLOOR = 4  # Added to gray, so that the logarithm does not blow up noise in the dark.
_LOG = np.rint(STEPS_PER_E * np.log1p(np.arange(256) / _NOISE_FLOOR)).astype(np.uint8)
_TOO_DARK = 6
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
        radius_px = _MARK_RADIUS_SHARE * mark.size_mm / tire.mm_per_px
        hidden |= (x - mark.x) ** 2 + (y - mark.y) ** 2 < radius_px**2
    return flatten(gray, hidden), grid


def flatten(gray: Pixels, hidden: NDArray[np.bool_]) -> Strip:
    """Make a `Strip` of an unwrapped sidewall, of which the `hidden` blocks are not rubber."""
    masked: Pixels = np.asarray(cv2.dilate(_too_bright(gray) | hidden, _square(3)))
    log: Pixels = np.asarray(cv2.GaussianBlur(cv2.LUT(gray, _LOG), (3, 3), 0))
    plain = _plain_rubber(log, masked)
    dark = _shrink(plain, BLOCK_PX, 1) < _LOG[_TOO_DARK]
    masked |= dark.repeat(SEGMENT_PX // BLOCK_PX, axis=1)
    pixels = cv2.addWeighted(log, 1, cv2.resize(plain, gray.shape[::-1]), -1, PLAIN)
    return masked_strip(np.asarray(pixels), masked > 0)


def masked_strip(pixels: Pixels, masked: NDArray[np.bool_]) -> Strip:
    """Blank the masked blocks, in place."""
    rows, columns = np.divmod(np.flatnonzero(masked), masked.shape[1])
    pixels.reshape(len(masked), BLOCK_PX, -1, BLOCK_PX)[rows, :, columns] = PLAIN
    return Strip(pixels, masked)


def _too_bright(gray: Pixels) -> Pixels:
    """1 for each block of label, paint or glare, and of the dark print between them."""
    means = _shrink(gray, BLOCK_PX, BLOCK_PX)
    rubber = float(np.quantile(means[::2, ::8], 0.3))
    limit = int(min(max(3 * rubber, rubber + 70), (rubber + 255) / 2))
    solid = (means > limit).view(np.uint8)
    # A barcode is only half white on average, but a stray speck of white is no label.
    peaks = cv2.dilate(gray, _square(BLOCK_PX))[
        BLOCK_PX // 2 :: BLOCK_PX, BLOCK_PX // 2 :: BLOCK_PX
    ]
    bright = cv2.dilate(solid, _square(11)) & (peaks > limit)
    return np.asarray(cv2.morphologyEx(bright, cv2.MORPH_CLOSE, _square(7)))


def _plain_rubber(log: Pixels, masked: Pixels) -> Pixels:
    """What is usual along each row, one value a segment. Ribs are in it and cracks are not."""
    segments = _shrink(log, 1, SEGMENT_PX)
    covered = _shrink(masked * np.uint8(255), 1, SEGMENT_PX // BLOCK_PX) > 0
    _bridge(segments, covered)
    reach = _WINDOW_SEGMENTS // 2
    wrapped = np.pad(segments, ((0, 0), (reach, reach)), "wrap").T.copy()
    window = [wrapped[shift : shift + segments.shape[1]] for shift in range(_WINDOW_SEGMENTS)]
    # Part of a bubble sort on whole arrays, ten times faster than `np.partition` on so few values.
    for done in range(_PLAIN_RANK + 1):
        for i in reversed(range(done, _WINDOW_SEGMENTS - 1)):
            a, b = window[i : i + 2]
            window[i : i + 2] = np.minimum(a, b), np.maximum(a, b)
    return np.ascontiguousarray(window[_PLAIN_RANK].T)


@compiled
def _bridge(segments: Pixels, covered: NDArray[np.bool_]) -> None:
    """Give each covered segment the value of the nearest open one in its row."""
    count = segments.shape[1]
    for block_row in range(len(covered)):
        for column in range(count):
            for tries in range(count if covered[block_row, column] else 0):
                other = (column + (tries // 2 + 1) * (1 if tries % 2 else -1)) % count
                if not covered[block_row, other]:
                    for row in range(block_row * BLOCK_PX, (block_row + 1) * BLOCK_PX):
                        segments[row, column] = segments[row, other]
                    break


def _square(side: int) -> Pixels:
    return np.ones((side, side), np.uint8)


def _shrink(pixels: Pixels, down: int, across: int) -> Pixels:
    size = (pixels.shape[1] // across, pixels.shape[0] // down)
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
