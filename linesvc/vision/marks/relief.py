"""Takes the relief out of a mark: ribs, hatching and the edges of shadows run on under it.

The rubber around the mark is averaged along the direction in which it changes least, and the
rest is interpolated. That foretells the light on the ink, and is divided out as far as the ink
does follow it. A scratch ends at the mark's edge, so it stays.
"""

import math
from dataclasses import replace

import cv2
import numpy as np

from linesvc.vision.compiled import fast_kernel
from linesvc.vision.marks.arrays import Mask, Plane, dilated
from linesvc.vision.marks.ink import Unmixed

_GRAY = np.full(3, 1 / 3, np.float32)
_DIRECTIONS = 18
_SMOOTH = 0.04
_TRUST = 0.7  # The share of what is explained on the rubber that holds under the ink.


def flattened(mix: Unmixed, distances: Plane) -> tuple[Unmixed, float]:
    """Also returns the relief that is left and is fine enough to pass for wear.

    `distances` are those from the mark's outline.
    """
    if mix.relief * mix.shade < _SMOOTH:
        return mix, mix.relief
    light = mix.colors @ _GRAY / np.float32(mix.rubber.mean() + 4)
    rubber = (distances > 2) & (distances < 10) & ~dilated(mix.fraction > 0.55, 5)
    ink = (distances < -1.5) & ~dilated((mix.fraction < 0.4) & (distances < 0), 5)
    if np.count_nonzero(rubber) < 50 or np.count_nonzero(ink) < 20:
        return mix, mix.relief
    profile, rest, explained = _profile(light, rubber)
    weights = rubber.astype(np.float32)
    broad, near = (cv2.blur(cv2.blur(each, (13, 13)), (13, 13)) for each in (rest, weights))
    fine = (rest - cv2.blur(rest, (5, 5)) / (cv2.blur(weights, (5, 5)) + 1e-3))[rubber]
    profile += _TRUST * broad / (near + 0.05)
    low, high = (_slope(profile[on], mix.fraction[on]) for on in (rubber, ink))
    profile -= profile[ink].sum() / np.float32(np.count_nonzero(ink))
    span = np.maximum(1 + (max(high, 0.0) - low) * profile, 0.3)
    fraction = np.asarray((mix.fraction - low * profile) / span, np.float32)
    relief = mix.relief * math.sqrt(1 - _TRUST * explained)
    fine_relief = relief / 2 + 0.7 * math.sqrt(fine @ fine / len(fine))
    return replace(mix, fraction=fraction, relief=relief), fine_relief


def _slope(x: Plane, y: Plane) -> float:
    x = x - x.sum() / len(x)
    return float(x @ y) / (float(x @ x) + 0.02**2 * len(x))


@fast_kernel
def _profile(light: Plane, rubber: Mask) -> tuple[Plane, Plane, float]:
    """The light that straight relief would give, the rubber's rest, and the variance explained."""
    rows, columns = np.nonzero(rubber)
    values, middle = light.ravel()[rubber.ravel()], light.shape[0] + light.shape[1]
    mean = values.sum() / len(values)
    sums, sizes = np.empty(2 * middle + 2), np.empty(2 * middle + 2)
    best, best_angle, cos, sin = -1.0, 0.0, 1.0, 0.0
    for turn in range(_DIRECTIONS + 7):  # All directions, then ever nearer the best, then that.
        finer = turn - _DIRECTIONS
        aside = (-1) ** finer / 2 ** (finer // 2 + 1) if 0 <= finer < 6 else 0.0
        angle = math.pi / _DIRECTIONS * (turn if finer < 0 else aside) + (finer >= 0) * best_angle
        cos, sin, explained = math.cos(angle), math.sin(angle), 0.0
        sums[:], sizes[:] = 0.0, 2.0
        for i in range(len(values)):
            line = np.uint32(middle + 0.5 + columns[i] * cos + rows[i] * sin)
            sums[line] += values[i] - mean
            sizes[line] += 1
        for place in range(len(sums)):
            sums[place] /= sizes[place]
            explained += sums[place] ** 2 * sizes[place]
        if explained > best:
            best, best_angle = explained, angle
    profile, rest, total = np.empty_like(light), np.empty_like(light), 1e-9
    for row, column in np.ndindex(light.shape):
        at = middle + column * cos + row * sin
        place, seen = int(at), (light[row, column] - mean) * rubber[row, column]
        profile[row, column] = sums[place] + (at - place) * (sums[place + 1] - sums[place])
        rest[row, column] = seen - profile[row, column] * rubber[row, column]
        total += seen**2
    return profile, rest, best / total
