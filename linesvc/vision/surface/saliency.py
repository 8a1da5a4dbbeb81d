"""Cheap maps of where a residual holds a line, a patch, or roughness."""

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.compiled import fast_kernel
from linesvc.vision.surface.shading import PLAIN
from linesvc.vision.surface.svm import Floats
from linesvc.vision.surface.tracing import PAD_PX

CUE_PX = 8
"""The side of a square of the strip, for which a map has one value."""

_LINE_PX = CUE_PX // 2
_TAPS, _ASIDE = 4, 2  # In squares of `_LINE_PX`: each way along a line, and to its flanks.
_BORDER = _TAPS + _ASIDE
_HEADINGS = np.exp(1j * np.pi * np.arange(8) / 8)
_STEEPEST = 12  # So that a wide, faint texture is rougher than a small, bold stamp.
_RING_SQUARES = (3, 5, 8)


def _offsets(points: NDArray[np.number]) -> NDArray[np.intp]:
    return np.asarray(np.rint(np.stack([points.imag, points.real], axis=-1)), np.intp)


_ALONG = _offsets(np.outer(_HEADINGS, np.arange(-_TAPS, _TAPS + 1)))
_ACROSS = _offsets(_HEADINGS * 1j * _ASIDE)


def dark_lines(pixels: Pixels) -> tuple[Floats, Pixels]:
    """The map, and how much each pixel looks like the floor of a crack.

    `pixels` and the latter have a border of `PAD_PX`.
    """
    darkness = np.zeros_like(pixels)
    depths = np.pad(_valleys(pixels, darkness), _BORDER)
    return _line_detector(depths), darkness


def dark_patches(level: Floats) -> Floats:
    """Where it is darker than plain rubber, and above all darker than on every side."""
    center = around(level, 2)
    padded = np.pad(around(level, 3), max(_RING_SQUARES), constant_values=PLAIN)
    return np.asarray(_enclosure(padded, center) + np.float32(0.15) * (PLAIN - center))


def around(values: Floats, side: int) -> Floats:
    return np.asarray(cv2.blur(values, (side, side)), np.float32)


@fast_kernel
def _valleys(pixels: Pixels, darkness: Pixels) -> Floats:
    """Fill `darkness`, and return the valleys' RMS depth. Neighbors are named as on a compass."""
    height, width = len(pixels) - 2 * PAD_PX, pixels.shape[1] - 2 * PAD_PX
    depths = np.empty((height // _LINE_PX, width // _LINE_PX), np.float32)
    band, valley = np.zeros(width, np.float32), np.empty(pixels.shape[1], np.uint8)
    for y in range(PAD_PX, PAD_PX + height):
        row, out = pixels[y][3:], darkness[y][3:]
        e, w, n, s = pixels[y][6:], pixels[y], pixels[y - 3][3:], pixels[y + 3][3:]
        ne, nw, se, sw = pixels[y - 2][5:], pixels[y - 2][1:], pixels[y + 2][5:], pixels[y + 2][1:]
        for x in range(len(e)):
            # A valley is as deep as its lower bank, across the direction in which that is highest.
            bank = max(min(e[x], w[x]), min(n[x], s[x]), min(ne[x], sw[x]), min(nw[x], se[x]))
            depth = np.uint8(max(bank, row[x]) - row[x])
            # The gap between two bright letters counts half.
            below_plain = min(depth, np.uint8(PLAIN + 4 - min(row[x], np.uint8(PLAIN + 4))))
            valley[x] = (depth + below_plain) >> 1
        for x in range(len(e)):
            gaping = np.uint8(PLAIN - 24 - min(row[x], np.uint8(PLAIN - 24)))  # It has no banks.
            out[x] = valley[x] + (gaping >> 1)
        inside = valley[PAD_PX - 3 :]
        for x in range(width):
            band[x] += np.float32(inside[x]) * np.float32(inside[x])
        if y % _LINE_PX == _LINE_PX - 1:
            means = depths[(y - PAD_PX) // _LINE_PX]
            for i in range(len(means)):
                total = band[4 * i] + band[4 * i + 1] + band[4 * i + 2] + band[4 * i + 3]
                means[i] = np.sqrt(total) / np.float32(_LINE_PX)
            band[:] = 0
    return depths


@fast_kernel
def _line_detector(depths: Floats) -> Floats:
    """The mean along the best heading, less that of its flanks. Hatching and specks give little."""
    rows, columns = depths.shape
    flat = depths.ravel()
    means, largest, best = np.zeros_like(flat), np.empty_like(flat), np.zeros_like(flat)
    first = _TAPS * columns + _TAPS
    count, total = len(flat) - 2 * first, means[first:]
    for heading in range(len(_ALONG)):
        total[:] = largest[:] = 0
        for down, right in _ALONG[heading]:
            tap = flat[first + down * columns + right :]
            for i in range(count):
                total[i] += tap[i]
                largest[i] = max(largest[i], tap[i])
        for i in range(count):
            total[i] = (total[i] - largest[i]) / np.float32(2 * _TAPS)
        aside = _ACROSS[heading, 0] * columns + _ACROSS[heading, 1]
        one, other, out = means[first - aside :], means[first + aside :], best[first:]
        for i in range(count):
            out[i] = max(out[i], total[i] - np.float32(0.4) * (one[i] + other[i]))
    inside = best.reshape(rows, columns)[_BORDER:, _BORDER:]
    pooled = np.empty((rows // 2 - _BORDER, columns // 2 - _BORDER), np.float32)
    for y in range(len(pooled)):
        upper, lower = inside[2 * y], inside[2 * y + 1]
        for x in range(pooled.shape[1]):
            pooled[y, x] = max(upper[2 * x], upper[2 * x + 1], lower[2 * x], lower[2 * x + 1])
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
