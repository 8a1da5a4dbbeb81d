"""Unmixes each pixel into rubber and one ink, so that shadow and sheen do not count.

A pixel is `a * ink + b * rubber`. Missing ink trades a for b. A shadow scales both, so it shows
in their sum and is divided out. Sheen is gray, so it adds to b alone. White ink has the color
of rubber, so for it a and b cannot be told apart, and shading is left for the clusters to judge.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.compiled import fast_kernel
from linesvc.vision.ellipse import Doubles
from linesvc.vision.marks.arrays import Mask, Plane

_SATURATED = 251
_CAMERA_NOISE = 9.0  # In levels, with what a demosaic or JPEG does to color.
_FRINGE, _OTHER_INK = 0.45, 0.32  # How far chroma may stray, as ink fractions.
_FULL_COLOR = 0.25  # The share of an ink's step that lies off the gray axis, as for yellow.
_LIKE_COLOR = 0.3  # As a share of the step from rubber to ink.
_QUANTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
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

    def cropped(self, box: tuple[slice, slice]) -> Self:
        colors, fraction = self.colors[box].copy(), self.fraction[box]
        return replace(self, colors=colors, fraction=fraction, clipped=self.clipped[box])


def unmix(patch: Pixels, x: int, y: int, radius_px: float) -> Unmixed:
    """For the ink that lies within `radius_px` of (x, y)."""
    rubber, relief = _rubber_of(_histogram_around(patch, x, y, radius_px))
    ink = _ink_color(patch, x, y, int(1.15 * radius_px), rubber)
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
    fraction = _fractions(patch, axes, axes @ rubber, colorful > 0.3)
    clipped = cv2.inRange(patch, (0, 0, 0), (_SATURATED,) * 3) == 0
    return Unmixed(patch, ink, rubber, relief, shade, weights, fraction, clipped)


@fast_kernel
def _histogram_around(patch: Pixels, x: int, y: int, radius_px: float) -> Doubles:
    """For each sum of the channels on a ring around the ink: the count, and each channel's sum."""
    histogram, (height, width, _) = np.zeros((4, 766)), patch.shape
    farthest = max(x, width - 1 - x) ** 2 + max(y, height - 1 - y) ** 2
    inner, outer = min((1.3 * radius_px) ** 2, farthest / 2), (2.6 * radius_px + 3) ** 2
    for row in range(height):
        for column in range(row % 2, width, 2):
            if inner <= (column - x) ** 2 + (row - y) ** 2 < outer:
                level = patch[row, column, 0] + patch[row, column, 1] + patch[row, column, 2]
                histogram[0, level] += 1
                for k in range(3):
                    histogram[k + 1, level] += patch[row, column, k]
    return histogram


def _rubber_of(histogram: Doubles) -> tuple[Doubles, float]:
    """Its color and relief. Lettering, other marks and the conveyor are left out as too bright."""
    below = histogram[0].cumsum()
    count = below[: int(1.7 * below.searchsorted(0.36 * below[-1])) + 45][-1]
    shadow, low, usual, high, sheen = below.searchsorted(count * _QUANTILES).tolist()
    sums = histogram[:, low : high + 1].sum(axis=1)
    spread = max(usual - shadow, 0.8 * (sheen - usual)) / 1.64
    return sums[1:] / max(sums[0], 1), math.sqrt(max(spread**2 - 4.5**2, 0.0)) / (usual + 12)


@fast_kernel
def _ink_color(patch: Pixels, x: int, y: int, reach: int, rubber: Doubles) -> Doubles:
    """Mean shift, from the mean of the boldest pixels to the most usual color like it."""
    r, g, b, width = 0.0, 0.0, 0.0, 1e12
    for _ in range(3):
        total, reds, greens, blues = 1e-9, 0.0, 0.0, 0.0
        for row in range(max(y - reach, 0), min(y + reach + 1, patch.shape[0])):
            for column in range(max(x - reach, 0), min(x + reach + 1, patch.shape[1])):
                red, green = patch[row, column, 0] - rubber[0], patch[row, column, 1] - rubber[1]
                blue = patch[row, column, 2] - rubber[2]
                # Color counts threefold, so that sheen or white lettering does not outshine a mark.
                gray = (red + green + blue) / math.sqrt(3)
                bold = 9 * (red**2 + green**2 + blue**2 - gray**2) + max(gray, 0.0) ** 2
                near = max(1 - ((column - x) ** 2 + (row - y) ** 2) / (reach**2 + 1), 0.0)
                like = 1 + ((red - r) ** 2 + (green - g) ** 2 + (blue - b) ** 2) / width
                weight = near * bold**2 / like**4
                total, reds = total + weight, reds + weight * red
                greens, blues = greens + weight * green, blues + weight * blue
        r, g, b = reds / total, greens / total, blues / total
        width = _LIKE_COLOR**2 * (r * r + g * g + b * b) + 1
    return np.array([rubber[0] + r, rubber[1] + g, rubber[2] + b])


@fast_kernel
def _fractions(patch: Pixels, axes: Doubles, bare: Doubles, colored: bool) -> Plane:
    """The rows of `axes` measure ink, light, and chroma in two directions: `bare` on rubber."""
    flat, out = patch.ravel(), np.empty(patch.size // 3, np.float32)
    for i in range(len(out)):
        red, green, blue = flat[3 * i], flat[3 * i + 1], flat[3 * i + 2]
        gain = 1 / min(max(1 - bare[1] + _dot(axes[1], red, green, blue), 0.4), 1.0)
        ink = gain * _dot(axes[0], red, green, blue) - bare[0]
        first = gain * _dot(axes[2], red, green, blue) - bare[2]
        second = gain * _dot(axes[3], red, green, blue) - bare[3]
        if colored:  # Within the color fringes of a demosaic, chroma has the last word.
            ink, first = min(max(ink, first - _FRINGE), first + _FRINGE), 0.0
        foreign = max(math.sqrt(first * first + second * second) - _OTHER_INK, 0.0)
        out[i] = max(ink - 3 * foreign, min(ink, 0.0))
    return out.reshape(patch.shape[:2])


@fast_kernel
def _dot(axis: Doubles, red: float, green: float, blue: float) -> float:
    return float(axis[0] * red + axis[1] * green + axis[2] * blue)
