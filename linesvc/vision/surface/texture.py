"""HOG and LBP of the 16, 32 and 64 mm around a place, whichever way they are turned.

These are the close-up model's features, with fixed limits: in a residual, contrast is evidence.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.compiled import fast_kernel
from linesvc.vision.surface.profiles import Points
from linesvc.vision.surface.shading import PLAIN
from linesvc.vision.surface.svm import Features, Floats
from linesvc.vision.surface.tracing import PAD_PX

SIDE_PX, MARGIN_PX = 36, 4
LBP_LIMITS = (3, 8, 22)
TONES = tuple(PLAIN + step for step in (-70, -42, -24, -12, -5, 5, 12, 24, 42, 70))
SLOPES = (3, 7, 15, 32)

RING = ((0, 2), (2, 2), (2, 0), (2, -2), (0, -2), (-2, -2), (-2, 0), (-2, 2))
_RING_OFFSETS = np.array([down * SIDE_PX + right for down, right in RING])
_CORE_PX = 10
_PAIR_DISTANCE_PX = 3
_DIRECTIONS = 16
_FADED = 4


def uniform_class(code: int) -> int:
    """Ojala's classes: the number of bits if they form one arc, else 9, or 10 for three arcs."""
    arcs = (code & ~(code << 1 | code >> 7)).bit_count()
    return code.bit_count() if arcs < 2 else min(7 + arcs, 10)


def _gradient_tables() -> tuple[Pixels, Pixels]:
    """The slope's bin and the direction, by the differences downward and to the right."""
    down, right = np.mgrid[-64:64, -64:64].reshape(2, -1)
    direction = np.rint(np.arctan2(down, right) / (2 * np.pi) * _DIRECTIONS) % _DIRECTIONS
    return np.digitize(np.hypot(down, right), SLOPES).astype(np.uint8), direction.astype(np.uint8)


_CLASSES = np.array([uniform_class(code) for code in range(256)], np.uint8)
_TONE_BINS = np.digitize(np.arange(256), TONES).astype(np.uint8)
_SLOPE_BINS, _DIRECTION_BINS = _gradient_tables()
_UPHILL = np.exp(2j * np.pi * np.arange(_DIRECTIONS) / _DIRECTIONS) * _PAIR_DISTANCE_PX
_NEIGHBORS = (np.rint(_UPHILL.imag) * SIDE_PX + np.rint(_UPHILL.real)).astype(np.intp)
_TURNS = np.array([0, 0, 1, 1, 2, 2, 2, 3, 3, 3, 2, 2, 2, 1, 1, 0], np.uint8)
_ORIENTATIONS = np.array([0, 1, 2, 3, 4, 3, 2, 1] * 2, np.uint8)


def describe_textures(
    pyramid: Sequence[Pixels], centers: Points, levels: Sequence[int] = (0, 1, 2)
) -> Features:
    """The first picture has a border of `PAD_PX`, and each other is half of the one before."""
    centers_px = np.rint([centers.imag, centers.real]).T.astype(np.intp)
    centers_px = centers_px.clip(0, np.subtract(pyramid[0].shape, 2 * PAD_PX + 1))
    patches = np.empty((len(centers_px), len(levels), SIDE_PX, SIDE_PX), np.uint8)
    for place, level in enumerate(levels):
        _cut(pyramid[level], (centers_px + PAD_PX >> level) - SIDE_PX // 2, patches, place)
    flat = patches.reshape(-1, SIDE_PX**2)
    hog, lbp = gradient_pairs(flat), np.hstack([ternary_patterns(flat), _tones(flat)])
    return Features(*(np.sqrt(each.reshape(len(patches), -1)) for each in (hog, lbp)))


@fast_kernel
def _cut(pixels: Pixels, corners: NDArray[np.intp], patches: Pixels, place: int) -> None:
    for index in range(len(corners)):
        for y in range(SIDE_PX):
            row, out = pixels[corners[index, 0] + y][corners[index, 1] :], patches[index, place, y]
            for x in range(SIDE_PX):
                out[x] = row[x]


@fast_kernel
def ternary_patterns(patches: Pixels) -> Floats:
    """For each limit, the classes of the neighbors that are brighter by it, and darker by it."""
    counts = np.zeros((len(patches), 2 * len(LBP_LIMITS), 11), np.int32)
    first, length = MARGIN_PX * (SIDE_PX + 1), (SIDE_PX - 2 * MARGIN_PX) * SIDE_PX
    codes = np.empty((2 * len(LBP_LIMITS), length), np.uint8)
    for index in range(len(patches)):
        center, bins = patches[index][first:], counts[index]
        codes[:] = 0
        for level, limit in enumerate(LBP_LIMITS):
            brighter, darker = codes[2 * level], codes[2 * level + 1]
            for bit in range(8):
                neighbor, flag = patches[index][first + _RING_OFFSETS[bit] :], np.uint8(1 << bit)
                for i in range(length):
                    rise = np.int16(np.int16(neighbor[i]) - np.int16(center[i]))
                    brighter[i] |= flag if rise >= np.int16(limit) else np.uint8(0)
                    darker[i] |= flag if rise <= np.int16(-limit) else np.uint8(0)
        for y in range(SIDE_PX - 2 * MARGIN_PX):
            for x in range(y & 1, SIDE_PX - 2 * MARGIN_PX, 2):
                for which in range(2 * len(LBP_LIMITS)):  # Innermost, so no count waits for itself.
                    bins[which, _CLASSES[codes[which, np.uint32(y * SIDE_PX + x)]]] += 1
    return counts.reshape(len(patches), -1).astype(np.float32)


@fast_kernel
def _tones(patches: Pixels) -> Floats:
    """The centers' own levels, as in completed LBP: of the whole patch, and of its core."""
    counts = np.zeros((len(patches), 2, len(TONES) + 1), np.float32)
    for index in range(len(patches)):
        for part, (first, step) in enumerate(((MARGIN_PX, 2), ((SIDE_PX - _CORE_PX) // 2, 1))):
            for y in range(first, SIDE_PX - first, step):
                for x in range(first, SIDE_PX - first, step):
                    counts[index, part, _TONE_BINS[patches[index, np.uint32(y * SIDE_PX + x)]]] += 1
    return counts.reshape(len(patches), -1)


@fast_kernel
def gradient_pairs(patches: Pixels) -> Floats:
    """By slope: the orientation, and the turn to the gradients uphill, downhill and alongside.

    Molded edges run on straight; a crack wavers, and its two banks face each other.
    """
    counts = np.zeros((len(patches), len(SLOPES), 4, 5), np.float32)
    gradients = np.zeros(SIDE_PX**2, np.uint16)
    for index in range(len(patches)):
        patch, out = patches[index], gradients[SIDE_PX:]
        below, after, before = patch[2 * SIDE_PX :], patch[SIDE_PX + 1 :], patch[SIDE_PX - 1 :]
        for i in range(len(below)):
            down = min(max(np.int16(64 + below[i] - patch[i]), np.int16(0)), np.int16(127))
            right = min(max(np.int16(64 + after[i] - before[i]), np.int16(0)), np.int16(127))
            out[i] = down * 128 + right
        for y in range(MARGIN_PX, SIDE_PX - MARGIN_PX):
            for x in range(MARGIN_PX + (y & 1), SIDE_PX - MARGIN_PX, 2):
                here = y * SIDE_PX + x
                slope, direction = _SLOPE_BINS[gradients[here]], _DIRECTION_BINS[gradients[here]]
                if slope:
                    bins = counts[index, slope - 1]
                    bins[3, _ORIENTATIONS[direction]] += 1
                    for place in range(3):
                        other = gradients[np.uint32(here + _NEIGHBORS[direction + 4 * place & 15])]
                        turn = _TURNS[_DIRECTION_BINS[other] - direction & 15]
                        bins[
                            place, turn if _SLOPE_BINS[other] + 1 >= max(slope, 2) else _FADED
                        ] += 1
    return counts.reshape(len(patches), -1)
