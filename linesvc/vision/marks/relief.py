"""Takes the relief out of a mark: ribs, hatching and the edges of shadows run on under it.

The rubber around the mark is averaged along the direction in which it changes least. That
profile foretells the light on the ink, and is divided out as far as the ink does follow it.
A scratch ends at the mark's edge, so it stays.
"""

import math
from dataclasses import replace

import numpy as np

from linesvc.vision.compiled import fast_kernel
from linesvc.vision.marks.arrays import Mask, Plane, dilated
from linesvc.vision.marks.ink import Unmixed

_GRAY = np.full(3, 1 / 3, np.float32)
_DIRECTIONS = 18
_SMOOTH = 0.04


def flattened(mix: Unmixed, distances: Plane) -> Unmixed:
    """`distances` are those from the mark's outline."""
    if mix.relief < _SMOOTH:
        return mix
    light = mix.colors @ _GRAY / np.float32(mix.rubber.mean() + 4)
    rubber = (distances > 2.5) & (distances < 10) & ~dilated(mix.fraction > 0.55, 5)
    ink = (distances < -1.5) & ~dilated((mix.fraction < 0.4) & (distances < 0), 5)
    if np.count_nonzero(rubber) < 50 or np.count_nonzero(ink) < 20:
        return mix
    profile, explained = _profile(light, rubber)
    low, high = (_slope(profile[on], mix.fraction[on]) for on in (rubber, ink))
    high = min(max(high, 0.0), 1.2 * float(mix.weights @ mix.ink))
    profile -= profile[ink].mean()
    span = np.maximum(1 + (high - low) * profile, 0.3)
    fraction = np.asarray((mix.fraction - low * profile) / span, np.float32)
    return replace(mix, fraction=fraction, relief=mix.relief * math.sqrt(1 - 0.7 * explained))


def _slope(x: Plane, y: Plane) -> float:
    x = x - x.mean()
    return float(x @ y) / (float(x @ x) + 0.02**2 * len(x))


@fast_kernel
def _profile(light: Plane, rubber: Mask) -> tuple[Plane, float]:
    """The light that straight relief would give each pixel, and the variance it explains."""
    height, width = light.shape
    samples, count, mean, total = np.empty((light.size, 3), np.float32), 0, 0.0, 1e-9
    for row in range(height):
        for column in range(width):
            if rubber[row, column]:
                samples[count, 0], samples[count, 1] = column, row
                samples[count, 2] = light[row, column]
                count, mean = count + 1, mean + light[row, column]
    for i in range(count):
        samples[i, 2] -= mean / count
        total += samples[i, 2] ** 2
    middle = height + width
    sums, sizes = np.empty(2 * middle + 2), np.empty(2 * middle + 2)
    best, best_angle, cos, sin = -1.0, 0.0, 1.0, 0.0
    for turn in range(_DIRECTIONS + 7):  # All directions, then ever nearer the best, then that.
        finer = turn - _DIRECTIONS
        aside = (-1) ** finer / 2 ** (finer // 2 + 1) if 0 <= finer < 6 else 0.0
        angle = math.pi / _DIRECTIONS * (turn if finer < 0 else aside) + (finer >= 0) * best_angle
        cos, sin, explained = math.cos(angle), math.sin(angle), 0.0
        sums[:], sizes[:] = 0.0, 2.0
        for i in range(count):
            line = np.uint32(middle + 0.5 + samples[i, 0] * cos + samples[i, 1] * sin)
            sums[line] += samples[i, 2]
            sizes[line] += 1
        for place in range(len(sums)):
            explained += sums[place] ** 2 / sizes[place]
        if explained > best:
            best, best_angle = explained, angle
    profile = np.empty(light.shape, np.float32)
    for row in range(height):
        for column in range(width):
            at = middle + column * cos + row * sin
            place, share = int(at), at % 1
            profile[row, column] = (1 - share) * sums[place] / sizes[place]
            profile[row, column] += share * sums[place + 1] / sizes[place + 1]
    return profile, best / total
