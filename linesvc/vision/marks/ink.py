"""Unmixes each pixel into rubber and one ink, so that shadow and sheen do not count.

A pixel is `a * ink + b * rubber`. Missing ink trades a for b. A shadow scales both, so it shows
in their sum and is divided out. Sheen is gray, so it adds to b alone. White ink has the color
of rubber, so for it a and b cannot be told apart, and shading is left for the clusters to judge.
"""

import functools
import math
from dataclasses import dataclass

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.compiled import fast_kernel
from linesvc.vision.ellipse import Doubles
from linesvc.vision.marks.arrays import Mask, Plane
from linesvc.vision.marks.clusters import kmeans

SATURATED = 251
_CAMERA_NOISE = 9.5  # In levels, with what a demosaic or JPEG does to color.
_FRINGE, _OTHER_INK = 0.45, 0.32  # How far chroma may stray, as ink fractions.
_FULL_COLOR = 0.25  # The share of an ink's step that lies off the gray axis, as for yellow.
_TO_CHROMA = np.array([[2, -1, -1], [0, math.sqrt(3), -math.sqrt(3)]]) / math.sqrt(6)


@dataclass(frozen=True)
class Unmixed:
    """`fraction` is 0 on `rubber` and 1 on solid `ink`, unclipped, and 0 on other inks.

    In even light it is the product of `weights` with a pixel's difference from the rubber.
    `relief` is the deviation of the light on the rubber, as a share of that light, and
    `shade` how much of a change in that light is left in the ink's fraction.
    """

    colors: Pixels
    ink: Doubles
    rubber: Doubles
    relief: float
    shade: float
    weights: Doubles
    fraction: Plane
    clipped: Mask


def unmix(patch: Pixels, x: int, y: int, radius_px: float) -> Unmixed:
    """For the ink that lies within `radius_px` of (x, y)."""
    rubber, relief = _rubber_around(patch, x, y, radius_px)
    reach = math.ceil(radius_px)
    near = patch[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1]
    ink = _top_cluster(near, rubber)
    step = ink - rubber
    full, gray = max(float(step @ step), 1.0), float(step.sum()) / 3
    colorful = min((1 - 3 * gray**2 / full) / _FULL_COLOR, 1.0)

    # Fisher's discriminant: relief changes brightness, so rough rubber leaves more to color.
    texture = 3 * (relief * float(rubber[1])) ** 2
    discount = colorful * texture / (texture + _CAMERA_NOISE**2)
    weights = (step - discount * gray) / (full - 3 * discount * gray**2)

    # The least vector that gives 1 for both ink and rubber measures the light, noise permitting.
    across = rubber - step * (step @ rubber) / full
    signal = relief**2 * (across @ across)
    trust = float(signal / (signal + _CAMERA_NOISE**2))
    light = across * trust / max(float(across @ across), 1.0)
    shade = float(weights @ ink) * (1 - 0.8 * trust)

    chroma = _TO_CHROMA @ step
    along = chroma / max(float(chroma @ chroma), 1.0)
    if colorful > 0.3:
        foreign = np.array([along, (-along[1], along[0])]) @ _TO_CHROMA
    else:
        foreign = _TO_CHROMA / math.sqrt(full)
    axes = np.vstack([weights, light, foreign])
    fraction = _fractions(patch, rubber, axes, colorful > 0.3)
    clipped = cv2.inRange(patch, (0, 0, 0), (SATURATED,) * 3) == 0
    return Unmixed(patch, ink, rubber, relief, shade, weights, fraction, clipped)


def _rubber_around(patch: Pixels, x: int, y: int, radius_px: float) -> tuple[Doubles, float]:
    """Its color and relief. Lettering, other marks and the conveyor are left out as too bright."""
    rows, columns = np.arange(-y, len(patch) - y, 2), np.arange(-x, patch.shape[1] - x, 2)
    apart = rows[:, None] ** 2 + columns**2
    ring = (apart >= min((1.3 * radius_px) ** 2, apart.max() / 2)) & (
        apart < (2.6 * radius_px) ** 2 + 9
    )
    pixels = patch[::2, ::2][ring]
    gray = pixels @ np.full(3, 1 / 3, np.float32)
    order = gray.argsort()
    gray = gray[order]
    count = int(gray.searchsorted(1.7 * gray[len(gray) // 4] + 15))
    usual, shadow, sheen = gray[[count // 2, count // 20, count * 19 // 20]].tolist()
    color = pixels[order[count // 4 : 3 * count // 4 + 1]].mean(axis=0)
    spread = math.sqrt(max((max(usual - shadow, 0.8 * (sheen - usual)) / 1.64) ** 2 - 1.5**2, 0.0))
    return color, spread / (usual + 4)


def _top_cluster(pixels: Pixels, rubber: Doubles) -> Doubles:
    """The color of the strongest cluster, in the direction that the middle has from rubber."""
    steps = pixels.reshape(-1, 3) - rubber
    squares = np.square(steps) @ np.ones(3)
    # Color counts threefold, so that sheen or white lettering does not outshine a mark.
    boldness = 9 * squares - 8 / 3 * (steps @ np.ones(3)) ** 2
    mean = (_bell(*pixels.shape[:2]) * (boldness / (boldness.max() + 1)) ** 2) @ steps
    along = steps @ (3 * mean - 2 * mean.mean())
    along -= 1.5 * np.sqrt(abs(squares * (mean @ mean) - (steps @ mean) ** 2))
    along = (along / max(np.sort(along)[int(0.98 * len(along))], 1e-6)).astype(np.float32)
    centers, _ = kmeans(along)
    members = np.sort(steps[along >= min((centers[2] + centers[3]) / 2, along.max())], axis=0)
    return np.asarray(rubber + members[len(members) // 2])


@functools.lru_cache(16)
def _bell(height: int, width: int) -> Doubles:
    return np.outer(np.hanning(height + 2)[1:-1], np.hanning(width + 2)[1:-1]).ravel() ** 0.6


@fast_kernel
def _fractions(patch: Pixels, rubber: Doubles, axes: Doubles, colored: bool) -> Plane:
    """The rows of `axes` measure ink, light, and chroma in two directions."""
    out = np.empty(patch.shape[:2], np.float32)
    for row in range(patch.shape[0]):
        for column in range(patch.shape[1]):
            light = 1.0
            for k in range(3):
                light += axes[1, k] * (patch[row, column, k] - rubber[k])
            gain = 1 / min(max(light, 0.4), 1.0)
            ink = first = second = 0.0
            for k in range(3):
                change = gain * patch[row, column, k] - rubber[k]
                ink += axes[0, k] * change
                first, second = first + axes[2, k] * change, second + axes[3, k] * change
            if colored:  # Within the color fringes of a demosaic, chroma has the last word.
                ink = min(max(ink, first - _FRINGE), first + _FRINGE)
                foreign = abs(second)
            else:
                foreign = math.sqrt(first * first + second * second)
            out[row, column] = (
                ink if ink < 0 else max(ink - 3 * max(foreign - _OTHER_INK, 0.0), 0.0)
            )
    return out
