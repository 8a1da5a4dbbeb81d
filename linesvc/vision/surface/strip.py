"""Prepares the sidewall for scoring: ribs and shading taken out, marks and labels masked."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.findings import Mark, Tire
from linesvc.pictures import Pixels
from linesvc.vision.surface.unwrap import SEGMENT_PX, Grid, unwrap

PLAIN = 128
STEPS_PER_E = 60  # Steps of the strip for a factor of e in brightness: one step is 1.7%.
BLOCK_PX = 4

_NOISE_FLOOR = 4  # Added to gray, so that the logarithm does not blow up noise in the dark.
_LOG = np.rint(STEPS_PER_E * np.log1p(np.arange(256) / _NOISE_FLOOR)).astype(np.uint8)
_TOO_DARK = 6
_MEDIAN_SEGMENTS = 11  # 176 mm: a crack along a rib must fill less than half of this.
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
    blocks = _shrink(gray, BLOCK_PX, BLOCK_PX)
    masked = cv2.dilate(_too_bright(blocks) | hidden.view(np.uint8), np.ones((3, 3), np.uint8))
    log = np.asarray(cv2.GaussianBlur(cv2.LUT(gray, _LOG), (3, 3), 0))
    plain = _plain_rubber(log, masked > 0)
    dark = _shrink(plain, BLOCK_PX, 1) < _LOG[_TOO_DARK]
    masked |= dark.repeat(SEGMENT_PX // BLOCK_PX, axis=1)
    pixels = cv2.addWeighted(log, 1, cv2.resize(plain, gray.shape[::-1]), -1, PLAIN)
    return masked_strip(np.asarray(pixels), masked > 0)


def masked_strip(pixels: Pixels, masked: NDArray[np.bool_]) -> Strip:
    """Blank the masked blocks, in place."""
    rows, columns = np.divmod(np.flatnonzero(masked), masked.shape[1])
    pixels.reshape(len(masked), BLOCK_PX, -1, BLOCK_PX)[rows, :, columns] = PLAIN
    return Strip(pixels, masked)


def _too_bright(blocks: Pixels) -> Pixels:
    """1 on labels, paint and glare, and on the dark print between them."""
    rubber = float(np.quantile(blocks[::2, ::8], 0.3))
    limit = min(max(3 * rubber, rubber + 70), (rubber + 255) / 2)
    bright = (blocks > limit).view(np.uint8)
    return np.asarray(cv2.morphologyEx(bright, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8)))


def _plain_rubber(log: Pixels, masked: NDArray[np.bool_]) -> Pixels:
    """Each row's running median, one value a segment. Ribs are in it and cracks are not."""
    segments = _shrink(log, 1, SEGMENT_PX)
    covered = _shrink(masked.view(np.uint8) * np.uint8(255), 1, SEGMENT_PX // BLOCK_PX) > 0
    usual = np.median(segments, axis=1, keepdims=True).astype(np.uint8)
    segments = np.where(covered.repeat(BLOCK_PX, axis=0), usual, segments)
    reach = _MEDIAN_SEGMENTS // 2
    # Half a bubble sort on whole arrays, ten times faster than `np.median` on so few values.
    window = [np.roll(segments, shift, axis=1) for shift in range(-reach, reach + 1)]
    for done in range(reach + 1):
        for i in range(len(window) - 1 - done):
            low, high = window[i : i + 2]
            window[i : i + 2] = np.minimum(low, high), np.maximum(low, high)
    return window[reach]


def _shrink(pixels: Pixels, down: int, across: int) -> Pixels:
    size = (pixels.shape[1] // across, pixels.shape[0] // down)
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
