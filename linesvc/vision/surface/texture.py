"""HOG and LBP of the patch around a place in a band.

As in the published method they are histograms, but pooled over position. Their limits are fixed,
since in a residual contrast is evidence.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Floats
from linesvc.vision.surface.candidates import CELL_PX, LEVELS_PER_SPREAD, SIDES, Band, Places
from linesvc.vision.surface.svm import Features

SIDE_PX = 32
LBP_LIMITS = (14, 32)  # In levels of `Band.deviations`.
RING = ((0, 2), (2, 2), (2, 0), (2, -2), (0, -2), (-2, -2), (-2, 0), (-2, 2))

_NOISE_POWER = 1.0  # In squared steps.
_MARGIN_PX = 2
_STRETCH = np.arange(-24, 25, 3)
_REACH_PX = 48  # In the strip. A coarse patch shows no more, or it would hold its neighbors too.
_SLOPES = (18, 36, 72)  # Over two pixels, in levels of `Band.deviations`.
_DIRECTIONS = 12
_PIECE_LIMITS = (18, 36)  # In levels of `Band.deviations`.
_MEASURE_WEIGHT = 3  # These few numbers are repeated, so that the many bins do not drown them.
_DEVIATION_TONES = np.digitize(np.arange(256) - 128, (-100, -60, -36, -20, 21, 37, 61, 101)).astype(
    np.uint8
)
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
    """For each band, one row a place.

    Both rows end with what histograms cannot tell: the size of the largest piece, how much the
    good tires vary there, and how much of the patch is off the strip.
    """
    patches = np.concatenate(
        [_patches(bands[level].deviations, own, level) for level, own in enumerate(places)]
    )
    context = np.concatenate([_context(bands, *each) for each in enumerate(places)])
    peaks = np.column_stack([128.0 - patches.min(axis=(1, 2)), patches.max(axis=(1, 2)) - 128.0])
    steps_per_level = context[:, :1] / (10 * LEVELS_PER_SPREAD)
    peak_steps = peaks.clip(0) * steps_per_level
    by_relief, finest = np.zeros((len(patches), 2), np.float32), np.s_[: len(places[0])]
    if len(places[0]):
        steps = (patches[finest] - np.float32(128)) * steps_per_level[finest, None]
        by_relief[finest] = _against_relief(steps, mean, places[0])
    measures = np.hstack([largest_pieces(patches), peak_steps, context, by_relief])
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


def largest_pieces(patches: Pixels) -> Floats:
    """Of patches (n, side, side), by limit and side: the largest area, length and height.

    Histograms cannot tell one long crack from as many scattered specks. Flash follows the ring,
    and so has no height. Both lengths are squared.
    """
    gaps = np.full((len(patches), 1, SIDE_PX), 128, np.uint8)
    apart = np.hstack([patches, gaps]).reshape(-1, SIDE_PX)
    beyond = [
        each for limit in _PIECE_LIMITS for each in (apart < 128 - limit, apart > 128 + limit)
    ]
    largest = np.zeros((len(patches), len(beyond), 3), np.float32)
    for number, mask in enumerate(beyond):
        _, top, width, height, area = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:].T
        sizes = np.column_stack([area, width**2 + height**2, height**2]).astype(np.float32)
        np.maximum.at(largest[:, number], top // (SIDE_PX + 1), sizes)
    return largest.reshape(len(patches), -1)


def _context(bands: Sequence[Band], level: int, places: Places) -> Floats:
    """(n, 4 + 2 * bands): the spread, the rows off the strip, the row's tone, and the evidence.

    The tone, dark and bright, is the median along a stretch of the ring longer than any film. The
    evidence is the dark and the bright nearby, of this band and of each finer one. A patch with a
    sharp border shows in those too, and a film does not.
    """
    band, context = bands[level], np.zeros((len(places), 4 + 2 * len(bands)), np.float32)
    rows, columns = np.minimum(places[:, 0], len(band.deviations) - 1), places[:, 1]
    context[:, 0] = (
        10 * band.spread[rows // 2 % len(band.spread), columns // 2 % band.spread.shape[1]]
    )
    context[:, 1] = np.maximum(SIDE_PX / 2 - np.minimum(rows, len(band.deviations) - rows), 0)
    stretches = band.deviations[
        rows[:, None], (columns[:, None] + _STRETCH) % band.deviations.shape[1]
    ]
    tones = np.sort(stretches, axis=1)[:, len(_STRETCH) // 2, None] - 128.0
    context[:, 2:4] = np.maximum(2 * tones * SIDES, 0)
    for finer, each in enumerate(bands[level::-1]):
        cells = np.arange(-1 << finer, 2 << finer)
        down, along = ((at // CELL_PX << finer)[:, None] + cells for at in (rows, columns))
        _, height, width = each.evidence.shape
        nearby = each.evidence[:, down.clip(0, height - 1)[..., None], along[:, None] % width]
        context[:, 4 + 2 * finer :][:, :2] = nearby.max(axis=(2, 3)).T
    return context


def _against_relief(steps: Floats, mean: Pixels, places: Places) -> Floats:
    """(n, 2): in percent, how much of the mold's relief is gone, and how much change lies on it.

    `steps` (n, side, side) are patches of the finest band. Letters in an unusual light change
    along their own edges, and keep some relief. A crack runs across them, and a bare spot has none.
    """
    rows, columns = (at[:, None] + np.arange(SIDE_PX) - SIDE_PX // 2 for at in places.T[:2])
    molded = mean[rows.clip(0, len(mean) - 1)[..., None], columns[:, None] % mean.shape[1]]
    tall = molded.reshape(-1, SIDE_PX).astype(np.float32)
    relief = (tall - cv2.blur(tall, (7, 7))).reshape(molded.shape)[:, 3:-3]
    had, has = (np.square(each).mean(axis=(1, 2)) for each in (relief, relief + steps[:, 3:-3]))
    edges, change = (
        cv2.blur(np.square(each).reshape(-1, SIDE_PX), (3, 3)).reshape(len(steps), -1)
        for each in (relief, steps[:, 3:-3])
    )
    edges, change = (each - each.mean(axis=1, keepdims=True) for each in (edges, change))
    alike = np.vecdot(edges, change) / np.sqrt(
        np.vecdot(edges, edges) * np.vecdot(change, change) + 1
    )
    return np.asarray(100 * np.column_stack([(had - has) / (had + _NOISE_POWER), alike]).clip(0))


def _tones(patches: Pixels) -> Floats:
    """The pixels' own levels, as in completed LBP, by their distance from the middle."""
    return _histograms(_DEVIATION_TONES, _shifted(patches, 0, 0), 3 * _TONES, _ZONES)


def _histograms(bin_of: Pixels, values: Pixels, count: int, offsets: Pixels | int = 0) -> Floats:
    """(n, count), for the `values` (n, side, side) of each patch."""
    bins = cv2.LUT(values.reshape(len(values), -1), bin_of) + offsets
    apart = bins + count * np.arange(len(bins))[:, None]
    return (
        np.bincount(apart.ravel(), minlength=count * len(bins))
        .reshape(-1, count)
        .astype(np.float32)
    )


def _shifted(patches: Pixels, down: int, right: int) -> Pixels:
    return patches[:, _MARGIN_PX + down :, _MARGIN_PX + right :][:, :_INNER_PX, :_INNER_PX]


def _patches(levels: Pixels, places: Places, level: int) -> Pixels:
    """(n, side, side). They run around the seam, and show no difference beyond the edges."""
    patches = np.full((len(places), SIDE_PX, SIDE_PX), 128, np.uint8)
    reach, middle = min(SIDE_PX // 2, _REACH_PX >> level), SIDE_PX // 2
    ring = cv2.copyMakeBorder(levels, 0, 0, reach, reach, cv2.BORDER_WRAP)
    for patch, (row, column, _) in zip(patches, places.tolist(), strict=True):
        top = max(row - reach, 0)
        inside = ring[top : row + reach, column : column + 2 * reach]
        patch[middle - (row - top) :][: len(inside), middle - reach : middle + reach] = inside
    return patches
