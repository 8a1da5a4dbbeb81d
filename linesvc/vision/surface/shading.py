"""Takes shading and concentric ribs off an unwrapped sidewall.

A strip holds the logarithm of brightness, so that a defect looks the same in any light. A mask
has one value for each block of `BLOCK_PX` pixels a side.
"""

import functools

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.compiled import fast_kernel
from linesvc.vision.surface.svm import Floats
from linesvc.vision.surface.unwrap import SEGMENT_PX

Mask = NDArray[np.bool_]

PLAIN = 128
STEPS_PER_E = 60  # Steps of the strip for a factor of e in brightness: one step is 1.7%.
BLOCK_PX = 4

_NOISE_FLOOR = 4  # Added to gray, so that the logarithm does not blow up noise in the dark.
LOG = np.rint(STEPS_PER_E * np.log1p(np.arange(256) / _NOISE_FLOOR)).astype(np.uint8)
# Plain rubber is the sixth darkest of 13 segments of 16 mm. A crack along a rib would have to fill
# six to vanish; and below the median, what is left of lettering and glare is seldom dark.
_WINDOW_SEGMENTS = 13
_PLAIN_RANK = 5
_WIDEST_SHADING = 30  # Steps. More than this is a long split or a sheet, and has to stay.
_WIDEST_RIB_PX = 41
_HARMONIC_GAINS = (1.4, 1.4, 1.2, 0.8, 0.4, 0.15)
_PULLS = (-5, 2.5)  # Film and glare only ever brighten, so what is darker has more say.
_FITTING_ROUNDS, _SMOOTH_BLOCKS = 8, 9
_WHITE = 50  # Steps above the rubber. So much paint would make the rubber beside it look dark.


def without_shading(gray: Pixels, masked: Mask) -> Pixels:
    """The strip of an unwrapped sidewall, with plain rubber at `PLAIN`. Its ribs stay."""
    pixels: Pixels = np.asarray(cv2.LUT(gray, LOG))
    subtract(pixels, _shading(segment_means(pixels, masked.view(np.uint8))))
    blank(pixels, masked)
    return pixels


def remove_ribs(pixels: Pixels, masked: Mask) -> None:
    """Take what sets each row off from its neighbors for a long way off a strip, in place."""
    blocks = pixels[BLOCK_PX // 2 :: BLOCK_PX, BLOCK_PX // 2 :: BLOCK_PX]
    paint = cv2.dilate((blocks > PLAIN + _WHITE).view(np.uint8), np.ones((3, 1), np.uint8))
    segments = segment_means(pixels, np.asarray(paint, np.uint8) | masked)
    slow = cv2.blur(segments, (1, _WIDEST_RIB_PX))
    ribs = plain_rubber(np.asarray(cv2.addWeighted(segments, 1, slow, -1, PLAIN)))
    subtract(pixels, ribs.clip(PLAIN - _WIDEST_SHADING, PLAIN + _WIDEST_SHADING))
    blank(pixels, masked)


def middle(values: NDArray[np.number]) -> float:
    """A median, at a fraction of NumPy's cost for small arrays."""
    return float(np.sort(values.astype(np.float32), axis=None)[values.size // 2])


def blank(pixels: Pixels, masked: Mask) -> None:
    rows, columns = np.divmod(np.flatnonzero(masked), masked.shape[1])
    pixels.reshape(len(masked), BLOCK_PX, -1, BLOCK_PX)[rows, :, columns] = PLAIN


@fast_kernel
def hide_disk(
    hidden: Mask, x: Floats, y: Floats, center_x: float, center_y: float, radius: float
) -> None:
    """Mask the blocks whose places in the picture, `x` and `y`, lie in a disk."""
    for row in range(len(hidden)):
        for i in range(hidden.shape[1]):
            hidden[row, i] |= (x[row, i] - center_x) ** 2 + (y[row, i] - center_y) ** 2 < radius**2


def _shading(segments: Pixels) -> Pixels:
    """A robust fit of a few waves around the tire.

    Were it to follow a patch of release film, the clean rubber beside that would look dark.
    """
    levels = cv2.resize(
        segments.astype(np.float32), None, fx=1, fy=1 / BLOCK_PX, interpolation=cv2.INTER_AREA
    )
    count = levels.shape[1]
    fitted = np.sort(levels)[:, [count * 2 // 5] * count]
    for _ in range(_FITTING_ROUNDS):
        error = levels - fitted
        pull = error.clip(*_PULLS) * (abs(error) < _WIDEST_SHADING)
        fitted += cv2.blur(pull, (1, _SMOOTH_BLOCKS)) @ _low_pass(count)
    smooth = cv2.resize(cv2.GaussianBlur(fitted, (1, 0), 0, sigmaY=1.5), segments.shape[::-1])
    return np.asarray(cv2.convertScaleAbs(smooth))


@functools.lru_cache(maxsize=64)
def _low_pass(count: int) -> Floats:
    """The matrix that keeps the first harmonics of so many values around a circle."""
    gains = _HARMONIC_GAINS[: count // 2 + 1]
    spectrum = np.fft.rfft(np.eye(count))[:, : len(gains)] * gains
    return np.asarray(np.fft.irfft(spectrum, count), np.float32)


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


def subtract(pixels: Pixels, plain: Pixels) -> None:
    """Take a level for each segment off a strip, in place, so that it comes to lie at `PLAIN`."""
    _subtract(pixels, np.concatenate([plain[:, -1:], plain, plain[:, :1]], axis=1))


@fast_kernel
def segment_means(pixels: Pixels, masked: Pixels) -> Pixels:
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
    """Linear between segments. `plain` has one more of them at each end."""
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
