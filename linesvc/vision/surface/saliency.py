"""Cheap maps of where a residual holds a line, a patch, or roughness."""

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.compiled import fast_kernel
from linesvc.vision.surface.shading import PLAIN, middle
from linesvc.vision.surface.svm import Floats
from linesvc.vision.surface.tracing import CUE_PX, PAD_PX

_LINE_PX = CUE_PX // 2
_TAPS, _ASIDE = 3, 2  # In squares of `_LINE_PX`: each way along a line, and to its flanks.
_BORDER = _TAPS + _ASIDE
_HEADINGS = np.exp(1j * np.pi * np.arange(8) / 8)
_STEEPEST = 12  # So that a wide, faint texture is rougher than a small, bold stamp.
_DEEPEST = 45  # A deeper groove must not lure the tracing off a crack that crosses it.
_RING_SQUARES = (3, 5, 8)
_SHARP = 4  # Steps of mean slope, above the usual.
_NEIGHBORS = np.ones((3, 3), np.uint8)
_SHEET = np.ones((7, 7), np.uint8)  # In squares: wider than lettering is tall.


def _offsets(points: NDArray[np.number]) -> NDArray[np.intp]:
    return np.asarray(np.rint(np.stack([points.imag, points.real], axis=-1)), np.intp)


_ALONG = _offsets(np.outer(_HEADINGS, np.arange(-_TAPS, _TAPS + 1)))
_ACROSS = _offsets(_HEADINGS * 1j * _ASIDE)


def lines(pixels: Pixels, bright: bool) -> tuple[Floats, Pixels]:
    """The map, and how much each pixel looks like the middle of a thin line.

    `pixels` and the latter have a border of `PAD_PX`.
    """
    floors, depths = _valleys(pixels, np.uint8(255 * bright))
    return _line_detector(depths), floors


def dark_patches(level: Floats) -> Floats:
    """Where it is darker than plain rubber, and above all darker than on every side.

    A patch too wide for that, such as a sheet, stands out by the step at its edge.
    """
    center = around(level, 2)
    wide = max(_RING_SQUARES)
    padded = cv2.copyMakeBorder(
        around(level, 3), wide, wide, wide, wide, cv2.BORDER_CONSTANT, value=PLAIN
    )
    sheets = cv2.min(cv2.morphologyEx(level, cv2.MORPH_CLOSE, _SHEET), PLAIN)
    step = cv2.dilate(sheets, _NEIGHBORS) - sheets
    depth = np.maximum(_enclosure(np.asarray(padded), center), step)
    return np.asarray(depth + np.float32(0.15) * (PLAIN - center))


def sharpness(slopes: Floats) -> Floats:
    """From 1 on plain rubber and on film, which fades out, to 2 near a sharp edge."""
    steepest = around(np.asarray(cv2.dilate(slopes, _NEIGHBORS), np.float32), 3)
    return np.asarray(1 + ((steepest - middle(steepest[::2, ::8])) / _SHARP).clip(0, 1))


def around(values: Floats, side: int) -> Floats:
    return np.asarray(cv2.blur(values, (side, side)), np.float32)


@fast_kernel
def _valleys(pixels: Pixels, flip: np.uint8) -> tuple[Pixels, Pixels]:
    """Each pixel's depth between its banks, and each square's RMS of that.

    A valley is as deep as its lower bank, across the direction in which that is highest.
    Neighbors are named as on a compass. `flip` is 255 to turn ridges into valleys.
    """
    height, width = len(pixels) - 2 * PAD_PX, pixels.shape[1] - 2 * PAD_PX
    floors = np.empty_like(pixels)
    floors[:PAD_PX] = floors[-PAD_PX:] = floors[:, :2] = floors[:, -2:] = 0
    depths = np.zeros((height // _LINE_PX + 2 * _BORDER, width // _LINE_PX + 2 * _BORDER), np.uint8)
    band, recent = np.zeros(width, np.float32), np.empty((8, pixels.shape[1]), np.uint8)
    for y in range(PAD_PX - 4, PAD_PX + height):
        source, below = pixels[y + 2], recent[y + 2 & 7]
        for x in range(len(source)):
            below[x] = source[x] ^ flip
        if y < PAD_PX:
            continue
        w, nw, sw, out = recent[y & 7], recent[y - 2 & 7], below, floors[y][2:]
        row, e, n, ne, s, se = w[2:], w[4:], nw[2:], nw[4:], sw[2:], sw[4:]
        for x in range(len(e)):
            bank = max(min(e[x], w[x]), min(n[x], s[x]), min(ne[x], sw[x]), min(nw[x], se[x]))
            depth = min(np.uint8(max(bank, row[x]) - row[x]), np.uint8(_DEEPEST))
            # The gap between two bright letters counts for less, and a wide split has no banks.
            below_plain = min(depth, np.uint8(PLAIN + 4 - min(row[x], np.uint8(PLAIN + 4))))
            gaping = np.uint8(PLAIN - 40 - min(row[x], np.uint8(PLAIN - 40)))
            out[x] = min(np.uint8(depth + (below_plain >> 1) + (gaping >> 2)), np.uint8(_DEEPEST))
        inside = floors[y][PAD_PX:]
        for x in range(width):
            band[x] += np.float32(inside[x]) * np.float32(inside[x])
        if y % _LINE_PX == _LINE_PX - 1:
            means = depths[_BORDER + (y - PAD_PX) // _LINE_PX][_BORDER:]
            for i in range(width // _LINE_PX):
                total = band[4 * i] + band[4 * i + 1] + band[4 * i + 2] + band[4 * i + 3]
                means[i] = np.int32(min(np.sqrt(total), np.float32(255)))
            band[:] = 0
    return floors, depths


@fast_kernel
def _line_detector(depths: Pixels) -> Floats:
    """The mean along the best heading, less that of its flanks. Hatching and specks give little.

    `depths` are in quarter steps.
    """
    rows, columns = depths.shape
    flat = depths.ravel()
    sums, best = np.zeros(len(flat), np.int16), np.zeros(len(flat), np.int16)
    largest = np.empty_like(flat)
    first = _TAPS * columns + _TAPS
    count, total = len(flat) - 2 * first, sums[first:]
    for heading in range(len(_ALONG)):
        total[:] = 0
        largest[:] = 0
        for down, right in _ALONG[heading]:
            tap = flat[first + down * columns + right :]
            for i in range(count):
                total[i] += tap[i]
                largest[i] = max(largest[i], tap[i])
        for i in range(count):
            total[i] -= largest[i]
        aside = _ACROSS[heading, 0] * columns + _ACROSS[heading, 1]
        one, other, out = sums[first - aside :], sums[first + aside :], best[first:]
        for i in range(count):
            out[i] = max(out[i], np.int16(5 * total[i] - 2 * (one[i] + other[i])))
    inside = best.reshape(rows, columns)[_BORDER:, _BORDER:]
    pooled = np.empty((rows // 2 - _BORDER, columns // 2 - _BORDER), np.float32)
    for y in range(len(pooled)):
        upper, lower = inside[2 * y], inside[2 * y + 1]
        for x in range(pooled.shape[1]):
            pooled[y, x] = max(upper[2 * x], upper[2 * x + 1], lower[2 * x], lower[2 * x + 1])
    pooled /= 5 * 2 * _TAPS * _LINE_PX
    return pooled


@fast_kernel
def _enclosure(padded: Floats, center: Floats) -> Floats:
    """By how much the center lies under the second lowest of eight points on the best ring."""
    depth, border = np.zeros_like(center), max(_RING_SQUARES)
    lowest, second = np.empty(center.shape[1], np.float32), np.empty(center.shape[1], np.float32)
    for radius in _RING_SQUARES:
        for y in range(len(center)):
            lowest[:] = second[:] = PLAIN + 12  # Plain rubber between bright things is no patch.
            for step in range(8):
                down, right = np.sin(step * np.pi / 4) * radius, np.cos(step * np.pi / 4) * radius
                ring = padded[y + border + round(down)][border + round(right) :]
                for x in range(len(lowest)):
                    second[x] = min(second[x], max(lowest[x], ring[x]))
                    lowest[x] = min(lowest[x], ring[x])
            for x in range(len(lowest)):
                depth[y, x] = max(depth[y, x], second[x] - center[y, x])
    return depth


@fast_kernel
def levels_and_slopes(pixels: Pixels) -> Floats:
    """The mean of each square, and of the slopes in it. `pixels` has a border of `PAD_PX`."""
    height, width = len(pixels) - 2 * PAD_PX, pixels.shape[1] - 2 * PAD_PX
    means = np.empty((2, height // CUE_PX, width // CUE_PX), np.float32)
    bands = np.zeros((2, width), np.uint16)
    levels, slopes = bands[0], bands[1]
    for y in range(PAD_PX, PAD_PX + height):
        row, e, w = pixels[y][PAD_PX:], pixels[y][PAD_PX + 1 :], pixels[y][PAD_PX - 1 :]
        n, s = pixels[y - 1][PAD_PX:], pixels[y + 1][PAD_PX:]
        for x in range(width):
            levels[x] += row[x]
        for x in range(width):
            along, across = max(e[x], w[x]) - min(e[x], w[x]), max(n[x], s[x]) - min(n[x], s[x])
            slopes[x] += min(np.uint16(along + across), np.uint16(_STEEPEST))
        if y % CUE_PX == CUE_PX - 1:
            for which in range(2):
                squares, out = (
                    bands[which].reshape(-1, CUE_PX),
                    means[which, (y - PAD_PX) // CUE_PX],
                )
                for square in range(len(out)):
                    total = 0
                    for x in range(CUE_PX):
                        total += squares[square, x]
                    out[square] = total / CUE_PX**2
            bands[:] = 0
    return means
