"""HOG and LBP of the patch around a place in a band.

As in the published method they are histograms, but pooled over position. Their limits are fixed,
since in a residual contrast is evidence.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Floats, wrapped
from linesvc.vision.surface.candidates import SIDE_PX, Band, Places
from linesvc.vision.surface.measures import measures_of
from linesvc.vision.surface.svm import Features

LBP_LIMITS = (14, 32)  # In levels of `Band.deviations`.
RING = ((0, 2), (2, 2), (2, 0), (2, -2), (0, -2), (-2, -2), (-2, 0), (-2, 2))

_MARGIN_PX = 2
_REACH_PX = 48  # In the strip. A coarse patch shows no more, or it would hold its neighbors too.
_SLOPES = (18, 36, 72)  # Over two pixels, in levels of `Band.deviations`.
_DIRECTIONS = 12
_MEASURE_WEIGHT = 3  # These few numbers are repeated, so that the many bins do not drown them.
_TONE_LIMITS = (-100, -60, -36, -20, 21, 37, 61, 101)  # In levels of `Band.deviations`.
_DEVIATION_TONES = np.digitize(np.arange(256) - 128, _TONE_LIMITS).astype(np.uint8)
_TONES = 9
_BITS = (1 << np.arange(8, dtype=np.uint8))[:, None, None, None]
_INNER_PX = SIDE_PX - 2 * _MARGIN_PX
_RADII = np.hypot(*np.indices((_INNER_PX,) * 2) - (_INNER_PX - 1) / 2).ravel()
_ZONES = (_TONES * np.digitize(_RADII, (5.5, 10))).astype(np.uint8)


def uniform_class(code: int) -> int:
    """Ojala's classes: the number of bits if they form one arc, else 9, or 10 for three arcs."""
    arcs = (code & ~(code << 1 | code >> 7)).bit_count()
    return code.bit_count() if arcs < 2 else min(7 + arcs, 10)


_CLASSES = np.array([uniform_class(code) for code in range(256)], np.uint8)


def describe(bands: Sequence[Band], places: Sequence[Places], mean: Pixels) -> list[Features]:
    """For each band, one row a place. `mean` is the mold's. Both rows end with `measures_of`."""
    patches = np.concatenate(
        [_patches(bands[level].deviations, own, level) for level, own in enumerate(places)]
    )
    measures = measures_of(patches, bands, places, mean)
    shared = _tones(patches), np.tile(measures, _MEASURE_WEIGHT)
    ends = np.cumsum([len(own) for own in places])[:-1]
    hog, lbp = (
        np.split(np.sqrt(np.hstack([own, *shared], dtype=np.float32)), ends)
        for own in (oriented_gradients(patches), local_binary_patterns(patches))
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
    rises -= _shifted(patches, 0, 0).astype(np.int16)
    codes = (
        np.bitwise_or.reduce(beyond.view(np.uint8) * _BITS)
        for limit in LBP_LIMITS
        for beyond in (rises >= limit, rises <= -limit)
    )
    return np.hstack([_histograms(_CLASSES, each, 11)[:, 1:] for each in codes])


def _tones(patches: Pixels) -> Floats:
    """The pixels' own levels, as in completed LBP, by their distance from the middle."""
    return _histograms(_DEVIATION_TONES, _shifted(patches, 0, 0), 3 * _TONES, _ZONES)


def _histograms(bin_of: Pixels, values: Pixels, count: int, offsets: Pixels | int = 0) -> Floats:
    """(n, count), for the `values` (n, side, side) of each patch."""
    bins = cv2.LUT(values.reshape(len(values), -1), bin_of) + offsets
    apart = bins + count * np.arange(len(bins))[:, None]
    counts = np.bincount(apart.ravel(), minlength=count * len(bins))
    return counts.reshape(-1, count).astype(np.float32)


def _shifted(patches: Pixels, down: int, right: int) -> Pixels:
    return patches[:, _MARGIN_PX + down :, _MARGIN_PX + right :][:, :_INNER_PX, :_INNER_PX]


def _patches(levels: Pixels, places: Places, level: int) -> Pixels:
    """(n, side, side). They run around the seam, and show no difference beyond the edges."""
    patches = np.full((len(places), SIDE_PX, SIDE_PX), 128, np.uint8)
    reach, middle = min(SIDE_PX // 2, _REACH_PX >> level), SIDE_PX // 2
    ring = wrapped(levels, reach)
    for patch, (row, column, _) in zip(patches, places.tolist(), strict=True):
        top = max(row - reach, 0)
        inside = ring[top : row + reach, column : column + 2 * reach]
        patch[middle - (row - top) :][: len(inside), middle - reach : middle + reach] = inside
    return patches
