"""HOG and LBP of the patch around a place in a band.

As in the published method they are histograms, but pooled over position. Their limits are fixed,
since in a residual contrast is evidence.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Floats
from linesvc.vision.surface.candidates import Band, Places
from linesvc.vision.surface.svm import Features

SIDE_PX = 40
LBP_LIMITS = (14, 32)  # In levels of `Band.deviations`.
RING = ((0, 2), (2, 2), (2, 0), (2, -2), (0, -2), (-2, -2), (-2, 0), (-2, 2))

_MARGIN_PX = 2
_SLOPES = (18, 36, 72)  # Over two pixels, in levels of `Band.deviations`.
_DIRECTIONS = 12
_PIECE_LIMITS = (18, 36)  # In levels of `Band.deviations`.
_EXTENT_WEIGHT = 3  # These few numbers are repeated, so that the many bins do not drown them.
_DEVIATION_TONES = np.digitize(np.arange(256) - 128, (-100, -60, -36, -20, 21, 37, 61, 101)).astype(
    np.uint8
)
_STEP_TONES = np.digitize(np.arange(256) - 128, (-60, -36, -20, -10, 11, 21, 37, 61)).astype(
    np.uint8
)
_TONES = 9
_INNER_PX = SIDE_PX - 2 * _MARGIN_PX
_RADII = np.hypot(*np.indices((_INNER_PX,) * 2) - (_INNER_PX - 1) / 2).ravel()
_ZONES = (_TONES * np.digitize(_RADII, (7, 13))).astype(np.uint8)


def uniform_class(code: int) -> int:
    """Ojala's classes: the number of bits if they form one arc, else 9, or 10 for three arcs."""
    arcs = (code & ~(code << 1 | code >> 7)).bit_count()
    return code.bit_count() if arcs < 2 else min(7 + arcs, 10)


_CLASSES = np.array([uniform_class(code) for code in range(256)], np.uint8)


def describe(bands: Sequence[Band], places: Sequence[Places]) -> list[Features]:
    """For each band, one row a place. Both rows end with how much of the patch is off the strip."""
    pairs = [*zip(bands, places, strict=True)]
    deviations = np.concatenate([_patches(band.deviations, own) for band, own in pairs])
    steps = np.concatenate([_patches(band.steps, own) for band, own in pairs])
    inside = [np.minimum(own[:, :1], len(band.steps) - own[:, :1]) for band, own in pairs]
    off_strip = np.maximum(SIDE_PX / 2 - np.concatenate(inside), 0)
    tones = [_tones(deviations, _DEVIATION_TONES), _tones(steps, _STEP_TONES)]
    extents = np.tile(largest_pieces(deviations), _EXTENT_WEIGHT)
    by_gradient = oriented_gradients(deviations), tones[1], extents
    parts = by_gradient, (local_binary_patterns(deviations), *tones, extents)
    ends = np.cumsum([len(own) for own in places])[:-1]
    hog, lbp = (
        np.split(np.hstack([*each, off_strip], dtype=np.float32) ** 0.5, ends) for each in parts
    )
    return [*map(Features, hog, lbp)]


def oriented_gradients(patches: Pixels) -> Floats:
    """Of patches (n, side, side), by slope: angles from the commonest, and from the ring."""
    right = np.subtract(_shifted(patches, 0, 1), _shifted(patches, 0, -1), dtype=np.float32)
    down = np.subtract(_shifted(patches, 1, 0), _shifted(patches, -1, 0), dtype=np.float32)
    slope, angle = cv2.cartToPolar(right.reshape(len(patches), -1), down.reshape(len(patches), -1))
    steep = np.flatnonzero(slope > _SLOPES[0])
    direction = (angle.ravel()[steep] * (_DIRECTIONS / np.pi) + 0.5).astype(np.intp) % _DIRECTIONS
    level = np.searchsorted(_SLOPES[1:], slope.ravel()[steep])
    bins = (steep // slope.shape[1] * len(_SLOPES) + level) * _DIRECTIONS + direction
    counts = np.bincount(bins, minlength=len(patches) * len(_SLOPES) * _DIRECTIONS)
    counts = counts.reshape(len(patches), len(_SLOPES), _DIRECTIONS)
    commonest = (np.arange(1, len(_SLOPES) + 1) @ counts).argmax(axis=1)
    turned = np.take_along_axis(
        counts, (commonest[:, None, None] + np.arange(_DIRECTIONS)) % _DIRECTIONS, 2
    )
    half = np.arange(_DIRECTIONS // 2 + 1)
    mirrored = [each[..., half] + each[..., -half] for each in (turned, counts)]
    return np.concatenate(mirrored, axis=2, dtype=np.float32).reshape(len(patches), -1)


def local_binary_patterns(patches: Pixels) -> Floats:
    """Of patches (n, side, side): by limit, the classes of brighter and of darker neighbors."""
    rises = np.array([_shifted(patches, *offset) for offset in RING], np.int16)
    rises -= _shifted(patches, 0, 0)
    bits = (1 << np.arange(8, dtype=np.uint8))[:, None, None, None]
    codes = [
        (beyond.view(np.uint8) * bits).sum(axis=0, dtype=np.uint8)
        for limit in LBP_LIMITS
        for beyond in (rises >= limit, rises <= -limit)
    ]
    return np.hstack([_histograms(_CLASSES, each, 11)[:, 1:] for each in codes])


def largest_pieces(patches: Pixels) -> Floats:
    """Of patches (n, side, side), by limit and side: the largest area and squared length.

    Histograms cannot tell one long crack from as many scattered specks.
    """
    apart = np.pad(patches, ((0, 0), (0, 1), (0, 0)), constant_values=128).reshape(-1, SIDE_PX)
    beyond = [
        each for limit in _PIECE_LIMITS for each in (apart < 128 - limit, apart > 128 + limit)
    ]
    largest = np.zeros((len(patches), len(beyond), 2), np.float32)
    for number, mask in enumerate(beyond):
        _, top, width, height, area = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:].T
        sizes = np.column_stack([area, width**2 + height**2]).astype(np.float32)
        np.maximum.at(largest[:, number], top // (SIDE_PX + 1), sizes)
    return largest.reshape(len(patches), -1)


def _tones(patches: Pixels, tone_of_level: Pixels) -> Floats:
    """The pixels' own levels, as in completed LBP, by their distance from the middle."""
    return _histograms(tone_of_level, _shifted(patches, 0, 0), 3 * _TONES, _ZONES)


def _histograms(bin_of: Pixels, values: Pixels, count: int, offsets: Pixels | int = 0) -> Floats:
    """(n, count), for the `values` (n, side, side) of each patch."""
    bins = cv2.LUT(values.reshape(len(values), -1), bin_of) + offsets
    return np.array([cv2.calcHist([each], [0], None, [count], [0, count]).ravel() for each in bins])


def _shifted(patches: Pixels, down: int, right: int) -> Pixels:
    return patches[:, _MARGIN_PX + down :, _MARGIN_PX + right :][:, :_INNER_PX, :_INNER_PX]


def _patches(levels: Pixels, places: Places) -> Pixels:
    """(n, side, side). They run around the seam, and show no difference beyond the edges."""
    patches = np.full((len(places), SIDE_PX, SIDE_PX), 128, np.uint8)
    for patch, (row, column, _) in zip(patches, places.tolist(), strict=True):
        top = row - SIDE_PX // 2
        rows, left = levels[max(top, 0) : top + SIDE_PX], column - SIDE_PX // 2
        inside = rows.take(np.arange(left, left + SIDE_PX), axis=1, mode="wrap")
        patch[max(-top, 0) :][: len(inside)] = inside
    return patches
