"""HOG and LBP of a straightened tile, over its line's darkest stretches of 8, 16 and 28 mm."""

import numpy as np
from numpy.typing import NDArray

from linesvc.vision.compiled import fast_kernel
from linesvc.vision.surface.svm import Floats

STRETCHES_PX = (16, 32, 56)
ACROSS_PX = np.array([-11, -8, -6, -4.5, -3, -2, -1, 0, 1, 2, 3, 4.5, 6, 8, 11], np.float32)
BANDS = (0, 0, 1, 1, 2, 2, 3, 4, 4, 5, 5, 6, 6)  # HOG's cell for each inner row across the line.
ORIENTATIONS = 5
LBP_LIMITS = (4, 8, 14, 24, 40)
SIXTEENTHS = np.array([1, 4, 8, 12, 15])

_TAN_36, _TAN_72 = np.tan(np.radians([36, 72])).astype(np.float32)


def describe_profiles(straight: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """From tiles (tiles, across, points): each point's strength, HOG, LBP, and the stretches.

    Those are (tiles, stretches, points), as weights that average over each.
    """
    tiles, _, points = straight.shape
    floor = straight[:, 6:9].min(axis=1)
    bank = np.minimum(straight[:, 3:6].max(axis=1), straight[:, 9:12].max(axis=1))
    strength = (
        bank - floor + np.maximum(np.minimum(bank, 4) - floor, 0) + np.maximum(-16 - floor, 0)
    )
    running = np.cumsum(np.sqrt(np.maximum(strength, 0)), axis=1)
    stretches = np.zeros((tiles, len(STRETCHES_PX), points), np.float32)
    histograms, shares, levels, quantiles = [], [], [], []
    for index, length in enumerate(STRETCHES_PX):
        starts = np.argmax(running[:, length:] - running[:, :-length], axis=1) + 1
        stretches[np.arange(tiles)[:, None], index, starts[:, None] + np.arange(length)] = (
            1 / length
        )
        stretch = _cut(straight, starts, length)
        histogram, profile = gradient_histograms(stretch)
        share, contrasts = patterns(stretch)
        contrasts.sort()
        histograms.append(histogram.reshape(tiles, -1))
        shares.append(share.reshape(tiles, -1))
        levels.append(profile.reshape(tiles, -1))
        quantiles.append(contrasts[..., SIXTEENTHS * (length - 1) // 16].reshape(tiles, -1))
    hog = np.hstack([np.sqrt(np.hstack(histograms)), _compress(np.hstack(levels))])
    lbp = np.hstack([4 * np.hstack(shares), _compress(np.hstack(quantiles))])
    return strength, hog, lbp, stretches


@fast_kernel
def gradient_histograms(stretch: Floats) -> tuple[Floats, Floats]:
    """HOG in bands along the line, and the mean and deviation of each row.

    Orientations run from 0 (brighter toward the last row) to 180 degrees.
    """
    tiles, rows, length = stretch.shape
    histograms = np.zeros((tiles, BANDS[-1] + 1, ORIENTATIONS), np.float32)
    profiles = np.empty((tiles, rows, 2), np.float32)
    for tile in range(tiles):
        part = stretch[tile]
        for row in range(rows):
            total = squares = np.float32(0)
            for x in range(length):
                total, squares = total + part[row, x], squares + part[row, x] ** 2
            profiles[tile, row, 0] = total / length
            profiles[tile, row, 1] = np.sqrt(max(squares / length - (total / length) ** 2, 0))
        for row in range(rows - 2):
            for x in range(length - 2):
                across = part[row + 2, x + 1] - part[row, x + 1]
                along = abs(part[row + 1, x + 2] - part[row + 1, x])
                turn = (along > _TAN_36 * abs(across)) + (along > _TAN_72 * abs(across))
                orientation = np.uint8(turn if across >= 0 else ORIENTATIONS - 1 - turn)
                histograms[tile, BANDS[row], orientation] += np.sqrt(across**2 + along**2) / length
    return histograms, profiles


@fast_kernel
def patterns(stretch: Floats) -> tuple[Floats, Floats]:
    """LBP across the line: how often both banks, or either, are above the floor by each limit.

    Also the differences themselves at each point. Their low quantiles show a line's gaps.
    """
    tiles, _, length = stretch.shape
    shares = np.zeros((tiles, len(LBP_LIMITS), 2), np.float32)
    contrasts = np.empty((tiles, 6, length), np.float32)
    for tile in range(tiles):
        for x in range(length):
            at = stretch[tile, :, x]
            floor = min(at[6], at[7], at[8])
            left, right = max(at[3], at[4], at[5]), max(at[9], at[10], at[11])
            far_left, far_right = (at[0] + at[1] + at[2]) / 3, (at[12] + at[13] + at[14]) / 3
            for index, limit in enumerate(LBP_LIMITS):
                shares[tile, index, 0] += (min(left, right) > floor + limit) / length
                shares[tile, index, 1] += (max(left, right) > floor + limit) / length
            contrasts[tile, 0, x] = floor
            contrasts[tile, 1, x] = min(at[5], at[9]) - floor
            contrasts[tile, 2, x] = min(left, right) - floor
            contrasts[tile, 3, x] = min(far_left, far_right) - floor
            contrasts[tile, 4, x] = right - left
            contrasts[tile, 5, x] = max(left, right) - max(far_left, far_right)
    return shares, contrasts


@fast_kernel
def _cut(straight: Floats, starts: NDArray[np.intp], length: int) -> Floats:
    """Each tile's stretch, mirrored if need be so that its darker side comes first."""
    tiles, rows, _ = straight.shape
    stretch = np.empty((tiles, rows, length), np.float32)
    for tile in range(tiles):
        part = straight[tile, :, starts[tile] :]
        lean = 0.0
        for row in range(rows // 2):
            for x in range(length):
                lean += part[row, x] - part[rows - 1 - row, x]
        for row in range(rows):
            for x in range(length):
                stretch[tile, row, x] = part[rows - 1 - row if lean > 0 else row, x]
    return stretch


def _compress(steps: Floats) -> Floats:
    return np.asarray(np.copysign(np.sqrt(np.abs(steps) + 4) - 2, steps))
