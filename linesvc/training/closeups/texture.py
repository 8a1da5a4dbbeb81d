"""The default features for close-ups: HOG and LBP that ignore position, rotation and light.

The paper's 64 pixels lose most cracks, and its blocks make the SVM learn each crack anew in every
place and direction. Here both features are taken at four scales and pooled.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Floats
from linesvc.vision.surface.svm import Features

PATCHES = 5  # Along each side.

_RADII_PX = {640: (2,), 320: (1, 2, 4), 160: (1, 2, 4), 80: (1, 2, 4)}  # By the side's length.
_PAIR_DISTANCES_PX = (2, 4, 8)
_SLOPE_LIMITS = (0.5, 1.3, 3.0)  # Times the picture's mean slope.
_LEAST_CONTRAST = 0.002  # Below this, a difference is the JPEG's and not the rubber's.


def texture_features(rgb: Pixels) -> Features:
    """One row of each. The picture is stretched to a square."""
    gray = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    largest = max(_RADII_PX)
    square = cv2.resize(gray, (largest, largest), interpolation=cv2.INTER_AREA).astype(np.float32)
    hog, lbp = [], []
    for side, radii in _RADII_PX.items():
        log = np.log(cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA) + 10)
        hog += gradient_pairs(np.asarray(cv2.GaussianBlur(log, (0, 0), max(side / largest, 0.6))))
        for radius in radii:
            smooth = log if radius == 1 else cv2.GaussianBlur(log, (0, 0), 0.35 * radius)
            for patches in _patterns(np.asarray(smooth), radius):
                # The mean tells of crazing all over, the maximum of one crack in a corner.
                lbp += [patches.mean(axis=0), patches.max(axis=0)]
    return Features(*(np.sqrt(np.concatenate(parts))[None] for parts in (hog, lbp)))


def _canonical(code: int) -> str:
    bits = f"{code:08b}"
    return min(ring[turn:] + ring[:turn] for ring in (bits, bits[::-1]) for turn in range(8))


# The 256 codes fall into 30 classes whose members are turned or mirrored copies of each other.
CLASS_OF_CODE = np.unique([_canonical(code) for code in range(256)], return_inverse=True)[1]
_CLASSES = int(CLASS_OF_CODE.max()) + 1


def _patterns(log: Floats, radius: int) -> Iterator[Floats]:
    """Ternary LBP by patch, with three limits that follow the local contrast."""
    height, width = log.shape
    padded = np.pad(log, radius, "reflect")
    slant = round(radius / 2**0.5)
    half = [(0, radius), (slant, slant), (radius, 0), (slant, -slant)]
    rises = [
        padded[radius + sign * down :, radius + sign * right :][:height, :width] - log
        for sign in (1, -1)
        for down, right in half
    ]
    own = sum(np.abs(rise) for rise in rises) / np.float32(8)
    nearby = cv2.blur(np.asarray(own), (15, 15)) + _LEAST_CONTRAST
    for limit in (0.6 * own + 2 * _LEAST_CONTRAST, nearby, 2 * nearby):
        for beyond, signed_limit in ((np.greater, limit), (np.less, -limit)):
            codes = np.zeros(log.shape, np.uint8)
            for bit, rise in enumerate(rises):
                codes += beyond(rise, signed_limit).view(np.uint8) * np.uint8(1 << bit)
            yield count_by_patch(codes)


def count_by_patch(codes: Pixels) -> Floats:
    """(patches, classes): the share of each class among the codes (side, side) of each patch."""
    side = len(codes) // PATCHES
    classes = cv2.LUT(codes, CLASS_OF_CODE.astype(np.uint8))
    patches = classes.reshape(PATCHES, side, PATCHES, side).swapaxes(1, 2).reshape(-1, side, side)
    counts = [
        cv2.calcHist([each], [0], None, [_CLASSES], [0, _CLASSES]).ravel() for each in patches
    ]
    return np.array(counts) / np.float32(side * side)


def gradient_pairs(log: Floats) -> list[Floats]:
    """HOG of the angle between a gradient and its neighbors, which no rotation changes.

    Molded edges run on straight; a crack wavers, and its two banks face each other.
    """
    right, down = (np.asarray(cv2.Sobel(log, -1, x, 1 - x), np.float32) for x in (1, 0))
    slope, angle = (np.asarray(part, np.float32) for part in cv2.cartToPolar(right, down))
    levels = np.digitize(slope / (slope.mean() + 1e-3), _SLOPE_LIMITS).astype(np.uint8)
    return [_count_pairs(right, down, slope, angle, levels, d) for d in _PAIR_DISTANCES_PX]


def _count_pairs(
    right: Floats, down: Floats, slope: Floats, angle: Floats, levels: Pixels, distance: int
) -> Floats:
    """By the neighbor's place (uphill, downhill, alongside), the slope, and the angle between."""
    places = np.arange(distance, len(slope) - distance, 2 if len(slope) > 200 else 1)
    y, x = (places[each] for each in np.nonzero(levels[np.ix_(places, places)]))
    own_slope, own_angle, level = slope[y, x], angle[y, x], levels[y, x] - 1
    dx, dy = (distance * each[y, x].astype(float) / own_slope for each in (right, down))
    counts = np.zeros((3, len(_SLOPE_LIMITS) * 9), np.float32)
    for place, (to_x, to_y) in enumerate(((dx, dy), (-dx, -dy), (-dy, dx), (dy, -dx))):
        there = (y + to_y + 0.5).astype(int), (x + to_x + 0.5).astype(int)
        between = np.pi - abs(np.pi - abs(angle[there] - own_angle).astype(float))
        turn = np.where(
            slope[there] <= 0.4 * own_slope, 8, np.minimum(between * 8 / np.pi, 7).astype(int)
        )
        counts[min(place, 2)] += np.bincount(9 * level + turn, minlength=counts.shape[1])
    return counts.ravel() / np.float32(len(places) ** 2)
